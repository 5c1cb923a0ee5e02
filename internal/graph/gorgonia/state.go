package gorgonia

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A State is numbers that are not weights, but that the next run depends on.
type State interface {
	Get() []float64
	// Set takes nil from a file that has none.
	Set(values []float64)
}

// WithStatistics adds to weights the running statistics of their norms, as inputs under PyTorch's
// names, so that they are saved and loaded alike. inFile is nil for saving.
//
// For loading, inFile says which of them the file has. Once the nodes are bound, loaded gives them to the norms.
func WithStatistics(weights G.Nodes, inFile func(name string) bool) (all G.Nodes, loaded func()) {
	all, norms := slices.Concat(weights, ownStatistics(weights)), normsOf(weights)
	var commits []func()
	for _, w := range weights {
		if siblings := norms[w]; siblings != nil {
			delete(norms, w)
			nodes, commit := statisticsOf(w, siblings, inFile)
			all, commits = append(all, nodes...), append(commits, commit)
		}
	}
	return all, func() {
		for _, commit := range commits {
			commit()
		}
	}
}

// CheckComplete refuses a list from [WithStatistics] that leaves out statistics which its model needs:
// those of a norm that lies between listed weights, or beside them if they can travel with no weight at all.
func CheckComplete(all G.Nodes) error {
	for _, n := range nodesBeside(all) {
		wayOut, orphan := unsaved(n, all)
		if wayOut == "" {
			continue
		}
		before, after := slices.ContainsFunc(Below(n), all.Contains), isUsedAfter(all, n)
		if before && after || orphan && (before || after) {
			return fmt.Errorf("%w: the running statistics of the batch norm on %v would be lost: %s", op.ErrOption, n.Shape(), wayOut)
		}
	}
	return nil
}

// unsaved says what to do if n is a norm that learns statistics which a list lacks. An orphan has no weight for them.
func unsaved(n *G.Node, all G.Nodes) (wayOut string, orphan bool) {
	if k, ok := KernelOf(n).(BatchNorm); ok && !k.Frozen && !all.Contains(Inputs(n)[1]) {
		if len(Inputs(n)) > 3 {
			return "list its Weight too, or make it Frozen", false
		}
		inputs := slices.DeleteFunc(Below(Inputs(n)[0]), func(n *G.Node) bool { return !n.IsVar() })
		return "list its Mean and Variance too, or make it Frozen", len(inputs) <= 1 // which is the data
	}
	if _, ok := n.Op().(*G.BatchNormOp); !ok || !(batchNorm{n}).hasTrained() {
		return "", false
	}
	switch w := (batchNorm{n}).weight(); {
	case w == nil:
		return "give it a named input for its scale, and list that too", true
	case !all.Contains(w):
		return fmt.Sprintf("list %q too, even if it is not trained", w.Name()), false
	}
	return "", false
}

// isUsedAfter reports whether one of the weights is first used on a result of n. Later uses may be
// a gradient's, which depend on everything.
func isUsedAfter(weights G.Nodes, n *G.Node) bool {
	above := map[*G.Node]bool{}
	for left := slices.Clone(Users(n)); len(left) > 0; left = left[1:] {
		if !above[left[0]] {
			above[left[0]], left = true, append(left, Users(left[0])...)
		}
	}
	return slices.ContainsFunc(weights, func(w *G.Node) bool {
		for len(Inputs(w)) < 2 && len(Users(w)) > 0 {
			w = slices.MinFunc(Users(w), func(a, b *G.Node) int { return cmp.Compare(a.ID(), b.ID()) })
		}
		return above[w]
	})
}

// normsOf lists, for each weight in the graphs of some, the norms that it belongs to.
func normsOf(weights G.Nodes) map[*G.Node][]batchNorm {
	norms := map[*G.Node][]batchNorm{}
	for _, n := range nodesBeside(weights) {
		if _, ok := n.Op().(*G.BatchNormOp); ok {
			if weight := (batchNorm{n}).weight(); weight != nil {
				norms[weight] = append(norms[weight], batchNorm{n})
			}
		}
	}
	return norms
}

// nodesBeside lists all nodes in the graphs of some.
func nodesBeside(some G.Nodes) (all G.Nodes) {
	seen := map[*G.ExprGraph]bool{nil: true}
	for _, n := range some {
		if n != nil && !seen[n.Graph()] {
			seen[n.Graph()], all = true, append(all, n.Graph().AllNodes()...)
		}
	}
	return all
}

// statisticsOf returns a mean and a variance for the norms that share a weight. If several of
// them have trained, each has its own, and all but the first have a number in their names.
func statisticsOf(weight *G.Node, norms []batchNorm, inFile func(name string) bool) (nodes G.Nodes, loaded func()) {
	name := func(i int, what string) string {
		prefix := strings.TrimSuffix(weight.Name(), ".weight")
		if i > 0 {
			prefix += fmt.Sprint(".", i)
		}
		return prefix + ".running_" + what
	}
	trained := slices.DeleteFunc(slices.Clone(norms), func(b batchNorm) bool { return !b.hasTrained() })
	sources := norms
	switch {
	case inFile != nil && !inFile(name(0, "mean")):
		sources = nil
	case inFile != nil && !inFile(name(1, "mean")), inFile == nil && len(trained) < 2:
		sources = append(trained, norms...)[:1]
	}
	g := G.NewGraph()
	for i, b := range sources {
		values := b.Get()
		for j, what := range []string{"mean", "var"} {
			value, t := op.Form{Dtype: b.node.Dtype(), Shape: []int{len(values) / 2}}.Reuse(nil)
			t.SetFloats(values[j*t.Size():])
			nodes = append(nodes, G.NodeFromAny(g, value, G.WithName(name(i, what))))
		}
	}
	return nodes, func() {
		for i, b := range norms {
			var values []float64
			for _, n := range nodes[min(2*i, max(0, len(nodes)-2)):][:min(2, len(nodes))] {
				t, _ := ValueOf(n) // it has just been bound
				values = append(values, t.Floats()...)
			}
			b.update(func(s *normState) {
				switch len(sources) {
				case 0:
					s.lost = true
				case 1:
					s.own, s.borrowed, s.lost = nil, values, false
				default:
					s.own, s.lost = values, false
				}
			})
		}
	}
}
