package check

import "fmt"

// boxNumbers is in the order of the constants of kernels.BoxFormat.
var boxNumbers = [...]int{4, 4, 4, 5, 6}

// BoxNumbers returns how many numbers a box has in a kernels.BoxFormat, or 0 if f is none.
func BoxNumbers[F ~int](f F) int {
	if f < 0 || int(f) >= len(boxNumbers) {
		return 0
	}
	return boxNumbers[f]
}

// BoxFormat checks that f is a kernels.BoxFormat.
func BoxFormat[F ~int](f F) error {
	if BoxNumbers(f) == 0 {
		return fmt.Errorf("%w: Format is %v, want XYXY, XYWH, CXCYWH, CXCYWHA or XYZXYZ", ErrOption, f)
	}
	return nil
}
