package kernels

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/nms"
)

// NMS is greedy non-maximum suppression. It returns the indices of the boxes
// that it keeps, best score first, and lower index first among equal scores.
//
// boxes holds a box for each of the scores, in s.Format. classes is nil, or
// any label for each box. A box is dropped when a kept box of its class has
//
//	inter / (a + b - inter) > iou
//
// where a, b and inter are the areas of the two and of their intersection. Each
// step of that is rounded to T, as is iou, which is from 0 to 1. A box without
// area overlaps nothing. A box with a NaN score, or a corner that is not finite,
// is dropped. For rotated boxes and volumes the quotient is that of [IoU].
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
	if err := errors.Join(check.Boxes(boxes, scores, classes, s.Format), check.IoU(iou), s.Validate()); err != nil {
		return nil, fmt.Errorf("NMS: %w", err)
	}
	return nms.Append(kept, problemOf(boxes, scores, classes, iou, s)), nil
}

// SoftNMS lowers the scores of overlapping boxes, where [NMS] drops them. Again and
// again it takes the best box left, and multiplies the other scores of its class as d
// says. It returns the boxes in the order taken, with the scores that they then had.
//
// The arguments and the rules are those of NMS. A box is dropped as soon as its score
// is not above s.MinScore, so without that and the other limits all are returned.
// Decay would raise a negative score, so one is [ErrOption] unless it is -Inf or s.MinScore drops
// it. Each weight is rounded to T, and the results have the same bits on every processor.
//
// Time grows with the number of pairs that overlap, and memory with the number of boxes.
func SoftNMS[T Float](boxes, scores []T, classes []int, d Decay, s Suppression) (indices []int, decayed []T, err error) {
	rising := check.SoftScores(scores, check.Of("scores", scores, []int{len(scores)}, nil), s.MinScore, false)
	if err := errors.Join(check.Boxes(boxes, scores, classes, s.Format), check.Decay(d.Sigma, d.IoU), s.Validate(), rising); err != nil {
		return nil, nil, fmt.Errorf("SoftNMS: %w", err)
	}
	kept := nms.AppendSoft(nil, problemOf(boxes, scores, classes, d.IoU, s), d.Sigma)
	indices, decayed = make([]int, len(kept)), make([]T, len(kept))
	for i, box := range kept {
		indices[i], decayed[i] = int(box.Index), box.Score
	}
	return indices, decayed, nil
}

func problemOf[T Float](boxes, scores []T, classes []int, iou float64, s Suppression) nms.Problem[T] {
	p := nms.Problem[T]{
		Boxes: boxesOf(boxes, s.Format), Scores: scores, Classes: classes,
		IoU:         T(iou),
		LowestScore: T(math.Inf(-1)),
		MaxOutput:   cmp.Or(s.MaxOutput, math.MaxInt),
		MaxPerClass: cmp.Or(s.MaxPerClass, math.MaxInt),
	}
	if s.MinScore != nil {
		limit := T(*s.MinScore)
		p.LowestScore = nms.NextUp(limit)
		if math.IsInf(float64(limit), 1) {
			p.MaxOutput = 0 // no score is above it
		}
	}
	return p
}

func boxesOf[T Float](numbers []T, f BoxFormat) nms.Boxes[T] {
	b := [...]nms.Boxes[T]{
		XYXY: {Format: nms.Format[T]{0, 0, 1}}, XYWH: {Format: nms.Format[T]{0, 1, 1}}, CXCYWH: {Format: nms.Format[T]{-0.5, 1, 0.5}},
		CXCYWHA: {Shape: nms.Rotated}, XYZXYZ: {Shape: nms.Volume},
	}[f]
	b.Numbers = numbers
	return b
}
