package ops_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/testkit/boxes"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
	"github.com/gorgonia-spatial/spatial/ops"
)

// A runner returns the values of some nodes.
type runner = func(nodes ...*G.Node) [][]float64

// onEachMachine runs a test on Gorgonia's machine, and on ours for the CPU and the GPU.
func onEachMachine(t *testing.T, test func(t *testing.T, run runner)) {
	t.Run("tape", func(t *testing.T) { test(t, func(nodes ...*G.Node) [][]float64 { return graphtest.Run(t, nodes...) }) })
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		test(t, func(nodes ...*G.Node) [][]float64 { return graphtest.RunOn(t, d, nodes...) })
	})
}

// An nmsForm is one way to call NMS, on a batch of two.
type nmsForm struct {
	n, classes int
	packed     bool
	decay      *ops.Decay
	options    ops.Suppression
}

func TestNMSOfEveryFormEqualsTheReference(t *testing.T) {
	type options = ops.Suppression
	gaussian, linear := &ops.Decay{Sigma: 0.5}, &ops.Decay{IoU: 0.3}
	onEachMachine(t, func(t *testing.T, run runner) {
		for i, c := range []nmsForm{
			{300, 1, false, nil, options{Format: ops.CXCYWHA}},
			{300, 1, false, nil, options{Format: ops.XYZXYZ}},
			{70, 9, false, nil, options{BestClass: true, MaxPerClass: 3}},
			{70, 9, true, nil, options{Format: ops.CXCYWH, BestClass: true, MinScore: new(0.6)}},
			{70, 3, true, nil, options{Format: ops.CXCYWHA, MaxOutput: 20}},
			{1, 1, true, nil, options{Format: ops.XYZXYZ}},
			{270, 1, false, gaussian, options{MaxOutput: 40}},
			{40, 3, false, linear, options{Format: ops.XYZXYZ, MaxPerClass: 7}},
			{40, 1, false, gaussian, options{Format: ops.CXCYWHA}},
			{40, 5, true, linear, options{BestClass: true, MinScore: new(0.3)}},
		} {
			checkNMSForm[float32](t, run, c, uint64(i))
			checkNMSForm[float64](t, run, c, uint64(i+1))
		}
	})
}

// Past 4,096 candidates a device compares with the boxes that it kept before.
func TestNMSOfEveryShapeAcrossBands(t *testing.T) {
	d := gputest.Open(t)
	for _, f := range boxes.Formats[1:] {
		set, g := boxes.Generate[float32](boxes.Clusters, 4200, boxes.Options{Format: f, Classes: 9}), G.NewGraph()
		want, err := ref.NMS(set.Boxes, set.Scores, set.Classes, 0.2, ops.Suppression{Format: f})
		require.NoError(t, err)
		found, err := ops.NMSWithClasses(input(g, "boxes", set.Boxes, 1, 4200, check.BoxNumbers(f)), input(g, "scores", set.Scores, 1, 4200),
			input(g, "classes", set.Classes, 1, 4200), 0.2, ops.Suppression{Format: f})
		require.NoError(t, err)
		assert.Equal(t, append(widen(want), -1), graphtest.RunOn(t, d, found.Indices)[0][:len(want)+1])
	}
}

func widen[E kernels.Float | int](values []E) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

func checkNMSForm[T kernels.Float](t *testing.T, run runner, c nmsForm, seed uint64) {
	const batch, iou = 2, 0.4
	numbers := check.BoxNumbers(c.options.Format)
	corners := boxes.Generate[T](boxes.Clusters, batch*c.n, boxes.Options{Seed: seed, Format: c.options.Format}).Boxes
	scores := boxes.Generate[T](boxes.Clusters, batch*c.n*c.classes, boxes.Options{Seed: seed, Levels: 40}).Scores
	for i := range scores {
		if c.decay == nil { // soft NMS refuses negative scores
			scores[i] -= 0.125
		}
		if i%29 == 3 {
			scores[i] = T(math.NaN())
		}
	}
	in := kernels.Candidates[T]{Boxes: kernels.ViewOf(corners, batch, c.n, numbers), Scores: kernels.ViewOf(scores, batch, c.n, c.classes)}
	kept := make([][]kernels.Detection[T], batch)
	if c.decay == nil {
		require.NoError(t, ref.BatchNMS(kept, in, iou, c.options))
	} else {
		require.NoError(t, ref.BatchSoftNMS(kept, in, *c.decay, c.options))
	}

	d, err := addNMSForm(G.NewGraph(), c, in, iou)
	require.NoError(t, err)
	want := make([][]float64, 5)
	for b, found := range kept {
		for k := range d.Indices.Shape()[1] {
			one, box := kernels.Detection[T]{Index: -1, Class: -1}, make([]T, numbers)
			if k < len(found) {
				one, box = found[k], corners[(b*c.n+found[k].Index)*numbers:][:numbers]
			}
			want[0], want[1] = append(want[0], widen(box)...), append(want[1], float64(one.Score))
			want[2], want[3] = append(want[2], float64(one.Index)), append(want[3], float64(one.Class))
		}
		want[4] = append(want[4], float64(len(found)))
	}
	require.Equal(t, want, run(d.Boxes, d.Scores, d.Indices, d.Classes, d.Count), "%+v", c)
}

func addNMSForm[T kernels.Float](g *G.ExprGraph, c nmsForm, in kernels.Candidates[T], iou float64) (ops.Detections, error) {
	batch, numbers := in.Boxes.Shape[0], in.Boxes.Shape[2]
	if !c.packed {
		corners, scores := input(g, "boxes", in.Boxes.Data, in.Boxes.Shape...), input(g, "scores", in.Scores.Data, in.Scores.Shape...)
		if c.decay == nil {
			return ops.NMS(corners, scores, iou, c.options)
		}
		return ops.SoftNMS(corners, scores, nil, *c.decay, c.options)
	}
	packed := make([]T, batch*(numbers+c.classes)*c.n)
	for i := range batch * c.n {
		for row, v := range slices.Concat(in.Boxes.Data[i*numbers:][:numbers], in.Scores.Data[i*c.classes:][:c.classes]) {
			packed[(i/c.n*(numbers+c.classes)+row)*c.n+i%c.n] = v
		}
	}
	output := input(g, "output", packed, batch, numbers+c.classes, c.n)
	if c.decay == nil {
		return ops.NMSPacked(output, iou, c.options)
	}
	return ops.SoftNMSPacked(output, *c.decay, c.options)
}

func TestNMSFollowsTheRulesOfEveryShape(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner) {
		for _, c := range boxes.ShapeCases[float32]() {
			g := G.NewGraph()
			d, err := ops.NMS(input(g, "boxes", c.Boxes, 1, 2, len(c.Boxes)/2), input(g, "scores", c.Scores, 1, 2), c.IoU, c.Options)
			require.NoError(t, err)
			assert.Equal(t, append(widen(c.Want), -1, -1)[:2], run(d.Indices)[0], c.Name)
		}
	})
}

// Some exporters give (B,N,4+C), which transposing the tensor makes packed without a copy.
func TestNMSPackedTakesATransposedTensor(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner) {
		rows := tensor.New(tensor.WithShape(1, 3, 6), tensor.WithBacking([]float32{0, 0, 9, 9, 1, 8, 1, 0, 9, 9, 2, 7, 0, 1, 9, 9, 6, 3}))
		require.NoError(t, rows.T(0, 2, 1))
		d, err := ops.NMSPacked(G.NodeFromAny(G.NewGraph(), rows, G.WithName("rows")), 0.5, ops.Suppression{BestClass: true, MaxOutput: 2})
		require.NoError(t, err)
		assert.Equal(t, [][]float64{{0, 0, 9, 9, 0, 1, 9, 9}, {8, 6}, {1, 0}}, run(d.Boxes, d.Scores, d.Classes))
	})
}

func TestNMSOfSlicedAndTransposedNodesEqualsPacked(t *testing.T) {
	s := ops.Suppression{Format: ops.CXCYWH, BestClass: true, MinScore: new(6.0)}
	rows := func(x *G.Node) *G.Node { return G.Must(G.Transpose(x, 0, 2, 1)) }
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for _, transposeFirst := range []bool{false, true} {
			output := graphtest.New(G.Float32, 1).Input("output", 1, 9, 2, 7, 30)
			part := func(from, to int) *G.Node {
				if transposeFirst {
					return G.Must(G.Slice(rows(output), nil, nil, G.S(from, to)))
				}
				return rows(G.Must(G.Slice(output, nil, G.S(from, to))))
			}
			want, err := ops.NMSPacked(output, 0.5, s)
			require.NoError(t, err)
			got, err := ops.NMS(part(0, 4), part(4, 7), 0.5, s)
			require.NoError(t, err)
			values := graphtest.RunOn(t, d, want.Boxes, want.Scores, want.Classes, got.Boxes, got.Scores, got.Classes)
			assert.Equal(t, values[:3], values[3:])
		}
	})
}

// Our machine reads through such chains where it can. A copy of the result is read as it is.
func TestGatherReadsThroughAnyMoves(t *testing.T) {
	for seed := range uint64(150) {
		b := graphtest.New(G.Float64, seed)
		x := b.Input("x", 0, 1, 4, 6, 8)
		for range 1 + b.Rand.IntN(4) {
			shape, axis := x.Shape(), b.Rand.IntN(3)
			switch order, kind := b.Rand.Perm(3), b.Rand.IntN(4); {
			case kind == 0:
				x = G.Must(G.Reshape(x, tensor.Shape{shape[order[0]], shape[order[1]], shape[order[2]]}))
			case kind == 1 && shape[axis] > 2:
				x = G.Must(G.Slice(x, append(make([]tensor.Slice, axis), G.S(1, shape[axis]))...))
			case kind == 2 && shape[axis]%4 == 0:
				x = G.Must(G.Slice(x, append(make([]tensor.Slice, axis), G.S(0, shape[axis], 2))...))
			case !slices.IsSorted(order):
				x = G.Must(G.Transpose(x, order...))
			}
		}
		picks := input(b.Graph, "picks", slices.Repeat([]int{1, 0}, x.Shape()[0]), x.Shape()[0], 2)
		copied := G.Must(G.Neg(G.Must(G.Neg(x))))
		values := graphtest.RunOn(t, nil, G.Must(ops.Gather(copied, picks)), G.Must(ops.Gather(x, picks)))
		require.Equal(t, values[0], values[1], "seed %d", seed)
	}
}

func TestNMSGradientsOfPackedAndSoftForms(t *testing.T) {
	b := graphtest.New(G.Float64, 2)
	output := b.Input("output", 0, 9, 2, 7, 12)
	d, err := ops.NMSPacked(output, 0.2, ops.Suppression{BestClass: true})
	require.NoError(t, err)
	grad.Check(t, d.Boxes, output)
	grad.Check(t, d.Scores, output)

	corners, scores := b.Input("boxes", 0, 9, 2, 12, 4), b.Input("scores", 0.1, 1, 2, 12)
	d, err = ops.SoftNMS(corners, scores, nil, ops.Decay{Sigma: 0.5}, ops.Suppression{MinScore: new(0.2)})
	require.NoError(t, err)
	grad.Check(t, d.Scores, scores, corners)
	grad.Check(t, d.Boxes, corners)
	d, err = ops.SoftNMS(corners, b.Input("each class", 0.1, 1, 2, 12, 3), nil, ops.Decay{IoU: 0.1}, ops.Suppression{MaxOutput: 20})
	require.NoError(t, err)
	grad.Check(t, d.Scores, corners)

	gputest.Each(t, func(t *testing.T, device *gpu.Device) {
		// The second box has an IoU of 1/2 with the first, and the third is dropped.
		output := graphtest.New(G.Float32, 0).Values("output", []float64{0, 0, 0, 0, 0, 0, 4, 2, 1, 1, 1, 1, 0.9, 0.8, 0.1}, 1, 5, 3)
		d, err := ops.SoftNMSPacked(output, ops.Decay{}, ops.Suppression{MinScore: new(0.2)})
		require.NoError(t, err)
		grads, err := G.Grad(G.Must(G.Add(G.Must(ops.Sum(d.Scores)), G.Must(ops.Sum(d.Boxes)))), output)
		require.NoError(t, err)
		graphtest.Close(t, []float64{1.05, 1.05, 0, 0.9, 1.1, 0, 1.1, 0.8, 0, 1.1, 0.9, 0, 1, 0.5, 0}, graphtest.RunOn(t, device, grads[0])[0], 1e-6)
	})
}

func TestNMSRefusesBadForms(t *testing.T) {
	b := graphtest.New(G.Float32, 0)
	corners, scores := b.Input("boxes", 0, 1, 2, 4, 4), b.Input("scores", 0, 1, 2, 4)
	failure := func(_ ops.Detections, err error) error { return err }
	for text, err := range map[string]error{
		"NMS: bad shape: boxes is [2 4 4], want (B,N,5)": failure(ops.NMS(corners, scores, 0.5, ops.Suppression{Format: ops.CXCYWHA})),
		"NMSPacked: bad shape: output is nil":            failure(ops.NMSPacked(nil, 0.5, ops.Suppression{})),
		"output is [2 4 4], want (B,4+C,N)":              failure(ops.NMSPacked(corners, 0.5, ops.Suppression{})),
		"SoftNMS: bad option: Sigma is -1":               failure(ops.SoftNMS(corners, scores, nil, ops.Decay{Sigma: -1}, ops.Suppression{})),
		"classes is float32":                             failure(ops.SoftNMS(corners, scores, scores, ops.Decay{}, ops.Suppression{})),
	} {
		assert.ErrorContains(t, err, text)
	}
}
