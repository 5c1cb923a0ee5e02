package plan

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// A view is what a step's kernel gets in place of one of its inputs: a window on it.
type view struct {
	input int
	form  op.Form
	array.Window
}

// readThroughMoves lets each step that is op.Skimmed on the CPU read the source of a chain of slices and
// transposes, and drops those that nothing else reads.
func (p *Plan) readThroughMoves(steps []*step) []*step {
	if p.workspace != nil {
		return steps
	}
	skipped := map[*step]bool{}
	for _, s := range steps {
		if s.needs.Reads != op.Skimmed {
			continue
		}
		for i, v := range s.in {
			window := array.Whole(v.Shape)
			for from, ok := windowOnSource(s.in[i], v.Shape, window); ok; from, ok = windowOnSource(s.in[i], v.Shape, window) {
				skipped[s.in[i].maker] = true
				window, s.in[i] = from, s.in[i].maker.in[0]
			}
			if s.in[i].buffer != v.buffer {
				s.views = append(s.views, view{i, v.Form, window})
			}
		}
	}
	read := map[*buffer]bool{}
	for _, v := range p.results {
		read[v.buffer] = true
	}
	for _, s := range slices.Backward(steps) {
		if skipped[s] = skipped[s] && !read[s.out[0].buffer]; !skipped[s] {
			for _, v := range s.in {
				read[v.buffer] = true
			}
		}
	}
	return slices.DeleteFunc(steps, func(s *step) bool { return skipped[s] })
}

// windowOnSource turns a window on v into one on what v is copied from, if there is such a window.
func windowOnSource(v value, shape []int, w array.Window) (from array.Window, ok bool) {
	if v.maker == nil {
		return from, false
	}
	moves, _ := v.maker.kernel.(array.Rearrange)
	return moves.Behind(v.Size(), shape, w)
}

// on returns the view of its input's memory.
func (v view) on(memory []byte) op.Tensor {
	return op.Tensor{Form: v.form, Strides: v.Strides, Raw: memory[v.Offset*int(v.form.Dtype.Size()):]}
}
