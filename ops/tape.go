package ops

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/vm"
)

// NewTapeMachine takes the place of G.NewTapeMachine, with its options and its conventions: it trains
// unless given G.EvalMode, follows a later SetTraining of an op, gives each node its value, and under
// G.BindDualValues adds gradients up. But it runs as package machine's does, so it is right or refuses.
//
// Under the build tag cuda it runs on the first GPU. Only the results that package machine lists
// then get values, unless an option asks to trace, watch or log the others.
func NewTapeMachine(g *G.ExprGraph, opts ...G.VMOpt) (G.VM, error) {
	device, release, err := tapeDevice()
	var tape *vm.Tape
	if err == nil {
		tape, err = vm.NewTape(g, device, release, opts)
	}
	if err != nil {
		return nil, check.Named("NewTapeMachine", err)
	}
	return tape, nil
}
