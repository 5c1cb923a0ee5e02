//go:build !cuda

package gorgonia_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/grad"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// theirTape runs a TapeMachine's instructions on this goroutine, where their panics can be caught.
type theirTape struct {
	G.VM
	run, program reflect.Value
}

func newTheirTape(g *G.ExprGraph, _ bool) (_ G.VM, err error) {
	defer op.Recover("compiling", &err)
	m := G.NewTapeMachine(g)
	return theirTape{m, reflect.ValueOf(m.Run), reflect.ValueOf(m.Prog()).Elem().FieldByName("instructions")}, nil
}

func (m theirTape) RunAll() (err error) {
	defer op.Recover("running", &err)
	results := m.run.Call([]reflect.Value{reflect.NewAt(m.program.Type(), m.program.Addr().UnsafePointer()).Elem()})
	// That comes after the last instruction, from binding values that G.Read has no need of.
	if err, _ := results[0].Interface().(error); err != nil && !strings.Contains(err.Error(), "TapeMachine.Run") {
		return err
	}
	return nil
}

func TestOfIsRightOnGorgoniasMachineWhereItsOpIs(t *testing.T) {
	right := 0
	for _, r := range recordings(t) {
		for order := 0; order < 2 && !r.Evaluates; order++ {
			way := route{G.Float64, grad.Of, order, newTheirTape}
			nodes, want, err := way.nodes(r)
			require.NoError(t, err)
			difference, err := way.run(r, nodes, want)
			if order == 0 && (difference != "" || err != nil) {
				break
			}
			assert.Empty(t, difference)
			assert.NoError(t, err, r.String())
			right += order
		}
	}
	assert.Greater(t, right, 700)
}
