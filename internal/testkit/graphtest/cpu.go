package graphtest

import (
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
)

// RunOnCPU is [Run] on the CPU even under the cuda tag. It leaves the graph unfit
// for another machine.
func RunOnCPU(t testing.TB, nodes ...*G.Node) [][]float64 {
	t.Helper()
	values := make([]G.Value, len(nodes))
	for i, n := range nodes {
		G.Read(n, &values[i])
	}
	machine, err := gorgonia.NewLispMachine(nodes[0].Graph(), G.ExecuteFwdOnly())
	require.NoError(t, err)
	defer machine.Close()
	require.NoError(t, machine.RunAll())
	return flatten(t, nodes, values)
}
