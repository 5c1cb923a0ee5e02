package kernels

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/iou"
	"github.com/gorgonia-spatial/spatial/internal/cpu/nms"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// IoU sets dst[i, j] to the intersection over union of box i of a and box j of b: the
// very number that [NMS] compares with its threshold. It is from 0 to 1, never NaN, and
// has the same bits on every processor and for either order of the two.
//
// For upright boxes and volumes it is inter / (a + b - inter), each step rounded to T.
// For rotated boxes it is found in float64, relative to one box's centre, and rounded
// once. A box without area, whose area overflows, or with a number that is not finite,
// has an IoU of 0 with every box. Any other has 1 with itself.
func IoU[T Float](dst View[T], a, b []T, f BoxFormat) error {
	out := dst.array("dst")
	err := check.Named("IoU", check.IoUSlices(out, a, b, f))
	if err == nil {
		nms.Matrix(dst.Data, [2]int{out.Stride(0), out.Stride(1)}, boxesOf(a, f), boxesOf(b, f))
	}
	return err
}

// An IoUKind is a loss for a pair of boxes. Their hull is the least upright box round both.
type IoUKind int

const (
	// PlainIoU is 1 - IoU, which has no gradient for boxes that are apart.
	PlainIoU IoUKind = iota
	// GIoU adds to that the share of the hull that neither box covers.
	GIoU
	// DIoU adds instead the squared distance between the centres, over the hull's squared diagonal.
	DIoU
	// CIoU adds to DIoU v²/(1 - IoU + v), where v is 4/π² times the squared difference
	// between the boxes' atan(w/h).
	CIoU
)

// String returns the name of the kind's constant.
func (k IoUKind) String() string {
	if k < PlainIoU || k > CIoU {
		return fmt.Sprintf("IoUKind(%d)", int(k))
	}
	return [...]string{"PlainIoU", "GIoU", "DIoU", "CIoU"}[k]
}

// IoULoss sets dst[i] to the loss of box i of a against box i of b. f is XYXY, XYWH or
// CXCYWH. It computes in float64, and takes 0/0 for 0, so the loss and its gradients are
// finite for boxes that are equal or have no area. A number that is not finite gives NaN.
func IoULoss[T Float](dst, a, b []T, kind IoUKind, f BoxFormat) error {
	if err := check.Named("IoULoss", check.LossSlices(dst, a, b, kind, f)); err != nil {
		return err
	}
	format := boxesOf[float64](nil, f).Format
	eachPair(a, b, func(i int, pair *iou.Pair) { dst[i] = T(iou.Loss(nil, pair, iou.Kind(kind), &format)) })
	return nil
}

// IoULossGrad overwrites dA and dB with the gradients of [IoULoss], given dDst. Either
// may be nil, to skip it. Where two edges coincide they share the gradient evenly.
func IoULossGrad[T Float](dA, dB, dDst, a, b []T, kind IoUKind, f BoxFormat) error {
	if err := check.Named("IoULossGrad", check.LossGradSlices(dA, dB, dDst, a, b, kind, f)); err != nil {
		return err
	}
	format := boxesOf[float64](nil, f).Format
	eachPair(a, b, func(i int, pair *iou.Pair) {
		var slopes iou.Pair
		iou.Loss(&slopes, pair, iou.Kind(kind), &format)
		for box, d := range [2][]T{dA, dB} {
			for n := 0; n < 4 && d != nil; n++ {
				d[4*i+n] = T(slopes[box][n] * float64(dDst[i]))
			}
		}
	})
	return nil
}

// eachPair visits every pair of boxes, on several goroutines if that pays.
func eachPair[T Float](a, b []T, visit func(i int, pair *iou.Pair)) {
	const jobPairs, workPerPair = 1024, 16
	pairs := len(a) / 4
	parallel.Run(parallel.Workers(workPerPair*float64(pairs)), pairs/jobPairs+1, func(q *parallel.Queue) {
		pair := new(iou.Pair)
		for job := range q.Jobs {
			for i := job * jobPairs; i < min((job+1)*jobPairs, pairs); i++ {
				for n := range 4 {
					pair[0][n], pair[1][n] = float64(a[4*i+n]), float64(b[4*i+n])
				}
				visit(i, pair)
			}
		}
	})
}
