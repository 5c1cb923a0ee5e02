package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/ops"
)

func TestTapeMachineRefusesWhatDoesNotCompile(t *testing.T) {
	_, err := ops.NewTapeMachine(nil)
	assert.ErrorContains(t, err, "g is nil")
	_, err = ops.NewTapeMachine(G.NewGraph())
	assert.ErrorContains(t, err, "g is nil or empty")
}
