package check

import "fmt"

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

// Boxes checks the slices of a suppression against each other.
func Boxes[T any](boxes, scores []T, classes []int) error {
	n := len(scores)
	switch {
	case len(boxes)%4 != 0 || len(boxes)/4 != n:
		return fmt.Errorf("%w: boxes has %d numbers, want 4 for each of %d scores", ErrShape, len(boxes), n)
	case classes != nil && len(classes) != n:
		return fmt.Errorf("%w: classes has %d labels, want nil or one for each of %d scores", ErrShape, len(classes), n)
	}
	return Candidates(n, 1)
}
