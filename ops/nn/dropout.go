package nn

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// Dropout zeroes each element of x with the chance p, in training, and divides the others by 1 - p.
// In evaluation it is x.
//
// Each call and each run drops other elements. Under a trainer's Seed they are the same on the CPU
// and on a GPU, for any number of threads.
func Dropout(x *G.Node, p float64) (*G.Node, error) {
	_, err := op.FloatFormOf("x", x)
	if err == nil && !(p >= 0 && p <= 1) {
		err = fmt.Errorf("%w: p is %v, want 0 to 1", op.ErrOption, p)
	}
	if err != nil {
		return nil, fmt.Errorf("Dropout: %w", err)
	}
	return gorgonia.Dropout(x, p)
}
