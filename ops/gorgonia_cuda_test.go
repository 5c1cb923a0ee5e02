//go:build cuda && emulator

package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
)

// These are the faults of Gorgonia's CUDA machine that docs/gpu.md lists, but for
// three that end or hang the process. None uses an op of ours. If one fails, Gorgonia has
// mended the fault, and our way round it can go.
func TestGorgoniasCUDAMachineHasTheDocumentedFaults(t *testing.T) {
	run := func(t *testing.T, machine G.VM) error {
		t.Cleanup(func() { assert.NoError(t, machine.Close()) })
		return machine.RunAll()
	}
	for name, shows := range map[string]func(t *testing.T, g *G.ExprGraph, w *G.Node){
		"BindDualValues loses a gradient": func(t *testing.T, g *G.ExprGraph, w *G.Node) {
			_, err := G.Grad(G.Must(G.Sum(G.Must(G.Square(w)))), w)
			require.NoError(t, err)
			require.NoError(t, run(t, graphtest.Tape(t, g, G.BindDualValues(w))))
			gradient, err := w.Grad()
			require.NoError(t, err)
			assert.Equal(t, []float64{0, 0, 0, 0}, gradient.Data())
		},
		"a solver refuses a gradient": func(t *testing.T, g *G.ExprGraph, w *G.Node) {
			_, err := G.Grad(G.Must(G.Sum(G.Must(G.Square(w)))), w)
			require.NoError(t, err)
			require.NoError(t, run(t, graphtest.Tape(t, g)))
			assert.ErrorContains(t, G.NewVanillaSolver().Step(G.NodesToValueGrads(G.Nodes{w})), "has to be a tensor.Memory")
		},
		"an upload ignores strides": func(t *testing.T, _ *G.ExprGraph, w *G.Node) {
			require.NoError(t, w.Value().(*tensor.Dense).T())
			assert.Equal(t, []float64{-1, -2, -3, -4}, graphtest.Run(t, G.Must(G.Neg(w)))[0])
		},
		"Reshape changes its input": func(t *testing.T, g *G.ExprGraph, w *G.Node) {
			y := G.Must(G.Neg(w))
			G.Must(G.Add(y, G.Must(G.Mul(w, G.Must(G.Sum(G.Must(G.Reshape(y, tensor.Shape{4}))))))))
			assert.ErrorContains(t, run(t, graphtest.Tape(t, g)), "Shape mismatch")
		},
		"a LispMachine downloads nothing": func(t *testing.T, g *G.ExprGraph, w *G.Node) {
			sum := G.Must(G.Sum(G.Must(G.Square(w))))
			machine, err := op.Start(func() G.VM { return G.NewLispMachine(g, G.ExecuteFwdOnly()) })
			require.NoError(t, err)
			require.NoError(t, run(t, machine))
			assert.Zero(t, sum.Value().Data())
		},
		"the arena breaks when it merges": func(t *testing.T, g *G.ExprGraph, _ *G.Node) {
			G.Must(G.Neg(input(g, "room", make([]float64, 999), 999)))
			var machine G.External
			vm := graphtest.Tape(t, g, func(m G.VM) { machine = m.(G.External) })
			defer vm.Close()
			get := func(size int64) tensor.Memory {
				memory, err := machine.Get(0, size)
				require.NoError(t, err)
				return memory
			}
			for _, memory := range []tensor.Memory{get(32), get(32), get(32), get(32)}[:3] {
				machine.Put(0, memory, 32)
			}
			assert.Panics(t, func() { _, _ = get(128), get(128) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := G.NewGraph()
			shows(t, g, input(g, "w", []float64{1, 2, 3, 4}, 2, 2))
		})
	}
}
