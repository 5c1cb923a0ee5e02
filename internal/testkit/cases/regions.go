package cases

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

// Regions are a back end's RoIAlign and its gradients.
type Regions[T kernels.Float] struct {
	Forward  func(dst, src, boxes kernels.View[T], items []int, p kernels.Pooling) error
	Backward func(dSrc, dBoxes, dDst, src, boxes kernels.View[T], items []int, p kernels.Pooling) error
}

// A pooling is a drawn call of RoIAlign.
type pooling struct {
	*call
	options            kernels.Pooling
	srcShape, dstShape []int
	boxes              kernels.View[float64]
	items              []int
}

// Check compares both passes of the call that a seed draws with the reference's.
func (f Regions[T]) Check(t testing.TB, seed uint64) {
	t.Helper()
	p := drawPooling(t, seed)
	what := func(name string) string {
		return fmt.Sprintf("seed %d, %+v, %v to %v, boxes %v in %v: %s", seed, p.options, p.srcShape, p.dstShape, p.boxes.Data, p.items, name)
	}
	tolerance := min(precision[T](), 2e-5) // positions are the reference's to the bit
	values := p.noise(p.srcShape, 1)
	spoilt := p.IntN(8) == 0
	if spoilt {
		p.sprinkle(values, math.NaN(), math.Inf(1))
	}
	src, boxes := input[T](p.call, values), input[T](p.call, p.boxes)
	got, want := output[T](p.call, p.dstShape)
	require.NoError(t, f.Forward(got, src, boxes, p.items, p.options), what("error"))
	require.NoError(t, ref.RoIAlign(want, src, boxes, p.items, p.options))
	compare(p.call, what("dst"), got, want, tolerance, 1)

	slopes := p.noise(p.dstShape, 1)
	if spoilt {
		p.sprinkle(slopes, math.NaN(), math.Inf(1))
	}
	dDst := input[T](p.call, slopes)
	var dSrc, wantSrc, dBoxes, wantBoxes kernels.View[T]
	if p.IntN(6) > 0 {
		dSrc, wantSrc = output[T](p.call, p.srcShape)
	}
	if p.IntN(6) > 0 && !spoilt { // a sample that does not move may or may not pass a NaN on
		dBoxes, wantBoxes = output[T](p.call, p.boxes.Shape)
	}
	require.NoError(t, f.Backward(dSrc, dBoxes, dDst, src, boxes, p.items, p.options), what("error"))
	require.NoError(t, ref.RoIAlignGrad(wantSrc, wantBoxes, dDst, src, boxes, p.items, p.options))
	compare(p.call, what("dSrc"), dSrc, wantSrc, tolerance, 1)
	compare(p.call, what("dBoxes"), dBoxes, wantBoxes, tolerance, 4)
}

func drawPooling(t testing.TB, seed uint64) *pooling {
	p := &pooling{call: draw(t, seed)}
	c := p.call
	p.options = kernels.Pooling{
		Format: pick(c, kernels.XYXY, kernels.XYWH, kernels.CXCYWH, kernels.CXCYWHA, kernels.CXCYWHA, kernels.XYZXYZ),
		Scale:  pick(c, 0, 1, 0.25, 0.3, 2), Samples: pick(c, 0, 0, 0, 1, 2, 2, 3), Unaligned: c.IntN(3) == 0,
	}
	numbers, batch, perItem := check.BoxNumbers(p.options.Format), 1+c.IntN(3), pick(c, 1, 2, 5)
	rank, channels := numbers/2, pick(c, 1, 2, 3, 8, 9, 16, 21, 32, 43)
	p.srcShape, p.dstShape = []int{batch, channels}, []int{batch * perItem, channels}
	for range rank {
		p.srcShape, p.dstShape = append(p.srcShape, pick(c, 1, 2, 5, 8, 30/rank)), append(p.dstShape, pick(c, 1, 2, 3, 14/rank))
	}
	if channels < 4 && c.IntN(4) == 0 {
		p.options.Samples = 11
	}
	if p.boxes = zeros(batch, perItem, numbers); c.IntN(2) == 0 {
		p.boxes.Shape = []int{batch * perItem, numbers}
		for range batch * perItem {
			p.items = append(p.items, c.IntN(batch+1)-1)
		}
	}
	for box := range slices.Chunk(p.boxes.Data, numbers) {
		p.drawBox(box, rank)
	}
	return p
}

func (p *pooling) drawBox(box []float64, rank int) {
	c, whole, scale := p.call, p.IntN(2) == 0, 1.0
	if p.options.Scale != 0 {
		scale = p.options.Scale
	}
	for axis := range rank {
		n := float64(p.srcShape[1+rank-axis])
		start, size := c.between(-3, n), c.between(0, n+3)*pick(c, 1, 1, 1, 1, 0.1, 0, -0.5)
		if c.IntN(12) == 0 && rank == 2 {
			size *= pick(c, 10, 1e3, 1e6, 1e12, 1e30)
			start -= size * c.Float64()
		}
		if whole { // so that samples lie on edges, and bins have whole sizes
			start, size = math.Round(start), math.Round(size)
		}
		switch p.options.Format {
		case kernels.XYXY, kernels.XYZXYZ:
			size += start
		case kernels.CXCYWH, kernels.CXCYWHA:
			start += size / 2
		case kernels.XYWH:
		}
		box[axis], box[rank+axis] = start/scale, size/scale
	}
	if len(box) == 5 {
		box[4] = pick(c, 0, 90, -180, 630, c.between(-400, 400), c.between(-400, 400), c.between(-400, 400))
	}
	if c.IntN(20) == 0 {
		box[c.IntN(len(box))] = pick(c, math.NaN(), math.Inf(1), math.Inf(-1))
	}
}
