package train

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/plan"
)

// A read is a G.Read that a step fills.
type read struct {
	into *G.Value
	form op.Form
}

// addReads adds each G.Read that needs no other inputs than the loss does.
func (t *Trainer) addReads(g *G.ExprGraph, goal *plan.Goal) error {
	isOtherInput := func(n *G.Node) bool { return n.IsVar() && t.replica.Copies[n] == nil }
	for _, n := range g.AllNodes() {
		into := inspect.ReadTarget(n)
		if into == nil || slices.ContainsFunc(inspect.Below(n), isOtherInput) {
			continue
		}
		source, err := t.replica.Add(inspect.Inputs(n)[0])
		if err != nil {
			return err
		}
		f, err := plan.FormOf(source)
		if err != nil {
			return err
		}
		goal.Results, t.reads = append(goal.Results, source), append(t.reads, read{into, f})
	}
	return nil
}
