//go:build !cuda

package op

import (
	"fmt"

	G "gorgonia.org/gorgonia"
)

// Start makes one of Gorgonia's machines, which needs care only under the cuda tag.
func Start(construct func() G.VM) (G.VM, error) { return construct(), nil }

// NewLispMachine returns a LispMachine that runs on the CPU.
func NewLispMachine(g *G.ExprGraph, opts ...G.VMOpt) (_ G.VM, err error) {
	defer Recover("NewLispMachine", &err)
	return G.NewLispMachine(g, opts...), nil
}

func checkRoom([]int64) error { return nil }

func freesNothing([]int64, fmt.Stringer) bool { return false }
