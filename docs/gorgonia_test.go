package docs_test

import (
	"fmt"
	"log"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/ops/machine"
)

func Example_machine() {
	g := G.NewGraph()
	w := G.NodeFromAny(g, tensor.New(tensor.WithBacking([]float64{1, 2})), G.WithName("w"))
	cost := G.Must(G.Sum(G.Must(G.Square(w))))
	if _, err := G.Grad(cost, w); err != nil {
		log.Fatal(err)
	}

	m, err := machine.New(g, nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := m.RunAll(); err != nil {
		log.Fatal(err)
	}
	gradient, _ := w.Grad()
	fmt.Println(cost.Value(), gradient.Data(), m.Close())
	// Output: 5 [2 4] <nil>
}
