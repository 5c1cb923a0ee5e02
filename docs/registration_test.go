package docs_test

import (
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// node returns an input (1,channels,32,32) with the given value at each pixel.
func node(g *G.ExprGraph, name string, channels int, value func(c int, x, y float64) float64) *G.Node {
	data := make([]float64, channels*32*32)
	for i := range data {
		data[i] = value(i/32/32, float64(i%32), float64(i/32%32))
	}
	return G.NodeFromAny(g, tensor.New(tensor.WithShape(1, channels, 32, 32), tensor.WithBacking(data)), G.WithName(name))
}

// valuesOf runs a node's graph.
func valuesOf(n *G.Node) []float64 {
	var value G.Value
	G.Read(n, &value)
	m, err := machine.New(n.Graph(), nil)
	if err == nil {
		defer m.Close()
		err = m.RunAll()
	}
	if err != nil {
		panic(err)
	}
	return value.Data().([]float64)
}

// flowAt returns the flow of one pixel.
func flowAt(field []float64, x, y int) []float64 { return []float64{field[32*y+x], field[32*(32+y)+x]} }

func Example_fitAFlow() {
	g := G.NewGraph()
	blob := func(x, y float64) float64 { return math.Exp(-(x*x + y*y) / 50) }
	fixed := node(g, "fixed", 1, func(_ int, x, y float64) float64 { return blob(x-16, y-16) })
	moving := node(g, "moving", 1, func(_ int, x, y float64) float64 { return blob(x-18, y-15) })
	flow := node(g, "flow", 2, func(int, float64, float64) float64 { return 0 })

	moved := G.Must(ops.Displace(moving, flow, ops.Sampling{Padding: ops.Border}))
	mismatch := G.Must(ops.Mean(G.Must(G.Square(G.Must(G.Sub(moved, fixed))))))
	penalty := G.Must(G.Mul(G.Must(ops.SmoothnessPenalty(flow)), G.NewConstant(0.1)))
	trainer, err := train.New(G.Must(G.Add(mismatch, penalty)), nil, train.Group{Weights: G.Nodes{flow}, Rate: 0.2})
	for step := 0; step < 300 && err == nil; step++ {
		_, err = trainer.Step(train.Cosine(step, 300))
	}
	if err != nil {
		panic(err)
	}
	err = trainer.Close()
	fmt.Printf("%.1f %v\n", flowAt(flow.Value().Data().([]float64), 16, 16), err)
	// Output: [2.0 -1.0] <nil>
}

func Example_composeFlows() {
	g := G.NewGraph()
	first := node(g, "first", 2, func(c int, x, _ float64) float64 { return []float64{0, x / 4}[c] }) // a shear
	second := node(g, "second", 2, func(c int, _, _ float64) float64 { return []float64{4, 0}[c] })   // a shift

	both := G.Must(G.Add(second, G.Must(ops.Displace(first, second, ops.Sampling{Padding: ops.Border}))))
	fmt.Println(flowAt(valuesOf(both), 8, 8))
	// Output: [4 3]
}

func Example_softmaxSplatting() {
	g := G.NewGraph()
	left := func(x float64) float64 { return min(max(16-x, 0), 1) } // 1 on the left half, which is bright and near
	frame := node(g, "frame", 1, func(_ int, x, _ float64) float64 { return 10 + 90*left(x) })
	nearness := node(g, "nearness", 1, func(_ int, x, _ float64) float64 { return 10 * left(x) })
	flow := node(g, "flow", 2, func(c int, x, _ float64) float64 { return []float64{2 * left(x), 0}[c] })

	weight := G.Must(G.Exp(nearness))
	sum := G.Must(ops.Splat(G.Must(ops.Mul(frame, weight)), flow, ops.Sampling{}))
	total := G.Must(ops.Splat(weight, flow, ops.Sampling{}))
	row := valuesOf(G.Must(ops.Div(sum, G.Must(G.Add(total, G.NewConstant(1e-7))))))
	fmt.Printf("%.0f %.0f\n", row[:4], row[15:19])
	// Output: [0 0 100 100] [100 100 100 10]
}

func Example_scalingAndSquaring() {
	// This velocity turns the picture about (16, 16), by a quarter in all.
	velocity := node(G.NewGraph(), "velocity", 2, func(c int, x, y float64) float64 { return math.Pi / 2 * []float64{16 - y, x - 16}[c] })

	const squarings = 7
	flow := G.Must(G.Mul(velocity, G.NewConstant(1.0/(1<<squarings))))
	for range squarings {
		flow = G.Must(G.Add(flow, G.Must(ops.Displace(flow, flow, ops.Sampling{Padding: ops.Border}))))
	}
	fmt.Printf("%.1f\n", flowAt(valuesOf(flow), 20, 16))
	// Output: [-4.0 4.0]
}

func Example_countFolds() {
	const d, h, w = 4, 5, 6
	flow := make([]float32, 3*d*h*w) // (1,3,d,h,w)
	flow[(2*h+2)*w+2] = 1.5          // one voxel overtakes its neighbour along x

	folds := 0
	for i := range d * h * w {
		if i%w == w-1 || i/w%h == h-1 || i/w/h == d-1 {
			continue // it has no next voxel
		}
		var j [3][3]float32
		for row := range j {
			for column, next := range []int{1, w, h * w} {
				j[row][column] = flow[row*d*h*w+i+next] - flow[row*d*h*w+i]
			}
			j[row][row]++
		}
		determinant := j[0][0]*(j[1][1]*j[2][2]-j[1][2]*j[2][1]) -
			j[0][1]*(j[1][0]*j[2][2]-j[1][2]*j[2][0]) +
			j[0][2]*(j[1][0]*j[2][1]-j[1][1]*j[2][0])
		if !(determinant > 0) {
			folds++
		}
	}
	fmt.Println(folds)
	// Output: 1
}

func Example_splineWarp() {
	g := G.NewGraph()
	x := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 1, 3, 3), tensor.WithBacking([]float32{1, 2, 3, 4, 5, 6, 7, 8, 9})), G.WithName("x"))

	// The corners stay, and the middle reads from one pixel to the right.
	controls := [][]float64{{0, 0}, {2, 0}, {0, 2}, {2, 2}, {1, 1}}
	points := G.NodeFromAny(g, tensor.New(tensor.WithShape(1, 5, 2), tensor.WithBacking([]float32{0, 0, 2, 0, 0, 2, 2, 2, 2, 1})), G.WithName("points"))
	var bent G.Value
	G.Read(G.Must(ops.SplineWarp(x, points, controls, []int{3, 3}, ops.Sampling{Pixels: true, Padding: ops.Border})), &bent)

	m, err := machine.New(g, nil)
	if err == nil {
		defer m.Close()
		err = m.RunAll()
	}
	fmt.Printf("%.1f %v\n", bent.Data(), err)
	// Output: [1.0 2.4 3.0 4.4 6.0 6.0 7.0 8.4 9.0] <nil>
}
