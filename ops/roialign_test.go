package ops_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

func ExampleRoIAlign() {
	g := G.NewGraph()
	input := func(name string, data []float32, shape ...int) *G.Node {
		return G.NodeFromAny(g, tensor.New(tensor.WithShape(shape...), tensor.WithBacking(data)), G.WithName(name))
	}
	features := input("features", []float32{0, 1, 2, 3, 4, 5, 6, 7}, 1, 1, 2, 4)
	boxes := input("boxes", []float32{0, 0, 2, 2, 0, 0, 2.1, 2, 2, 0, 4, 2}, 1, 3, 4)
	scores := input("scores", []float32{0.9, 0.8, 0.7}, 1, 3)

	proposals, err := ops.NMS(boxes, scores, 0.5, ops.Suppression{MaxOutput: 2})
	if err != nil {
		panic(err)
	}
	var bins G.Value
	G.Read(G.Must(ops.RoIAlign(features, proposals.Boxes, nil, []int{1, 2}, ops.Pooling{})), &bins)
	m, err := machine.New(g, nil)
	if err == nil {
		defer m.Close()
		err = m.RunAll()
	}
	fmt.Println(bins.Shape(), bins.Data(), err)
	// Output: (2, 1, 1, 2) [2 3 4 5] <nil>
}

func itemsNode(g *G.ExprGraph, items ...int) *G.Node {
	return G.NodeFromAny(g, tensor.New(tensor.WithShape(len(items)), tensor.WithBacking(items)), G.WithName("items"))
}

func TestRoIAlignGradients(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for format, numbers := range map[ops.BoxFormat]int{ops.XYXY: 4, ops.XYWH: 4, ops.CXCYWH: 4, ops.CXCYWHA: 5, ops.XYZXYZ: 6} {
			for i, p := range []ops.Pooling{{Samples: 2, Scale: 0.5}, {Unaligned: true}} {
				b, rank := graphtest.New(G.Float64, uint64(numbers)), numbers/2
				x := b.Input("x", -1, 1, []int{2, 3, 6, 7, 5}[:2+rank]...)
				boxes, items := b.Input("boxes", 0, 7, 2, 2, numbers), (*G.Node)(nil)
				if p.Format = format; i == 0 {
					boxes, items = b.Input("listed", 0, 12, 4, numbers), itemsNode(b.Graph, 1, -1, 0, 1)
				}
				y := G.Must(ops.RoIAlign(x, boxes, items, []int{2, 3, 2}[:rank], p))
				require.NoError(t, grad.Checker{Machine: true, Device: d, Samples: 12}.Verify(y, x, boxes), "%+v", p)
				if d == nil {
					require.NoError(t, grad.Checker{Lisp: i == 0, Samples: 12}.Verify(y, x, boxes), "%+v", p)
				}
			}
		}
	})
}

func TestRoIAlignTakesThePaddedBoxesOfNMS(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b, p := graphtest.New(G.Float64, 1), ops.Pooling{Format: ops.CXCYWH, Samples: 2}
		x, boxes := b.Input("x", -1, 1, 2, 3, 8, 8), b.Input("boxes", 2, 6, 2, 5, 4)
		found, err := ops.NMS(boxes, b.Input("scores", 0, 1, 2, 5), 0.3, ops.Suppression{Format: p.Format})
		require.NoError(t, err)
		y := G.Must(ops.RoIAlign(x, found.Boxes, nil, []int{2, 2}, p))
		require.NoError(t, grad.Checker{Machine: true, Device: d, Samples: 12}.Verify(y, x, boxes))

		values := graphtest.RunOn(t, d, y, found.Boxes, found.Count)
		require.Less(t, values[2][0], 5.0, "the first image must have padding")
		want := kernels.ViewOf(make([]float64, 120), 10, 3, 2, 2)
		require.NoError(t, ref.RoIAlign(want, kernels.ViewOf(graphtest.Elements(t, x.Value()), 2, 3, 8, 8),
			kernels.ViewOf(values[1], 10, 4), []int{0, 0, 0, 0, 0, 1, 1, 1, 1, 1}, p))
		assert.Equal(t, tensor.Shape(want.Shape), y.Shape())
		graphtest.Close(t, want.Data, values[0], 1e-12)
	})
}

func TestRoIAlignRefusesAnItemOutsideTheBatch(t *testing.T) {
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		b := graphtest.New(G.Float32, 1)
		y := G.Must(ops.RoIAlign(b.Input("x", 0, 1, 2, 1, 4, 4), b.Input("boxes", 0, 4, 1, 4), itemsNode(b.Graph, 2), []int{1, 1}, ops.Pooling{}))
		G.Read(y, new(G.Value))
		require.ErrorContains(t, graphtest.Machine(t, b.Graph, d).RunAll(), "items[0] is 2, want -1 to 1")
	})
}

func TestRoIAlignRefusesBadNodes(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x, boxes, items, size := b.Input("x", 0, 1, 2, 1, 4, 4), b.Input("boxes", 0, 4, 2, 4), itemsNode(b.Graph, 0, 1), []int{2, 2}
	refused := func(kind error, text string, x, boxes, items *G.Node, size []int, p ops.Pooling) {
		t.Helper()
		_, err := ops.RoIAlign(x, boxes, items, size, p)
		require.ErrorIs(t, err, kind)
		assert.ErrorContains(t, err, text)
	}
	refused(ops.ErrShape, "x is nil", nil, boxes, items, size, ops.Pooling{})
	refused(ops.ErrShape, "boxes is nil", x, nil, items, size, ops.Pooling{})
	refused(ops.ErrShape, "items is nil", x, boxes, nil, size, ops.Pooling{})
	refused(ops.ErrShape, "size is [2]", x, boxes, items, size[:1], ops.Pooling{})
	refused(ops.ErrShape, "size is [0 2]", x, boxes, items, []int{0, 2}, ops.Pooling{})
	refused(ops.ErrSize, "the result", x, boxes, items, []int{1 << 30, 1 << 30}, ops.Pooling{})
	refused(ops.ErrType, "items is float32", x, boxes, boxes, size, ops.Pooling{})
	refused(ops.ErrType, "boxes is float64", x, G.NewMatrix(b.Graph, G.Float64, G.WithShape(2, 4)), items, size, ops.Pooling{})
	refused(ops.ErrOption, "Samples is -1", x, boxes, items, size, ops.Pooling{Samples: -1})
}
