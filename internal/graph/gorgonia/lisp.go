//go:build !cuda

package gorgonia

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// TheirMachinesRunOnTheHost says that G.NewTapeMachine can be used. Under the cuda tag it cannot.
const TheirMachinesRunOnTheHost = true

// NewLispMachine returns a LispMachine that runs on the CPU.
func NewLispMachine(g *G.ExprGraph, opts ...G.VMOpt) (_ G.VM, err error) {
	defer op.Recover("NewLispMachine", &err)
	return G.NewLispMachine(g, opts...), nil
}
