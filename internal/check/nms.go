package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// MaxCandidates is the most candidates that one suppression takes, so that
// every back end can index them with 32 bits.
const MaxCandidates = 1 << 30

// IoU checks a suppression threshold.
func IoU(iou float64) error {
	if !(iou >= 0 && iou <= 1) {
		return fmt.Errorf("%w: iou is %v, want a number from 0 to 1", ErrOption, iou)
	}
	return nil
}

// Candidates checks that a suppression of n boxes, each a candidate in the
// given number of classes, is within [MaxCandidates].
func Candidates(n, classes int) error {
	if n > MaxCandidates/max(classes, 1) {
		return fmt.Errorf("%w: scores has %d×%d candidates, want at most %d", ErrSize, n, classes, MaxCandidates)
	}
	return nil
}

// Decay checks the fields of a kernels.Decay.
func Decay(sigma, iou float64) error {
	switch {
	case !(sigma >= 0) || math.IsInf(sigma, 1):
		return fmt.Errorf("%w: Sigma is %v, want a positive number, or 0 for linear decay", ErrOption, sigma)
	case IoU(iou) != nil:
		return fmt.Errorf("%w: Decay.IoU is %v, want a number from 0 to 1", ErrOption, iou)
	}
	return nil
}

// SoftScores refuses a negative score that soft NMS would take, since decay would raise it.
// scores describes data, and is readable. With onlyBest, its last axis has the classes, and only
// the greatest of them counts. -Inf cannot rise, and so may still mark a box as unwanted.
func SoftScores[T float32 | float64](data []T, scores Array, minScore *float64, onlyBest bool) error {
	lowest := T(*cmp.Or(minScore, new(math.Inf(-1))))
	if lowest >= 0 {
		return nil
	}
	lengths, strides := [3]int{1, 1, 1}, [3]int{}
	for axis, n := range scores.Shape {
		at := axis + 3 - len(scores.Shape)
		lengths[at], strides[at] = n, scores.Stride(axis)
	}
	for row := 0; lengths[2] > 0 && row < lengths[0]*lengths[1]; row++ {
		start, rising, outranked := row/lengths[1]*strides[0]+row%lengths[1]*strides[1], T(0), false
		for i := range lengths[2] {
			if score := data[start+i*strides[2]]; score >= 0 {
				outranked = onlyBest
			} else if score > lowest {
				rising = score
			}
		}
		if rising < 0 && !outranked {
			return fmt.Errorf("%w: %s has %v, which decay would raise: want probabilities, such as the sigmoid of logits, "+
				"or a MinScore of 0 or more to leave negative scores out", ErrOption, scores.Name, rising)
		}
	}
	return nil
}

// Boxes checks the slices of a suppression against each other. It leaves a bad format to [BoxFormat].
func Boxes[T any, F ~int](boxes, scores []T, classes []int, f F) error {
	n, each := len(scores), BoxNumbers(f)
	switch {
	case each > 0 && (len(boxes)%each != 0 || len(boxes)/each != n):
		return fmt.Errorf("%w: boxes has %d numbers, want %d for each of %d scores", ErrShape, len(boxes), each, n)
	case classes != nil && len(classes) != n:
		return fmt.Errorf("%w: classes has %d labels, want nil or one for each of %d scores", ErrShape, len(classes), n)
	}
	return Candidates(n, 1)
}

// Batch checks the views of a suppression of so many images, whose batch axis may be left out.
func Batch[F ~int](images int, boxes, scores, classes Array, f F) error {
	if err := BoxFormat(f); err != nil {
		return err
	}
	last := len(boxes.Shape) - 1
	if last < 1 || last > 2 || boxes.Shape[last] != BoxNumbers(f) {
		return boxes.wrongShape("(B,N,%d) or (N,%[1]d) for %v", BoxNumbers(f), f)
	}
	each, batch, columns := boxes.Shape[:last], 1, 1
	if last == 2 {
		batch = each[0]
	}
	if len(scores.Shape) == last+1 {
		columns = scores.Shape[last]
	}
	switch {
	case len(scores.Shape) < last || len(scores.Shape) > last+1 || !slices.Equal(scores.Shape[:last], each):
		return scores.wrongShape("%v for %s %v, perhaps with an axis of classes", each, boxes.Name, boxes.Shape)
	case images != batch:
		return fmt.Errorf("%w: dst has length %d, want a list for each of %d images", ErrShape, images, batch)
	case classes.Absent():
		return cmp.Or(boxes.Readable(), scores.Readable(), Candidates(each[last-1], columns))
	case len(scores.Shape) != last:
		return scores.wrongShape("%v when each box has one class", each)
	case !slices.Equal(classes.Shape, each):
		return classes.wrongShape("%v like %s", each, scores.Name)
	}
	return cmp.Or(boxes.Readable(), scores.Readable(), classes.Readable(), Candidates(each[last-1], 1))
}

// Packed checks a detector's output of the shape (B, box + classes, N).
func Packed[F ~int](output Array, f F) error {
	if err := cmp.Or(BoxFormat(f), output.Readable()); err != nil {
		return err
	}
	if len(output.Shape) != 3 || output.Shape[1] <= BoxNumbers(f) {
		return output.wrongShape("(B,%d+C,N) for %v, with at least one class", BoxNumbers(f), f)
	}
	return nil
}

// Transposed returns n rows of each matrix of a readable batch, from first on, as columns.
// They start so many elements into a's memory.
func (a Array) Transposed(first, n int) (part Array, offset int) {
	part, offset = a, min(first*a.Stride(1), a.Len)
	part.Base, part.Len = a.Base+uintptr(offset*a.Size), a.Len-offset
	part.Shape, part.Strides = []int{a.Shape[0], a.Shape[2], n}, []int{a.Stride(0), a.Stride(2), a.Stride(1)}
	return part, offset
}
