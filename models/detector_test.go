package models_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/ops"
)

func ExampleNewDetector() {
	g := G.NewGraph()
	input := func(name string, data any, shape ...int) *G.Node {
		return G.NodeFromAny(g, tensor.New(tensor.WithShape(shape...), tensor.WithBacking(data)), G.WithName(name))
	}
	// A backbone's map of 2×3 cells, each 16 pixels wide, in which one cell stands out.
	features := input("features", []float32{0, 0, 0, 0, 1, 0}, 1, 1, 2, 3)
	head, err := models.NewDetector(G.Nodes{features}, models.DetectorConfig{
		Name: "head", Classes: 2,
		Levels: []models.DetectorLevel{{Stride: 16, Anchors: [][2]float64{{16, 16}}, Hidden: []int{8}}},
	})
	if err != nil {
		panic(err)
	}
	loss := G.Must(head.Loss(input("boxes", []float32{10, 14, 34, 30}, 1, 1, 4), input("classes", []int{1}, 1, 1)))
	found, err := head.Detect(0.5, ops.Suppression{MinScore: new(0.5), MaxOutput: 2})
	if err != nil {
		panic(err)
	}
	var boxes, classes G.Value
	G.Read(found.Boxes, &boxes)
	G.Read(found.Classes, &classes)
	if _, err := G.Grad(loss, head.Weights...); err != nil {
		panic(err)
	}

	solver := G.NewAdamSolver(G.WithLearnRate(0.02))
	machine, err := ops.NewTapeMachine(g, G.BindDualValues(head.Weights...))
	if err != nil {
		panic(err)
	}
	defer machine.Close()
	for range 200 {
		if err := machine.RunAll(); err != nil {
			panic(err)
		}
		if err := solver.Step(G.NodesToValueGrads(head.Weights)); err != nil {
			panic(err)
		}
		machine.Reset()
	}
	fmt.Printf("%.0f %v\n", boxes.Data(), classes.Data())
	// Output: [10 14 34 30 0 0 0 0] [1 -1]
}

// twoLevels has maps of 2×3 and 1×2 cells, and so 14 boxes.
func twoLevels() models.DetectorConfig {
	return models.DetectorConfig{Name: "head", Classes: 2, Levels: []models.DetectorLevel{
		{Stride: 10, Anchors: [][2]float64{{4, 6}, {12, 8}}, Hidden: []int{3}},
		{Stride: 20, Anchors: [][2]float64{{40, 30}}},
	}}
}

func integers(g *G.ExprGraph, values []int, shape ...int) *G.Node {
	return G.NodeFromAny(g, tensor.New(tensor.WithShape(shape...), tensor.WithBacking(values)), G.WithName(fmt.Sprint(values, shape)))
}

// zeroRaw returns a detector whose raw numbers are 0, but for those given by their places in the first level.
func zeroRaw(t *testing.T, batch int, set map[int]float64) (graphtest.Builder, *models.Detector) {
	b, first := graphtest.New(G.Float64, 0), make([]float64, batch*14*6)
	for place, v := range set {
		first[place] = v
	}
	d, err := models.DecodeDetector(G.Nodes{b.Values("fine", first, batch, 14, 2, 3), b.Input("coarse", 0, 0, batch, 7, 1, 2)}, twoLevels())
	require.NoError(t, err)
	return b, d
}

func TestDetectorDecodesAnchors(t *testing.T) {
	// The second picture's second anchor, in the last cell: sigmoids of 3/4, 1/4, 3/4 and 1/4.
	field := func(f int) int { return (14+7+f)*6 + 5 }
	ln2, ln3 := math.Ln2, math.Log(3)
	_, d := zeroRaw(t, 2, map[int]float64{field(0): ln3, field(1): -ln3, field(2): ln2, field(3): -ln2, field(4): ln3, field(6): -ln3})
	values := graphtest.Run(t, d.Boxes, d.Scores)
	box := func(row int) []float64 { return values[0][4*row:][:4] }
	assert.InDeltaSlice(t, []float64{13, 2, 17, 8}, box(1), 1e-12)
	assert.InDeltaSlice(t, []float64{10, -5, 50, 25}, box(13), 1e-12)
	assert.InDeltaSlice(t, []float64{15.5, 10.5, 39.5, 14.5}, box(14+11), 1e-12)
	assert.InDeltaSlice(t, []float64{0.375, 0.1875, 0.25, 0.25}, values[1][2*(14+11):][:4], 1e-12)
}

func TestDetectorLossFollowsItsDefinition(t *testing.T) {
	// Every cross-entropy is ln 2 where the raw numbers are 0.
	ln2 := math.Ln2
	square := func(ratio float64) float64 { return 4 * math.Log(ratio) * math.Log(ratio) }
	for name, c := range map[string]struct {
		boxes   []float64
		classes []int
		want    float64
	}{
		"no objects":        {[]float64{math.NaN(), 0, 0, 0, 3, 3, 3, 9}, []int{-1, 0}, 14 * ln2},
		"one anchor":        {[]float64{13, 12, 17, 18}, []int{1}, (5 + 13) * ln2},
		"flipped corners":   {[]float64{17, 18, 13, 12}, []int{1}, (5 + 13) * ln2},
		"two anchors":       {[]float64{11, 12, 19, 18}, []int{1}, ((10+12)*ln2 + square(2) + square(1.5) + square(0.75)) / 2},
		"unlike any anchor": {[]float64{15, 15, 16, 16}, []int{0}, (5+13)*ln2 + square(4) + square(6)},
		"too flat for one":  {[]float64{12, 14, 18, 16}, []int{0}, (5+13)*ln2 + square(1.5) + square(3)},
		"outside":           {[]float64{-93, 92, -97, 98}, []int{0}, (5 + 13) * ln2},
		"the better rival":  {[]float64{13, 12, 17, 18, 14, 12, 16, 18}, []int{0, 1}, (5 + 13) * ln2},
		"the later rival":   {[]float64{14, 12, 16, 18, 13, 12, 17, 18}, []int{0, 1}, (5 + 13) * ln2},
		"a near neighbour":  {[]float64{-1, -5, 39, 25}, []int{0}, (5 + 2 + 12) * ln2},
	} {
		b, d := zeroRaw(t, 1, nil)
		loss, err := d.Loss(b.Values("boxes", c.boxes, 1, len(c.classes), 4), integers(b.Graph, c.classes, 1, len(c.classes)))
		require.NoError(t, err, name)
		assert.InDelta(t, c.want, graphtest.Run(t, loss)[0][0], 1e-9, name)
	}
}

func TestDetectorLossIsLeastAtTheTruth(t *testing.T) {
	// The second picture's object is a quarter into column 2 and three quarters into row 1.
	b, d := zeroRaw(t, 2, nil)
	loss := G.Must(d.Loss(b.Values("boxes", []float64{0, 0, 0, 0, 20.5, 14.5, 24.5, 20.5}, 2, 1, 4), integers(b.Graph, []int{-1, 1}, 2, 1)))
	grads, err := G.Grad(loss, d.Raw[0])
	require.NoError(t, err)
	slopes := graphtest.Run(t, grads[0])[0]
	for field, want := range []float64{0.25, -0.25, 0, 0, -0.5, 0.5, -0.5} {
		assert.InDelta(t, want, slopes[(14+field)*6+5], 1e-12, "field %d", field)
	}
}

func TestDetectorLossChoosesAmongObjects(t *testing.T) {
	for name, c := range map[string]struct {
		boxes []float64
		place int // in the first level, of a field whose target is 1
	}{
		"the first of equal rivals": {[]float64{3, 2, 7, 8, 4, 2, 8, 8}, 5 * 6},
		"the edge for one outside":  {[]float64{93, 2, 97, 8, 0, 0, 0, 0}, 2},
		"the nearer of two":         {[]float64{7.9, 2, 11.9, 8, 7.9, 2, 11.9, 9}, (7+5)*6 + 1},
	} {
		// For the last case, the second anchor of the second cell has the box 8, 2, 12, 8.
		b, d := zeroRaw(t, 1, map[int]float64{7*6 + 1: -50, 9*6 + 1: math.Log(4.0 / 12), 10*6 + 1: math.Log(6.0 / 8)})
		grads, err := G.Grad(G.Must(d.Loss(b.Values("boxes", c.boxes, 1, 2, 4), integers(b.Graph, []int{0, 1}, 1, 2))), d.Raw[0])
		require.NoError(t, err)
		slope := graphtest.Run(t, grads[0])[0][c.place]
		assert.True(t, slope < 0 && slope >= -0.5, "%s: %v", name, slope)
	}
}

func TestDetectorGradients(t *testing.T) {
	for _, lisp := range []bool{false, true} {
		b := graphtest.New(G.Float64, 2)
		features := G.Nodes{b.Input("fine", -2, 2, 2, 2, 2, 3), b.Input("coarse", -2, 2, 2, 3, 1, 2)}
		d, err := models.NewDetector(features, twoLevels())
		require.NoError(t, err)
		found, err := d.Detect(0.3, ops.Suppression{MaxOutput: 5})
		require.NoError(t, err)
		loss := G.Must(d.Loss(b.Input("boxes", 0, 30, 2, 3, 4), integers(b.Graph, []int{0, 1, -1, 1, 1, 0}, 2, 3)))
		for _, out := range []*G.Node{d.Boxes, d.Scores, found.Boxes, loss} {
			grad.Checker{Lisp: lisp, Samples: 24}.Check(t, out, append(features, d.Weights...)...)
		}
	}
}

func TestBoxThatOverflowsIsDroppedWithoutNaN(t *testing.T) {
	_, d := zeroRaw(t, 1, map[int]float64{2 * 6: 1000})
	found, err := d.Detect(0.5, ops.Suppression{})
	require.NoError(t, err)
	grads, err := G.Grad(G.Must(G.Sum(found.Boxes)), d.Raw[0])
	require.NoError(t, err)
	assert.Zero(t, graphtest.Run(t, grads[0])[0][2*6])
}

func TestDetectorStartsSceptical(t *testing.T) {
	b := graphtest.New(G.Float32, 3)
	d, err := models.NewDetector(G.Nodes{b.Input("fine", 0, 0, 1, 2, 2, 3), b.Input("coarse", 0, 0, 1, 3, 1, 2)}, twoLevels())
	require.NoError(t, err)
	for _, score := range graphtest.Run(t, d.Scores)[0] {
		assert.InDelta(t, 0.005, score, 1e-4)
	}
	var names []string
	for _, w := range d.Weights {
		names = append(names, fmt.Sprint(w.Name(), w.Shape()))
	}
	assert.Equal(t, []string{
		"head.0.0.weight(3, 2, 3, 3)", "head.0.0.bias(3)", "head.0.1.weight(14, 3, 1, 1)", "head.0.1.bias(14)",
		"head.1.0.weight(7, 3, 1, 1)", "head.1.0.bias(7)",
	}, names)
}

func TestDetectorRefusesBadConfigurations(t *testing.T) {
	b, d := zeroRaw(t, 1, nil)
	failure := func(_ any, err error) error { return err }
	with := func(change func(*models.DetectorConfig)) error {
		c := twoLevels()
		change(&c)
		return failure(models.NewDetector(d.Raw, c))
	}
	boxes, classes := b.Input("boxes", 0, 9, 1, 2, 4), integers(b.Graph, []int{0, 1}, 1, 2)
	for text, err := range map[string]error{
		"Name is empty":           with(func(c *models.DetectorConfig) { c.Name = "" }),
		"Classes is 0":            with(func(c *models.DetectorConfig) { c.Classes = 0 }),
		"2 maps and Levels 1":     with(func(c *models.DetectorConfig) { c.Levels = c.Levels[:1] }),
		"Levels[1].Stride is NaN": with(func(c *models.DetectorConfig) { c.Levels[1].Stride = math.NaN() }),
		"Levels[0].Anchors is []": with(func(c *models.DetectorConfig) { c.Levels[0].Anchors = nil }),
		"Anchors is [[40 0]]":     with(func(c *models.DetectorConfig) { c.Levels[1].Anchors[0][1] = 0 }),
		"weight is [-1 14 3 3]":   with(func(c *models.DetectorConfig) { c.Levels[0].Hidden[0] = -1 }),
		"features[1] is nil":      failure(models.NewDetector(G.Nodes{d.Raw[0], nil}, twoLevels())),
		"one B for all":           failure(models.NewDetector(G.Nodes{d.Raw[0], b.Input("two", 0, 1, 2, 7, 1, 2)}, twoLevels())),
		"want 14 channels":        failure(models.DecodeDetector(G.Nodes{d.Raw[1], d.Raw[0]}, twoLevels())),
		"Format is XYWH":          failure(d.Detect(0.5, ops.Suppression{Format: ops.XYWH})),
		"want (1,M,4)":            failure(d.Loss(d.Scores, classes)),
		"classes is [2]":          failure(d.Loss(boxes, integers(b.Graph, []int{0, 1}, 2))),
		"classes is float64":      failure(d.Loss(boxes, b.Input("floats", 0, 1, 1, 2))),
		"want a Detector as":      failure(new(models.Detector).Loss(boxes, classes)),
	} {
		require.ErrorContains(t, err, text)
	}
}

func TestLossRefusesBadObjects(t *testing.T) {
	for text, c := range map[string]struct {
		corner float64
		class  int
	}{"classes[0,0] is 2": {5, 2}, "classes[0,0] is -2": {5, -2}, "boxes[0,0] is [0 0 5 NaN]": {math.NaN(), 0}} {
		b, d := zeroRaw(t, 1, nil)
		G.Must(d.Loss(b.Values("boxes", []float64{0, 0, 5, c.corner}, 1, 1, 4), integers(b.Graph, []int{c.class}, 1, 1)))
		machine := graphtest.Tape(t, b.Graph)
		require.ErrorContains(t, machine.RunAll(), text)
		require.NoError(t, machine.Close())
	}
}
