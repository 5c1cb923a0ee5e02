package kernels

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels/internal/nms"
)

// NMS is greedy non-maximum suppression. It returns the indices of the boxes
// that it keeps, best score first, and lower index first among equal scores.
//
// boxes holds 4 numbers for each of the scores, in s.Format. classes is nil, or
// any label for each box. A box is dropped when a kept box of its class has
//
//	inter / (a + b - inter) > iou
//
// where a, b and inter are the areas of the two and of their intersection. Each
// step of that is rounded to T, as is iou, which is from 0 to 1. A box without
// area overlaps nothing. A box with a NaN score, or a corner that is not finite,
// is dropped.
//
// The result is that of comparing all pairs, on every processor. Memory is in
// proportion to the number of boxes, which is at most 2³⁰. NMS runs on the
// calling goroutine, and any number of calls may run at once.
func NMS[T Float](boxes, scores []T, classes []int, iou float64, s Suppression) ([]int, error) {
	return AppendNMS([]int{}, boxes, scores, classes, iou, s)
}

// AppendNMS is [NMS], but appends the indices to kept. If that has room for them,
// repeated calls allocate nothing.
func AppendNMS[T Float](kept []int, boxes, scores []T, classes []int, iou float64, s Suppression) ([]int, error) {
	if err := errors.Join(check.Boxes(boxes, scores, classes), check.IoU(iou), s.Validate()); err != nil {
		return nil, fmt.Errorf("NMS: %w", err)
	}
	p := nms.Problem[T]{
		Boxes: boxes, Scores: scores, Classes: classes,
		Format:      [...]nms.Format[T]{XYXY: {0, 0, 1}, XYWH: {0, 1, 1}, CXCYWH: {-0.5, 1, 0.5}}[s.Format],
		IoU:         T(iou),
		LowestScore: T(math.Inf(-1)),
		MaxOutput:   cmp.Or(s.MaxOutput, math.MaxInt),
		MaxPerClass: cmp.Or(s.MaxPerClass, math.MaxInt),
	}
	if s.MinScore != nil {
		limit := T(*s.MinScore)
		if math.IsInf(float64(limit), 1) {
			return kept, nil
		}
		p.LowestScore = nms.NextUp(limit)
	}
	return nms.Append(kept, p), nil
}
