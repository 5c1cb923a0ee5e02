package ref

import (
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/iou"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// IoU is the definition of [kernels.IoU].
func IoU[T kernels.Float](dst kernels.View[T], a, b []T, f kernels.BoxFormat) error {
	if err := check.Named("IoU", check.IoUSlices(describe("dst", dst), a, b, f)); err != nil {
		return err
	}
	out, columns := open(dst), boxesOf(b, f)
	for i, row := range boxesOf(a, f) {
		for j, column := range columns {
			dst.Data[out.offset(i, j)] = row.iou(column)
		}
	}
	return nil
}

// A box is rotated, or has a lower and an upper end along each of two or three axes.
//
// The conversions to T below round each product and quotient, which stops the
// compiler from fusing it with an addition on processors that can.
type box[T kernels.Float] struct {
	low, high []T
	rotated   *iou.Rotated
	finite    bool
}

func boxesOf[T kernels.Float](numbers []T, f kernels.BoxFormat) (all []*box[T]) {
	for one := range slices.Chunk(numbers, check.BoxNumbers(f)) {
		all = append(all, boxOf(one, f))
	}
	return all
}

func boxOf[T kernels.Float](v []T, f kernels.BoxFormat) *box[T] {
	if f == kernels.CXCYWHA {
		rotated := iou.NewRotated(float64(v[0]), float64(v[1]), float64(v[2]), float64(v[3]), float64(v[4]))
		return &box[T]{rotated: &rotated, finite: allFinite(v)}
	}
	b, axes := new(box[T]), len(v)/2
	for axis := range axes {
		from, to := v[axis], v[axes+axis]
		if f == kernels.XYWH {
			to += from
		}
		if half := T(to / 2); f == kernels.CXCYWH {
			from, to = from-half, from+half
		}
		b.low, b.high = append(b.low, min(from, to)), append(b.high, max(from, to))
	}
	b.finite = allFinite(b.low) && allFinite(b.high)
	return b
}

func allFinite[T kernels.Float](values []T) bool {
	return !slices.ContainsFunc(values, func(v T) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) })
}

func (b *box[T]) iou(o *box[T]) T {
	if b.rotated != nil {
		return T(b.rotated.IoU(o.rotated))
	}
	var own, other, inter T = 1, 1, 1
	for axis := range b.low {
		shared := min(b.high[axis], o.high[axis]) - max(b.low[axis], o.low[axis])
		if shared <= 0 {
			return 0
		}
		own, other, inter = T(own*(b.high[axis]-b.low[axis])), T(other*(o.high[axis]-o.low[axis])), T(inter*shared)
	}
	if quotient := inter / (own + other - inter); quotient > 0 {
		return quotient
	}
	return 0 // and not NaN, if an area is 0 or overflows
}
