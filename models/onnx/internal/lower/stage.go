package lower

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
)

// Frontier returns what to compute next: the outputs if no node is left, and
// otherwise the values that have been lowered, are still needed, and are not known.
func (w *Walk) Frontier() (frontier []*file.Value) {
	if len(w.pending) == 0 {
		return w.outputs
	}
	for _, v := range w.needed() {
		if _, known := w.known[w.terms[v.ID]]; !known && op.LiteralOf(w.terms[v.ID]) == nil {
			frontier = append(frontier, v)
		}
	}
	return frontier
}

// needed lists, once each, the values that have terms and that the rest of the walk reads.
func (w *Walk) needed() (values []*file.Value) {
	seen := make([]bool, len(w.terms))
	add := func(list []*file.Value) {
		for _, v := range list {
			if !seen[v.ID] && w.terms[v.ID] != nil {
				seen[v.ID], values = true, append(values, v)
			}
		}
	}
	add(w.outputs)
	for _, n := range w.pending {
		add(n.Reads)
	}
	return values
}

// Settle gives the frontier its elements. What follows from small ones is folded, which costs less than planning it.
func (w *Walk) Settle(frontier []*file.Value, elements []op.Tensor) {
	const fewElements = 1 << 12
	for i, v := range frontier {
		if w.terms[v.ID] = op.Literal(elements[i]); elements[i].Size() > fewElements {
			w.terms[v.ID] = op.Fixed(v.Name, elements[i])
			w.Know(w.terms[v.ID], elements[i])
		}
	}
}

// Forget lets go of the values that the rest of the walk does not read.
func (w *Walk) Forget() {
	terms, known := make([]*op.Term, len(w.terms)), map[*op.Term]op.Tensor{}
	for _, v := range w.model.Values {
		if v.Data != nil { // which a branch may yet read
			terms[v.ID] = w.terms[v.ID]
		}
	}
	for _, v := range w.needed() {
		t := w.terms[v.ID]
		if elements, ok := w.known[t]; ok {
			known[t] = elements
		}
		terms[v.ID] = t
	}
	w.terms, w.known = terms, known
}

// CheckMemory refuses results for which more than so many bytes would be held at once. It goes by the terms as
// they are, before a plan takes any memory. It counts what earlier stages have left, but no inputs or literals.
func (w *Walk) CheckMemory(results []*op.Term, limit int64) error {
	order, lastReader, varies := op.Below(results...), map[*op.Term]*op.Term{}, map[*op.Term]bool{}
	for _, t := range order {
		varies[t] = t.Input != nil
		for _, in := range t.Read() {
			lastReader[in], varies[t] = t, varies[t] || varies[in]
		}
	}
	for _, t := range results {
		delete(lastReader, t)
	}
	bytes := func(t *op.Term) float64 {
		if t.Input != nil || op.LiteralOf(t) != nil {
			return 0
		}
		return sizeOf(t) * float64(t.Dtype.Size())
	}
	held := 0.0
	for _, elements := range w.known {
		held += float64(elements.Bytes())
	}
	for _, t := range order {
		if held += bytes(t); held > float64(limit) {
			return fmt.Errorf("%s: %w: with its result %v the run would hold %.0f bytes, want at most %d", t.Name, kernels.ErrSize, t.Form, held, limit)
		}
		for _, in := range t.Read() {
			if lastReader[in] == t && varies[in] { // a plan may keep a constant for good
				held -= bytes(in)
				delete(lastReader, in)
			}
		}
	}
	return nil
}
