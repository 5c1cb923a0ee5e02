package op

import (
	"errors"
	"fmt"

	G "gorgonia.org/gorgonia"
)

// NewTapeMachine is ops.NewTapeMachine.
func NewTapeMachine(g *G.ExprGraph, opts ...G.VMOpt) (_ G.VM, err error) {
	const name = "NewTapeMachine"
	if g == nil {
		return nil, fmt.Errorf("%s: g is nil, want a graph", name)
	}
	defer Recover(name, &err)
	program, registers, err := G.Compile(g)
	if err == nil {
		err = checkRoom(program.GPUMemReq())
	}
	if err == nil && freesNothing(program.GPUMemReq(), program) {
		err = errors.New("under the cuda tag, Gorgonia cannot G.Read a graph that has no op on the device; use machine.New, or read ops.Reshape of the node")
	}
	var machine G.VM
	if err == nil {
		opts = append([]G.VMOpt{G.WithPrecompiled(program, registers)}, opts...)
		machine, err = Start(func() G.VM { return G.NewTapeMachine(g, opts...) })
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return machine, nil
}
