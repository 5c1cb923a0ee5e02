package ops

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// NewTapeMachine is G.NewTapeMachine, with an error where that panics.
//
// Under the build tag cuda, always use it in that function's place. Gorgonia makes and
// closes its machine without keeping to one OS thread, which a CUDA context needs, and
// opens cuBLAS in the wrong context. This machine does neither. It may be made, run and
// closed on different goroutines, and leaves the caller's current context as it was.
func NewTapeMachine(g *G.ExprGraph, opts ...G.VMOpt) (G.VM, error) {
	return op.NewTapeMachine(g, opts...)
}
