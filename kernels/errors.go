package kernels

import "github.com/gorgonia-spatial/spatial/internal/check"

// Every error wraps one of these, and names the argument, what it was and what
// was wanted. After an error the destinations are untouched.
var (
	// ErrShape marks a wrong rank or length, or strides that leave the slice.
	ErrShape = check.ErrShape
	// ErrOption marks an option or a number that is out of its range.
	ErrOption = check.ErrOption
	// ErrType marks an element type that an op does not take.
	ErrType = check.ErrType
	// ErrOverlap marks a destination that shares memory with an input or with itself.
	ErrOverlap = check.ErrOverlap
	// ErrSize marks a size past the limits, such as an axis longer than 2³¹-1.
	ErrSize = check.ErrSize
)
