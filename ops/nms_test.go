package ops_test

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/boxes"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
	"github.com/gorgonia-spatial/spatial/ops"
)

// detected holds the values of Detections.
type detected[T kernels.Float] struct {
	boxes, scores           []T
	indices, classes, count []int
}

func runDetections[T kernels.Float](t *testing.T, d ops.Detections) detected[T] {
	t.Helper()
	var values [5]G.Value
	for i, n := range []*G.Node{d.Boxes, d.Scores, d.Indices, d.Classes, d.Count} {
		G.Read(n, &values[i])
	}
	machine := graphtest.Tape(t, d.Boxes.Graph())
	defer machine.Close()
	require.NoError(t, machine.RunAll())
	return detected[T]{
		values[0].Data().([]T), values[1].Data().([]T),
		values[2].Data().([]int), values[3].Data().([]int), values[4].Data().([]int),
	}
}

// add appends what the reference keeps of an image, in the given number of rows.
// Each box of the set has perBox scores.
func (d *detected[T]) add(t *testing.T, set boxes.Set[T], perBox, rows int, iou float64, s ops.Suppression) {
	t.Helper()
	all := boxes.Set[T]{Scores: set.Scores}
	for i := range set.Scores {
		all.Boxes, all.Classes = append(all.Boxes, set.Boxes[i/perBox*4:][:4]...), append(all.Classes, i%perBox)
	}
	if set.Classes != nil {
		all.Classes = set.Classes
	}
	kept, err := ref.NMS(all.Boxes, all.Scores, all.Classes, iou, s)
	require.NoError(t, err)
	for _, i := range kept {
		d.boxes, d.scores = append(d.boxes, all.Boxes[4*i:][:4]...), append(d.scores, all.Scores[i])
		d.indices, d.classes = append(d.indices, i/perBox), append(d.classes, all.Classes[i])
	}
	for range rows - len(kept) {
		d.boxes, d.scores = append(d.boxes, 0, 0, 0, 0), append(d.scores, 0)
		d.indices, d.classes = append(d.indices, -1), append(d.classes, -1)
	}
	d.count = append(d.count, len(kept))
}

func TestNMSEqualsTheReference(t *testing.T) {
	testNMSEqualsTheReference[float32](t)
	testNMSEqualsTheReference[float64](t)
}

func testNMSEqualsTheReference[T kernels.Float](t *testing.T) {
	type options = ops.Suppression
	for _, c := range []struct {
		shape   []int // of the scores
		labels  int
		options options
		rows    int
	}{
		{[]int{1, 1}, 0, options{}, 1},
		{[]int{1, 1, 1}, 0, options{}, 1},
		{[]int{3, 1}, 1, options{}, 1},
		{[]int{9, 400}, 0, options{Format: ops.XYWH}, 400},
		{[]int{2, 60}, 0, options{MaxPerClass: 4}, 4},
		{[]int{2, 60}, 0, options{MaxOutput: 1}, 1},
		{[]int{2, 60}, 0, options{MaxOutput: 70, MinScore: new(0.5)}, 70},
		{[]int{2, 60}, 0, options{MinScore: new(2.0)}, 60},
		{[]int{2, 60}, 3, options{MaxPerClass: 2, Format: ops.CXCYWH}, 60},
		{[]int{2, 60, 1}, 0, options{}, 60},
		{[]int{2, 60, 3}, 0, options{}, 180},
		{[]int{2, 60, 3}, 0, options{MaxPerClass: 2}, 6},
		{[]int{2, 60, 3}, 0, options{MaxPerClass: math.MaxInt, MinScore: new(0.3)}, 180},
		{[]int{2, 60, 3}, 0, options{MinScore: new(2.0), MaxOutput: 5}, 5},
		{[]int{1, 1, 30}, 0, options{}, 30},
		{[]int{1, 1, 5}, 0, options{MaxOutput: 3}, 3},
	} {
		batch, n, perBox := c.shape[0], c.shape[1], tensor.Shape(c.shape).TotalSize()/c.shape[0]/c.shape[1]
		var all boxes.Set[T]
		var want detected[T]
		for b := range batch {
			o := boxes.Options{Seed: uint64(b), Format: c.options.Format, Classes: c.labels, Levels: 10}
			set := boxes.Generate[T](boxes.Clusters, n*perBox, o)
			set.Boxes = set.Boxes[:4*n]
			for i, score := range set.Scores {
				set.Scores[i] = score - 0.17 // some negative, and some just above a limit
			}
			want.add(t, set, perBox, c.rows, 0.3, c.options)
			all.Boxes, all.Scores = append(all.Boxes, set.Boxes...), append(all.Scores, set.Scores...)
			all.Classes = append(all.Classes, set.Classes...)
		}

		g := G.NewGraph()
		corners, scores := input(g, "boxes", all.Boxes, batch, n, 4), input(g, "scores", all.Scores, c.shape...)
		var d ops.Detections
		var err error
		if c.labels == 0 {
			d, err = ops.NMS(corners, scores, 0.3, c.options)
		} else {
			d, err = ops.NMSWithClasses(corners, scores, input(g, "classes", all.Classes, batch, n), 0.3, c.options)
		}
		require.NoError(t, err)
		assert.Equal(t, tensor.Shape{batch, c.rows, 4}, d.Boxes.Shape())
		assert.Equal(t, tensor.Shape{batch, c.rows}, d.Scores.Shape())
		assert.Equal(t, tensor.Shape{batch}, d.Count.Shape())
		assert.Equal(t, want, runDetections[T](t, d), "%+v", c)
	}
}

func TestNMSFollowsEveryRule(t *testing.T) {
	for _, c := range boxes.Cases[float32]() {
		n := len(c.Scores)
		if n == 0 {
			continue // a node cannot be empty
		}
		labels := make([]int64, n)
		for i, class := range c.Classes {
			labels[i] = int64(class)
		}
		g := G.NewGraph()
		d, err := ops.NMSWithClasses(input(g, "boxes", c.Boxes, 1, n, 4), input(g, "scores", c.Scores, 1, n),
			input(g, "classes", labels, 1, n), c.IoU, c.Options)
		require.NoError(t, err, c.Name)
		got := runDetections[float32](t, d)
		assert.Equal(t, c.Want, got.indices[:got.count[0]], c.Name)
	}
}

func TestNMSTakesSlicedAndTransposedTensors(t *testing.T) {
	// A detector's rows of x1, y1, x2, y2 and two scores, stored column by column.
	rows := tensor.New(tensor.WithShape(1, 6, 3), tensor.WithBacking([]float32{
		0, 1, 20, 0, 0, 0, 10, 11, 30, 10, 10, 10, 0.5, 0.9, 0.1, 0.8, 0.7, 0.2,
	}))
	require.NoError(t, rows.T(0, 2, 1))
	g := G.NewGraph()
	columns := func(name string, from, to int) *G.Node {
		view, err := rows.Slice(nil, nil, G.S(from, to))
		require.NoError(t, err)
		return G.NodeFromAny(g, view, G.WithName(name))
	}
	d, err := ops.NMS(columns("boxes", 0, 4), columns("scores", 4, 6), 0.5, ops.Suppression{MaxOutput: 3})
	require.NoError(t, err)
	assert.Equal(t, detected[float32]{
		boxes: []float32{1, 0, 11, 10, 0, 0, 10, 10, 20, 0, 30, 10}, scores: []float32{0.9, 0.8, 0.2},
		indices: []int{1, 0, 2}, classes: []int{0, 1, 1}, count: []int{3},
	}, runDetections[float32](t, d))
}

func TestNMSIsOneNodeForEachSetOfOptions(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	corners, scores := b.Input("boxes", 0, 9, 1, 8, 4), b.Input("scores", 0, 1, 1, 8)
	suppressions := func(iou float64, s ops.Suppression) (count int) {
		_, err := ops.NMS(corners, scores, iou, s)
		require.NoError(t, err)
		for _, n := range b.Graph.AllNodes() {
			if n.Op() != nil && n.Op().String() == "NMS" {
				count++
			}
		}
		return count
	}
	assert.Equal(t, 1, suppressions(0.5, ops.Suppression{MinScore: new(0.0)}))
	assert.Equal(t, 1, suppressions(0.5, ops.Suppression{MinScore: new(0.0)}))
	for i, s := range []ops.Suppression{{}, {MinScore: new(1e-9)}, {Format: ops.XYWH}, {MaxOutput: 7}, {MaxPerClass: 9}} {
		assert.Equal(t, 2+i, suppressions(0.5, s))
	}
	assert.Equal(t, 7, suppressions(0.5000001, ops.Suppression{}))
}

func TestNMSGradientsReachWhatIsKept(t *testing.T) {
	for _, shape := range [][]int{{1, 1}, {2, 12}, {2, 12, 3}} {
		for _, lisp := range []bool{false, true} {
			b := graphtest.New(G.Float64, 2)
			corners, scores := b.Input("boxes", 0, 9, shape[0], shape[1], 4), b.Input("scores", 0, 1, shape...)
			d, err := ops.NMS(corners, scores, 0.2, ops.Suppression{})
			require.NoError(t, err)
			grad.Checker{Lisp: lisp}.Check(t, d.Boxes, corners)
			grad.Checker{Lisp: lisp}.Check(t, d.Scores, scores)
		}
	}
}

func TestNMSSharesAGraphWithALoss(t *testing.T) {
	for name, c := range map[string]struct {
		of   func(scores *G.Node, d ops.Detections) *G.Node
		want []float64
	}{
		"beside it":  {func(scores *G.Node, _ ops.Detections) *G.Node { return scores }, []float64{2, 4, 6}},
		"through it": {func(_ *G.Node, d ops.Detections) *G.Node { return d.Scores }, []float64{0, 4, 6}},
	} {
		b := graphtest.New(G.Float64, 0)
		corners := b.Values("boxes", []float64{0, 0, 1, 1, 0, 0, 1, 1, 5, 5, 6, 6}, 1, 3, 4)
		scores := b.Values("scores", []float64{1, 2, 3}, 1, 3)
		d, err := ops.NMS(corners, scores, 0.5, ops.Suppression{})
		require.NoError(t, err)
		grads, err := G.Grad(G.Must(G.Sum(G.Must(G.Square(c.of(scores, d))))), scores)
		require.NoError(t, err, name)
		var slope G.Value
		G.Read(grads[0], &slope)
		assert.Equal(t, []int{2, 1, -1}, runDetections[float64](t, d).indices, name)
		assert.Equal(t, c.want, slope.Data(), name)
	}
}

func TestGather(t *testing.T) {
	picks := []int{2, -1, 2, 0, 1, 1}
	b := graphtest.New(G.Float64, 3)
	x := b.Values("x", []float64{math.NaN(), 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, 2, 3, 1, 2)
	out := G.Must(ops.Gather(x, input(b.Graph, "picks", picks, 2, 3)))
	assert.Equal(t, tensor.Shape{2, 3, 1, 2}, out.Shape())
	assert.Equal(t, []float64{5, 6, 0, 0, 5, 6, 7, 8, 9, 10, 9, 10}, graphtest.Run(t, out)[0])

	for _, shape := range [][]int{{2, 3}, {2, 3, 1}, {2, 4, 2, 3}} {
		for _, dtype := range graphtest.Floats {
			b := graphtest.New(dtype, 4)
			x := b.Input("x", -1, 1, shape...)
			out := G.Must(ops.Gather(x, input(b.Graph, "picks", picks, 2, 3)))
			grad.Check(t, out, x)
			grad.Checker{Lisp: true}.Check(t, out, x)
		}
	}
}

func TestGatherRefusesAnIndexOutOfRange(t *testing.T) {
	for _, index := range []int{-2, 3, math.MinInt} {
		g := G.NewGraph()
		G.Must(ops.Gather(input(g, "x", make([]uint8, 6), 2, 3), input(g, "picks", []int{0, 0, index, 0}, 2, 2)))
		machine := graphtest.Tape(t, g)
		require.ErrorContains(t, machine.RunAll(), fmt.Sprintf("indices[1,0] is %d, want -1 to 2", index))
		require.NoError(t, machine.Close())
	}
}

func TestBadDetectionsAreRefusedWhenTheGraphIsBuilt(t *testing.T) {
	g := G.NewGraph()
	node := func(dtype tensor.Dtype, shape ...int) *G.Node {
		return G.NewTensor(g, dtype, len(shape), G.WithShape(shape...), G.WithName(fmt.Sprint(dtype, shape)))
	}
	floats := func(shape ...int) *G.Node { return node(G.Float32, shape...) }
	corners, scores, labels, none := floats(2, 5, 4), floats(2, 5), node(G.Int, 2, 5), ops.Suppression{}
	failure := func(_ any, err error) error { return err }
	for text, err := range map[string]error{
		"boxes is nil":            failure(ops.NMS(nil, scores, 0.5, none)),
		"scores is nil":           failure(ops.NMS(corners, nil, 0.5, none)),
		"boxes is [5 4]":          failure(ops.NMS(floats(5, 4), scores, 0.5, none)),
		"boxes is [2 5 5]":        failure(ops.NMS(floats(2, 5, 5), scores, 0.5, none)),
		"boxes is int":            failure(ops.NMS(node(G.Int, 2, 5, 4), labels, 0.5, none)),
		"scores is [5]":           failure(ops.NMS(corners, floats(5), 0.5, none)),
		"scores is [2 3 5]":       failure(ops.NMS(corners, floats(2, 3, 5), 0.5, none)),
		"scores is [2 5 1 1]":     failure(ops.NMS(corners, floats(2, 5, 1, 1), 0.5, none)),
		"scores is float64":       failure(ops.NMS(corners, node(G.Float64, 2, 5), 0.5, none)),
		"iou is 1.5":              failure(ops.NMS(corners, scores, 1.5, none)),
		"MaxOutput is -1":         failure(ops.NMS(corners, scores, 0.5, ops.Suppression{MaxOutput: -1})),
		"at most 1073741824 rows": failure(ops.NMS(corners, scores, 0.5, ops.Suppression{MaxOutput: math.MaxInt})),
		"5×300000000 candidates":  failure(ops.NMS(corners, floats(2, 5, 3e8), 0.5, none)),
		"classes is nil":          failure(ops.NMSWithClasses(corners, scores, nil, 0.5, none)),
		"classes is float32":      failure(ops.NMSWithClasses(corners, scores, scores, 0.5, none)),
		"classes is [2 4]":        failure(ops.NMSWithClasses(corners, scores, node(G.Int, 2, 4), 0.5, none)),
		"each box has one class":  failure(ops.NMSWithClasses(corners, floats(2, 5, 3), labels, 0.5, none)),
		"x is nil":                failure(ops.Gather(nil, labels)),
		"x is [2]":                failure(ops.Gather(floats(2), labels)),
		"x is bool":               failure(ops.Gather(node(G.Bool, 2, 5), labels)),
		"indices is float32":      failure(ops.Gather(corners, scores)),
		"indices is [3 5]":        failure(ops.Gather(corners, node(G.Int, 3, 5))),
	} {
		require.ErrorContains(t, err, text)
		assert.True(t, slices.ContainsFunc([]error{ops.ErrShape, ops.ErrType, ops.ErrOption, ops.ErrSize},
			func(kind error) bool { return errors.Is(err, kind) }), text)
	}
}
