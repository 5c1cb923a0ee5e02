package machine_test

import (
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

func dense[T any](data []T, shape ...int) *tensor.Dense {
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(data))
}

func read(n *G.Node) *G.Value {
	into := new(G.Value)
	G.Read(n, into)
	return into
}

// counted copies its input, and counts its runs.
type counted struct {
	op.NoDerivative
	runs *int
}

func (k counted) Run(c op.Args) error {
	*k.runs++
	return op.Copy{}.Run(c)
}

func count(x *G.Node, runs *int) *G.Node {
	return G.Must(gorgonia.Apply("Counted", counted{runs: runs}, op.Form{Dtype: x.Dtype(), Shape: x.Shape()}, x))
}

func TestMachineLeavesOutWhatNothingReads(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b := graphtest.New(G.Float64, 1)
		x, unbound := b.Values("x", []float64{1, 2}, 2), G.NewVector(b.Graph, G.Float64, G.WithName("unbound"), G.WithShape(2))
		var used, unused int
		y := read(G.Must(G.Neg(count(G.Must(G.Square(x)), &used))))
		count(G.Must(G.Add(x, unbound)), &unused)
		m := graphtest.Machine(t, b.Graph, d)
		require.NoError(t, m.RunAll())
		assert.Equal(t, []float64{-1, -4}, (*y).Data())
		assert.Equal(t, []int{1, 0}, []int{used, unused})
		if d != nil {
			assert.Equal(t, []string{"Counted"}, m.HostOps())
		}
	})
}

func TestMachineGivesRootsAndCostsTheirValues(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b := graphtest.New(G.Float64, 1)
		x, w := b.Values("x", []float64{1, 2}, 2), b.Values("w", []float64{3, 4}, 2)
		cost, root := G.Must(G.Exp(G.Must(G.Mean(G.Must(G.HadamardProd(x, w)))))), G.Must(G.Neg(x))
		found, err := ops.NMS(b.Values("boxes", []float64{0, 0, 1, 1, 0, 0, 1, 1}, 1, 2, 4), b.Values("scores", []float64{1, 2}, 1, 2), 0.5, ops.Suppression{})
		require.NoError(t, err)
		_, err = G.Grad(cost, w)
		require.NoError(t, err)
		require.NoError(t, graphtest.Machine(t, b.Graph, d).RunAll())
		assert.InEpsilon(t, math.Exp(5.5), cost.Value().Data(), 1e-12)
		assert.Equal(t, []float64{-1, -2}, root.Value().Data())
		assert.Equal(t, []int{1, -1}, found.Indices.Value().Data())
		assert.Equal(t, []float64{2, 0}, found.Scores.Value().Data())
	})
}

// A TapeMachine gets both of these wrong.
func TestMachineOverwritesNothing(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b := graphtest.New(G.Float64, 1)
		x, y := b.Values("x", []float64{1, 2}, 1, 2), b.Values("y", []float64{10, 20}, 2)
		square := G.Must(G.Square(x))
		sum := G.Must(G.Add(G.Must(G.Reshape(square, tensor.Shape{2})), y))
		assert.Equal(t, [][]float64{{11, 24}, {-1, -4}, {1, 2}}, graphtest.RunOn(t, d, sum, G.Must(G.Neg(square)), x))

		flat := G.Must(G.Reshape(G.Must(G.Sigmoid(x)), tensor.Shape{2}))
		grad.Checker{Machine: true, Device: d}.Check(t, G.Must(G.Sum(G.Must(G.Sub(flat, y)))), x)
	})
}

func TestMachineTakesItsResultAsItsInput(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b := graphtest.New(G.Float64, 1)
		x, turn := b.Values("x", []float64{1, 2, 3}, 1, 1, 1, 3), b.Values("theta", []float64{1, 0, 1, 0, 1, 0}, 1, 2, 3)
		y, before := read(G.Must(ops.Warp(x, turn, []int{1, 3}, ops.Sampling{Pixels: true, Padding: ops.Wrap}))), read(x)
		m, want := graphtest.Machine(t, b.Graph, d), [][]float64{{1, 2, 3}, {2, 3, 1}, {3, 1, 2}, {1, 2, 3}}
		for run := range 3 {
			require.NoError(t, m.RunAll())
			assert.Equal(t, want[run], (*before).Data())
			assert.Equal(t, want[run+1], (*y).Data())
			require.NoError(t, G.Let(x, *y))
		}
	})
}

func TestMachineGoesByStrides(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b, turned := graphtest.New(G.Float64, 1), dense([]float64{1, 4, 2, 5, 3, 6}, 1, 1, 3, 2)
		require.NoError(t, turned.T(0, 1, 3, 2))
		x := G.NodeFromAny(b.Graph, turned, G.WithName("x"))
		same := G.Must(ops.Warp(x, b.Values("theta", []float64{1, 0, 0, 0, 1, 0}, 1, 2, 3), []int{2, 3}, ops.Sampling{Pixels: true}))

		whole := dense(make([]float64, 8), 2, 4)
		part, err := whole.Slice(nil, G.S(1, 4))
		require.NoError(t, err)
		*read(G.Must(G.Reshape(G.Must(G.Add(same, x)), tensor.Shape{2, 3}))) = part
		require.NoError(t, graphtest.Machine(t, b.Graph, d).RunAll())
		assert.Equal(t, []float64{0, 2, 4, 6, 0, 8, 10, 12}, whole.Data())
	})
}

func TestMachineGivesEachWeightItsOwnGradient(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b := graphtest.New(G.Float64, 1)
		v, w := b.Values("v", []float64{1, 2}, 2), b.Values("w", []float64{3, 4}, 2)
		s := G.NodeFromAny(b.Graph, 5.0, G.WithName("s")) // whose gradient is Gorgonia's constant 1
		_, err := G.Grad(G.Must(G.Add(G.Must(G.Sum(G.Must(G.Add(v, w)))), s)), v, w, s)
		require.NoError(t, G.Let(w, dense([]float64{3, 4}, 2, 1)))
		require.NoError(t, err)
		m, solver := graphtest.Machine(t, b.Graph, d), G.NewVanillaSolver(G.WithLearnRate(0.5))
		for range 2 {
			require.NoError(t, m.RunAll())
			require.NoError(t, solver.Step(G.NodesToValueGrads(G.Nodes{v, w, s})))
		}
		assert.Equal(t, []any{[]float64{0, 1}, []float64{2, 3}, 4.0}, []any{v.Value().Data(), w.Value().Data(), s.Value().Data()})
	})
}

func TestKeepNoticesAChange(t *testing.T) {
	b := graphtest.New(G.Float64, 1)
	kept, plain := b.Values("kept", []float64{1, 1}, 2), b.Values("plain", []float64{10, 10}, 2)
	sum := read(G.Must(G.Add(kept, plain)))
	m := graphtest.Machine(t, b.Graph, gputest.Open(t))
	run := func() float64 {
		require.NoError(t, m.RunAll())
		return (*sum).Data().([]float64)[0]
	}
	require.NoError(t, m.Keep(kept))
	assert.Equal(t, 11.0, run())
	kept.Value().Data().([]float64)[0], plain.Value().Data().([]float64)[0] = 2, 20
	assert.Equal(t, 22.0, run())
	require.NoError(t, G.Let(kept, dense([]float64{3, 3}, 2)))
	assert.Equal(t, 23.0, run())
}

func TestMachineFollowsASliceThatMoves(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b := graphtest.New(G.Float64, 1)
		row := G.Must(G.Slice(b.Values("x", []float64{1, 2, 3, 4}, 2, 2), G.S(0)))
		y := read(row)
		m := graphtest.Machine(t, b.Graph, d)
		for i, want := range [][]float64{{1, 2}, {3, 4}} {
			require.NoError(t, G.UnsafeLet(row, G.S(i)))
			require.NoError(t, m.RunAll())
			assert.Equal(t, want, (*y).Data())
		}
	})
}

// Nothing reads the normalised values, but their gradient needs the statistics.
func TestMachineRunsBatchNormBeforeItsGradient(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b := graphtest.New(G.Float64, 1)
		x := b.Input("x", -1, 1, 3, 2, 2, 2)
		y, _, _, _, err := G.BatchNorm(x, b.Input("scale", 1, 2, 1, 2, 1, 1), b.Input("bias", -1, 1, 1, 2, 1, 1), 0.9, 1e-5)
		require.NoError(t, err)
		grad.Checker{Machine: true, Device: d}.Check(t, y, x)
	})
}

func TestMachineNamesWhatIsWrong(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		_, err := machine.New(nil, d)
		assert.ErrorIs(t, err, ops.ErrOption)
		assert.Error(t, new(machine.Machine).RunAll())

		b := graphtest.New(G.Float64, 1)
		labels := G.NewVector(b.Graph, G.Int, G.WithName("labels"), G.WithShape(2))
		loss := G.Must(models.CrossEntropy(b.Input("logits", -1, 1, 2, 3), labels))
		m := graphtest.Machine(t, b.Graph, d)
		assert.ErrorContains(t, m.Keep(loss), "want an input node")
		assert.ErrorContains(t, m.RunAll(), "labels has no value")
		require.NoError(t, G.Let(labels, dense([]int{0, 3}, 2)))
		err = m.RunAll()
		assert.ErrorIs(t, err, ops.ErrOption)
		assert.ErrorContains(t, err, "labels[1] is 3")
		require.NoError(t, G.Let(labels, dense([]int{0, 2}, 2)))
		require.NoError(t, m.RunAll())
		require.NoError(t, m.Close())
		assert.ErrorContains(t, m.RunAll(), "closed")

		G.Must(G.Slice(b.Input("odd", 0, 1, 5), G.S(0, 5, 2)))
		_, err = machine.New(b.Graph, d)
		assert.ErrorContains(t, err, "want 3 elements")
	})
}

// allocated returns the bytes that f takes from the heap.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestMachineBuildsNoGridThatOnlyASamplerReads(t *testing.T) {
	const side = 256
	planned := func(mode ops.Mode, readGrid bool) uint64 {
		b := graphtest.New(G.Float32, 1)
		x, theta := b.Input("x", 0, 1, 1, 1, 8, 8), b.Input("theta", -1, 1, 1, 2, 3)
		grid := G.Must(ops.AffineGrid(theta, []int{side, side}, ops.Sampling{}))
		_, err := G.Grad(G.Must(ops.Sum(G.Must(ops.GridSample(x, grid, ops.Sampling{Mode: mode})))), x, theta)
		require.NoError(t, err)
		if readGrid {
			read(G.Must(ops.Sum(grid)))
		}
		return allocated(func() { graphtest.Machine(t, b.Graph, nil) })
	}
	const picture = 4 * side * side
	assert.Less(t, planned(ops.Bilinear, false), uint64(2.5*picture), "the picture and its gradient")
	assert.Greater(t, planned(ops.Bilinear, true), uint64(4*picture))
	assert.Greater(t, planned(ops.Nearest, false), uint64(4*picture))
}

func TestMachineReusesMemoryAlongAChain(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x := b.Input("x", 0, 1, 1<<18)
	for range 50 {
		x = G.Must(G.Neg(x))
	}
	assert.Less(t, allocated(func() { graphtest.Machine(t, b.Graph, nil) }), uint64(3<<20))
}

func TestWarmMachineAllocatesNothingThatGrows(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection empties the pools
	b := graphtest.New(G.Float32, 1)
	pixels := G.NodeFromAny(b.Graph, dense(make([]uint8, 2*3*200*200), 2, 3, 200, 200), G.WithName("pixels"))
	theta := b.Input("theta", -1, 1, 2, 2, 3)
	x := G.Must(ops.Warp(pixels, theta, []int{200, 200}, ops.Sampling{}))
	head, err := models.NewDetector(G.Nodes{x}, models.DetectorConfig{Name: "head", Classes: 2,
		Levels: []models.DetectorLevel{{Stride: 1, Anchors: [][2]float64{{1, 1}}, Hidden: []int{2}}}})
	require.NoError(t, err)
	found, err := head.Detect(0.5, ops.Suppression{})
	require.NoError(t, err)
	_, err = G.Grad(G.Must(G.Add(G.Must(ops.Max(found.Scores)), G.Must(G.Mean(found.Boxes)))), append(head.Weights, theta)...)
	require.NoError(t, err)
	m := graphtest.Machine(t, b.Graph, nil)
	var runs []uint64
	for range 6 {
		runs = append(runs, allocated(func() { require.NoError(t, m.RunAll()) }))
	}
	assert.Less(t, slices.Min(runs), uint64(100_000), "one plane has 160,000 bytes")
}
