package ref

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// NMS is the definition of [kernels.NMS]: it takes the candidates best first
// and compares each with every box of its class that it has kept so far.
func NMS[T kernels.Float](boxes, scores []T, classes []int, iou float64, s kernels.Suppression) ([]int, error) {
	if err := errors.Join(check.Boxes(boxes, scores, classes), check.IoU(iou), s.Validate()); err != nil {
		return nil, fmt.Errorf("NMS: %w", err)
	}
	if classes == nil {
		classes = make([]int, len(scores))
	}

	var candidates []int
	for i, score := range scores {
		passes := !math.IsNaN(float64(score)) && (s.MinScore == nil || score > T(*s.MinScore))
		if passes && rectangleOf(boxes[4*i:], s.Format).finite() {
			candidates = append(candidates, i)
		}
	}
	slices.SortStableFunc(candidates, func(i, j int) int { return cmp.Compare(scores[j], scores[i]) })

	kept := []int{}
	keptByClass := map[int][]rectangle[T]{}
	for _, i := range candidates {
		box, rivals := rectangleOf(boxes[4*i:], s.Format), keptByClass[classes[i]]
		if s.MaxOutput > 0 && len(kept) == s.MaxOutput {
			break
		}
		if s.MaxPerClass > 0 && len(rivals) == s.MaxPerClass {
			continue
		}
		if !slices.ContainsFunc(rivals, func(rival rectangle[T]) bool { return box.iou(rival) > T(iou) }) {
			kept = append(kept, i)
			keptByClass[classes[i]] = append(rivals, box)
		}
	}
	return kept, nil
}

// A rectangle has left <= right and top <= bottom.
//
// The conversions to T below round each product and quotient, which stops the
// compiler from fusing it with an addition on processors that can.
type rectangle[T kernels.Float] struct{ left, top, right, bottom T }

func rectangleOf[T kernels.Float](box []T, format kernels.BoxFormat) rectangle[T] {
	x1, y1, x2, y2 := box[0], box[1], box[2], box[3]
	switch format {
	case kernels.XYXY:
	case kernels.XYWH:
		x2, y2 = x1+x2, y1+y2
	case kernels.CXCYWH:
		dx, dy := T(x2/2), T(y2/2)
		x1, y1, x2, y2 = x1-dx, y1-dy, x1+dx, y1+dy
	}
	return rectangle[T]{min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)}
}

func (r rectangle[T]) finite() bool {
	for _, v := range []T{r.left, r.top, r.right, r.bottom} {
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return false
		}
	}
	return true
}

func (r rectangle[T]) area() T { return T((r.right - r.left) * (r.bottom - r.top)) }

// iou is 0 or NaN, and so above no threshold, if an area is 0 or overflows.
func (r rectangle[T]) iou(o rectangle[T]) T {
	width := min(r.right, o.right) - max(r.left, o.left)
	height := min(r.bottom, o.bottom) - max(r.top, o.top)
	if width <= 0 || height <= 0 {
		return 0
	}
	inter := T(width * height)
	return inter / (r.area() + o.area() - inter)
}
