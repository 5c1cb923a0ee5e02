package ops_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/ops"
)

// This trains w with the cuda tag and without it.
func ExampleFromHost() {
	g := G.NewGraph()
	w := input(g, "w", []float64{1, 2}, 2)
	loss := G.Must(G.Sum(G.Must(G.Square(G.Must(ops.FromHost(w))))))
	if _, err := G.Grad(loss, w); err != nil {
		panic(err)
	}
	machine, err := ops.NewTapeMachine(g, G.BindDualValues(w))
	if err != nil {
		panic(err)
	}
	defer machine.Close()
	if err := machine.RunAll(); err != nil {
		panic(err)
	}
	err = G.NewVanillaSolver(G.WithLearnRate(0.25)).Step(G.NodesToValueGrads(G.Nodes{w}))
	fmt.Println(w.Value().Data(), err)
	// Output: [0.5 1] <nil>
}

func ExampleReshape() {
	x := G.NewTensor(G.NewGraph(), G.Float32, 3, G.WithShape(2, 3, 4))
	fmt.Println(G.Must(ops.Reshape(x, 2, 12)).Shape())
	// Output: (2, 12)
}

func TestReshapeAndFromHostRefuseBadInput(t *testing.T) {
	x := graphtest.New(G.Float32, 1).Input("x", 0, 1, 2, 3)
	for _, shape := range [][]int{nil, {5}, {-2, -3}, {6, 0}} {
		_, err := ops.Reshape(x, shape...)
		assert.ErrorIs(t, err, ops.ErrShape, shape)
	}
	_, err := ops.Reshape(nil, 1)
	assert.ErrorContains(t, err, "Reshape: bad shape: x is nil")
	_, err = ops.FromHost(nil)
	assert.ErrorContains(t, err, "FromHost: bad shape: x is nil")
}
