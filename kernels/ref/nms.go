package ref

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/iou"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A candidate is a box with one score and one class.
type candidate[T kernels.Float] struct {
	kernels.Detection[T]
	box *box[T]
}

// NMS is the definition of [kernels.NMS]: it takes the candidates best first
// and compares each with every box of its class that it has kept so far.
func NMS[T kernels.Float](boxes, scores []T, classes []int, iou float64, s kernels.Suppression) ([]int, error) {
	if err := errors.Join(check.Boxes(boxes, scores, classes, s.Format), check.IoU(iou), s.Validate()); err != nil {
		return nil, fmt.Errorf("NMS: %w", err)
	}
	indices, _ := unzip(nms(candidatesOf(boxes, scores, classes, s), T(iou), s))
	return indices, nil
}

// SoftNMS is the definition of [kernels.SoftNMS]: each time that it takes the best
// candidate, it goes through all the others.
func SoftNMS[T kernels.Float](boxes, scores []T, classes []int, d kernels.Decay, s kernels.Suppression) (indices []int, decayed []T, err error) {
	rising := check.SoftScores(scores, check.Of("scores", scores, []int{len(scores)}, nil), s.MinScore, false)
	if err := errors.Join(check.Boxes(boxes, scores, classes, s.Format), check.Decay(d.Sigma, d.IoU), s.Validate(), rising); err != nil {
		return nil, nil, fmt.Errorf("SoftNMS: %w", err)
	}
	indices, decayed = unzip(softNMS(candidatesOf(boxes, scores, classes, s), d, s))
	return indices, decayed, nil
}

// BatchNMS is the definition of [kernels.BatchNMS].
func BatchNMS[T kernels.Float](dst [][]kernels.Detection[T], in kernels.Candidates[T], iou float64, s kernels.Suppression) error {
	err := check.Named("BatchNMS", s.Validate(), check.IoU(iou), checkBatch(len(dst), in, s))
	for b := 0; b < len(dst) && err == nil; b++ {
		dst[b] = append(dst[b][:0], nms(candidatesOfImage(in, b, s), T(iou), s)...)
	}
	return err
}

// BatchSoftNMS is the definition of [kernels.BatchSoftNMS].
func BatchSoftNMS[T kernels.Float](dst [][]kernels.Detection[T], in kernels.Candidates[T], d kernels.Decay, s kernels.Suppression) error {
	err := check.Named("BatchSoftNMS", s.Validate(), check.Decay(d.Sigma, d.IoU), checkBatch(len(dst), in, s))
	if err == nil {
		onlyBest := s.BestClass && len(in.Scores.Shape) == len(in.Boxes.Shape)
		err = check.Named("BatchSoftNMS", check.SoftScores(in.Scores.Data, describe("Scores", in.Scores), s.MinScore, onlyBest))
	}
	for b := 0; b < len(dst) && err == nil; b++ {
		dst[b] = append(dst[b][:0], softNMS(candidatesOfImage(in, b, s), d, s)...)
	}
	return err
}

func checkBatch[T kernels.Float](images int, in kernels.Candidates[T], s kernels.Suppression) error {
	return check.Batch(images, describe("Boxes", in.Boxes), describe("Scores", in.Scores), describe("Classes", in.Classes), s.Format)
}

func candidatesOf[T kernels.Float](boxes, scores []T, classes []int, s kernels.Suppression) (all []candidate[T]) {
	for i, box := range boxesOf(boxes, s.Format) {
		c := candidate[T]{kernels.Detection[T]{Index: i, Score: scores[i]}, box}
		if classes != nil {
			c.Class = classes[i]
		}
		all = append(all, c)
	}
	return all
}

func candidatesOfImage[T kernels.Float](in kernels.Candidates[T], image int, s kernels.Suppression) (all []candidate[T]) {
	axis := len(in.Boxes.Shape) - 2
	for i := range in.Boxes.Shape[axis] {
		at := []int{image, i}[1-axis:]
		box, own := boxOf(rowOf(in.Boxes, at), s.Format), []candidate[T]{}
		for class, score := range rowOf(in.Scores, at) {
			if wanted(in.Classes) {
				class = rowOf(in.Classes, at)[0]
			}
			if !math.IsNaN(float64(score)) {
				own = append(own, candidate[T]{kernels.Detection[T]{Index: i, Class: class, Score: score}, box})
			}
		}
		if s.BestClass && len(own) > 0 {
			own = []candidate[T]{slices.MinFunc(own, bestFirst)}
		}
		all = append(all, own...)
	}
	return all
}

// rowOf returns the elements whose indices start with at, which lacks one axis at most.
func rowOf[E any](v kernels.View[E], at []int) (row []E) {
	a, offset, n, stride := describe("", v), 0, 1, 0
	for axis, i := range at {
		offset += i * a.Stride(axis)
	}
	if len(at) < len(v.Shape) {
		n, stride = v.Shape[len(at)], a.Stride(len(at))
	}
	for i := range n {
		row = append(row, v.Data[offset+i*stride])
	}
	return row
}

func unzip[T kernels.Float](kept []kernels.Detection[T]) (indices []int, scores []T) {
	indices, scores = []int{}, []T{}
	for _, d := range kept {
		indices, scores = append(indices, d.Index), append(scores, d.Score)
	}
	return indices, scores
}

func bestFirst[T kernels.Float](a, b candidate[T]) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Index, b.Index), cmp.Compare(a.Class, b.Class))
}

// passing removes the candidates that cannot be kept.
func passing[T kernels.Float](candidates []candidate[T], s kernels.Suppression) []candidate[T] {
	return slices.DeleteFunc(candidates, func(c candidate[T]) bool {
		return !c.box.finite || math.IsNaN(float64(c.Score)) || s.MinScore != nil && c.Score <= T(*s.MinScore)
	})
}

func nms[T kernels.Float](candidates []candidate[T], iou T, s kernels.Suppression) (kept []kernels.Detection[T]) {
	candidates = passing(candidates, s)
	slices.SortFunc(candidates, bestFirst)
	keptByClass := map[int][]*box[T]{}
	for _, c := range candidates {
		rivals := keptByClass[c.Class]
		if s.MaxOutput > 0 && len(kept) == s.MaxOutput {
			break
		}
		if s.MaxPerClass > 0 && len(rivals) == s.MaxPerClass {
			continue
		}
		if !slices.ContainsFunc(rivals, func(rival *box[T]) bool { return c.box.iou(rival) > iou }) {
			kept = append(kept, c.Detection)
			keptByClass[c.Class] = append(rivals, c.box)
		}
	}
	return kept
}

func softNMS[T kernels.Float](left []candidate[T], d kernels.Decay, s kernels.Suppression) (kept []kernels.Detection[T]) {
	keptByClass := map[int]int{}
	for left = passing(left, s); len(left) > 0 && (s.MaxOutput == 0 || len(kept) < s.MaxOutput); left = passing(left, s) {
		best := slices.MinFunc(left, bestFirst)
		kept = append(kept, best.Detection)
		keptByClass[best.Class]++
		isFull := keptByClass[best.Class] == s.MaxPerClass
		left = slices.DeleteFunc(left, func(c candidate[T]) bool { return c.Class == best.Class && (isFull || c.Index == best.Index) })
		for i, c := range left {
			if c.Class == best.Class {
				left[i].Score *= weight(best.box.iou(c.box), d)
			}
		}
	}
	return kept
}

func weight[T kernels.Float](overlap T, d kernels.Decay) T {
	switch {
	case d.Sigma > 0 && overlap > 0:
		return T(iou.Gaussian(float64(overlap), d.Sigma))
	case d.Sigma == 0 && overlap > T(d.IoU):
		return 1 - overlap
	}
	return 1
}
