package ops_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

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

func ExampleIoU() {
	g := G.NewGraph()
	anchors := input(g, "anchors", []float32{0, 0, 4, 1, 0, 0, 1, 1}, 2, 4)
	objects := input(g, "objects", []float32{0, 0, 2, 1, 5, 5, 6, 6}, 2, 4)
	show(G.Must(ops.IoU(anchors, objects, ops.XYXY)))
	// Output: (2, 2) [0.5 0 0.5 0]
}

func ExampleIoULoss() {
	g := G.NewGraph()
	predicted := input(g, "predicted", []float32{0, 0, 1, 1, 0, 0, 2, 2}, 2, 4)
	wanted := input(g, "wanted", []float32{3, 0, 4, 1, 0, 0, 2, 2}, 2, 4)
	show(G.Must(ops.IoULoss(predicted, wanted, ops.GIoU, ops.XYXY)))
	// Output: (2) [1.5 0]
}

func TestIoUHasTheBitsOfTheReference(t *testing.T) {
	onEachMachine(t, func(t *testing.T, run runner) {
		for f := ops.XYXY; f <= ops.XYZXYZ; f++ {
			checkIoU[float32](t, run, f)
			checkIoU[float64](t, run, f)
		}
	})
}

// checkIoU makes a batch with an item for each spread.
func checkIoU[T kernels.Float](t *testing.T, run runner, f ops.BoxFormat) {
	const n, m = 21, 9
	numbers, batch := check.BoxNumbers(f), len(boxes.Spreads)
	var a, b []T
	want := make([]T, batch*n*m)
	for i, spread := range boxes.Spreads {
		all := boxes.Generate[T](spread, n+m-1, boxes.Options{Seed: uint64(i), Format: f}).Boxes
		all[numbers-1], all[2*numbers-1], all[2*numbers] = T(math.NaN()), -1e30, T(math.Inf(1))
		rows, columns := all[:n*numbers], all[(n-1)*numbers:]
		a, b = append(a, rows...), append(b, columns...)
		require.NoError(t, ref.IoU(kernels.ViewOf(want[i*n*m:], n, m), rows, columns, f))
	}
	g := G.NewGraph()
	got := run(G.Must(ops.IoU(input(g, "a", a, batch, n, numbers), input(g, "b", b, batch, m, numbers), f)))
	require.Equal(t, widen(want), got[0], f)
}

func TestIoULossHasTheRightGradients(t *testing.T) {
	for kind := ops.PlainIoU; kind <= ops.CIoU; kind++ {
		for f := ops.XYXY; f <= ops.CXCYWH; f++ {
			b := graphtest.New(G.Float64, uint64(f))
			predicted, wanted := b.Input("predicted", -2, 4, 2, 6, 4), b.Input("wanted", -2, 4, 2, 6, 4)
			grad.Checker{Lisp: f == ops.XYWH}.Check(t, G.Must(ops.IoULoss(predicted, wanted, kind, f)), predicted, wanted)
		}
	}
}

// Small whole numbers give many boxes that are equal, touch, or have no area.
func TestIoULossEqualsTheReference(t *testing.T) {
	const n = 300
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for i := range 12 {
			kind, f, b := ops.IoUKind(i/3), ops.BoxFormat(i%3), graphtest.New(graphtest.Floats[i%2], uint64(i))
			values, ones := make([]float64, 8*n), make([]float64, n)
			for i := range values {
				values[i], ones[i%n] = float64(b.Rand.IntN(4)-1), 1
			}
			values[5] = math.NaN()
			want := [][]float64{make([]float64, n), make([]float64, 4*n), make([]float64, 4*n)}
			require.NoError(t, ref.IoULoss(want[0], values[:4*n], values[4*n:], kind, f))
			require.NoError(t, ref.IoULossGrad(want[1], want[2], ones, values[:4*n], values[4*n:], kind, f))

			predicted, wanted := b.Values("predicted", values, 3, n/3, 4), b.Values("wanted", values[4*n:], 3, n/3, 4)
			loss := G.Must(ops.IoULoss(predicted, wanted, kind, f))
			grads, err := G.Grad(G.Must(ops.Sum(loss)), predicted, wanted)
			require.NoError(t, err)
			for k, got := range graphtest.RunOn(t, d, loss, grads[0], grads[1]) {
				graphtest.Close(t, want[k], got, 1e-7, kind, f, k)
			}
		}
	})
}

func TestIoURefusesBadInput(t *testing.T) {
	b := graphtest.New(G.Float32, 0)
	list, batch, wide := b.Input("list", 0, 1, 3, 4), b.Input("batch", 0, 1, 2, 3, 4), input(b.Graph, "wide", make([]float64, 12), 3, 4)
	failure := func(_ *G.Node, err error) error { return err }
	for text, err := range map[string]error{
		"IoU: bad shape: a is nil":          failure(ops.IoU(nil, list, ops.XYXY)),
		"b is float64, want float32":        failure(ops.IoU(list, wide, ops.XYXY)),
		"a is [3 4], want (N,6) or (B,N,6)": failure(ops.IoU(list, list, ops.XYZXYZ)),
		"b is [3 4], want [2 3 4], like a":  failure(ops.IoU(batch, list, ops.XYXY)),
		"b is [2 3 4], want [3 4] like a":   failure(ops.IoULoss(list, batch, ops.GIoU, ops.XYXY)),
		"kind is IoUKind(-1)":               failure(ops.IoULoss(list, list, -1, ops.XYXY)),
	} {
		assert.ErrorContains(t, err, text)
	}
}
