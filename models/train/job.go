package train

import (
	"cmp"
	"math/rand/v2"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/plan"
	"github.com/gorgonia-spatial/spatial/internal/graph/reverse"
	"github.com/gorgonia-spatial/spatial/internal/graph/vm"
)

// findStatements adds the graph's new G.Reads and G.Sets that a step can serve, and reports whether there were any.
func (t *Trainer) findStatements() bool {
	all, before := t.loss.Graph().AllNodes(), len(t.statements)
	for _, n := range all[min(t.nodes, len(all)):] {
		if kind := gorgonia.KindOf(n); kind == "readOp" || kind == "letOp" {
			isOtherInput := func(input *G.Node) bool {
				return input.IsVar() && !t.inputs[input] && (kind == "readOp" || input != gorgonia.Inputs(n)[0])
			}
			if !slices.ContainsFunc(gorgonia.Below(n), isOtherInput) {
				t.statements = append(t.statements, n)
			}
		}
	}
	t.nodes = len(all)
	return len(t.statements) > before
}

// describe returns what a step does. Its results are the verdict of [judge], and the values that are read.
func (t *Trainer) describe(l *gorgonia.Lowering) (job vm.Job, err error) {
	l.Key = func() uint64 { return rand.NewPCG(t.seed, uint64(t.steps)).Uint64() }
	loss, weights := l.Term(t.loss), make([]*op.Term, len(t.weights))
	for i, w := range t.weights {
		weights[i] = l.Term(w.node)
	}
	if err := op.Refused(loss); err != nil {
		return job, err
	}
	job.Effects, t.state, t.draws = op.EffectsBelow(loss), slices.Clone(l.State), l.Draws()

	gradients, groups := reverse.Gradients(loss, op.Number(1, loss), weights), make([]int, len(weights))
	for i, w := range t.weights {
		gradients[i], groups[i] = cmp.Or(gradients[i], op.Zeros(weights[i].Form, loss)), w.group
	}
	judged := slices.Clone(gradients)
	for _, e := range job.Effects {
		judged = append(judged, array.Convert(e.Value, loss.Dtype))
	}
	verdict, moments := op.Call("Verdict", judge{gradients: len(gradients)}, t.verdict.Form, append(judged, loss)...), op.Fixed("the moments", t.moments)
	moments.Input.Private = true
	job.Results = []*op.Term{verdict}
	job.Updates = []plan.Update{{
		Name: "AdamW", Kernel: adamW{groups: groups}, State: append(weights, moments), Reads: append(gradients, op.Fixed("the settings", t.settings), verdict),
	}}
	for _, n := range t.statements {
		if e, assigns := l.Assignment(n); assigns {
			job.Effects = append(job.Effects, e)
		} else {
			job.Results = append(job.Results, l.Term(gorgonia.Inputs(n)[0]))
		}
	}
	return job, nil
}
