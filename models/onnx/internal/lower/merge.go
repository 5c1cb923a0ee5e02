package lower

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/rules"
)

// MergeNorms folds each pending batch norm into the weights of the convolution before it, where all are constant
// and nothing else reads the convolution's result.
func (w *Walk) MergeNorms() {
	readers, places := map[*file.Value]int{}, map[*file.Node]int{}
	for i, n := range w.pending {
		places[n] = i
		for _, v := range n.Reads {
			readers[v]++
		}
	}
	for _, v := range w.outputs {
		readers[v]++
	}
	for i, n := range w.pending {
		if n.Op != "BatchNormalization" || len(n.In) == 0 || n.In[0] == nil || readers[n.In[0]] > 1 {
			continue
		}
		conv := n.In[0].Maker
		if place, pending := places[conv]; pending && conv.Op == "Conv" {
			if weights := rules.NormedWeights(w.call(conv), w.call(n)); weights != nil {
				merged := *conv
				merged.In, merged.Out = []*file.Value{conv.In[0], w.constant(weights[0]), w.constant(weights[1])}, n.Out
				merged.Reads, w.pending[place], w.pending[i] = merged.In, &merged, nil
			}
		}
	}
	w.pending = slices.DeleteFunc(w.pending, func(n *file.Node) bool { return n == nil })
}

// constant adds a value that the file does not have.
func (w *Walk) constant(t op.Tensor) *file.Value {
	w.terms = append(w.terms, op.Literal(t))
	return &file.Value{ID: len(w.terms) - 1}
}
