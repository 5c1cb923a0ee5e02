package lower

import (
	"fmt"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/rules"
)

// small is the most elements that folding makes of fewer. Larger constants are left to the plan.
const small = 1 << 16

// mostTables is how far the literals that rules make, such as a Resize's taps, may overdraw the room for folding.
const mostTables = 1 << 29

// finish checks the terms that a rule has made for one output, names them after the node, and folds them
// if they are constant. An empty result becomes a literal, so nothing is ever run for it.
func (w *Walk) finish(c *rules.Call, result *op.Term) (*op.Term, error) {
	if err := rules.CheckShape(result.Shape); err != nil {
		return nil, err
	}
	if result.Size() == 0 {
		return op.Literal(result.Form.In(nil)), nil
	}
	made, given, tables := madeFor(result, c.In)
	if w.room -= tables; w.room < -mostTables {
		return nil, fmt.Errorf("%w: the nodes' tables of constants take more than %d bytes", kernels.ErrSize, mostTables)
	}
	read, folds := 0, len(made) > 0
	for _, t := range given {
		read, folds = read+t.Size(), folds && op.LiteralOf(t) != nil
	}
	name := c.Node.String()
	for _, t := range slices.Concat(given, made) {
		if t.Size() == 0 {
			return nil, fmt.Errorf("%w: it would compute %v from the empty %v", rules.ErrUnsupported, result.Shape, t.Shape)
		}
	}
	for _, t := range made {
		t.Name, folds = name, folds && sizeOf(t) <= float64(max(read, small))
	}
	if !folds || int64(result.Bytes()) > w.room {
		return result, nil
	}
	w.room -= int64(result.Bytes())
	values, err := op.Evaluate(result)
	if err != nil {
		return nil, err
	}
	return op.Literal(values[0]), nil
}

// madeFor lists the terms below a result down to a node's inputs and to literals, and then those.
// It also returns the bytes of the literals that the rule has made.
func madeFor(result *op.Term, inputs []*op.Term) (made, given []*op.Term, tables int64) {
	seen, isInput := map[*op.Term]bool{}, map[*op.Term]bool{}
	for _, t := range inputs {
		isInput[t] = true
	}
	for queue := []*op.Term{result}; len(queue) > 0; queue = queue[1:] {
		switch t := queue[0]; {
		case seen[t]:
		case isInput[t] || op.LiteralOf(t) != nil:
			if seen[t], given = true, append(given, t); !isInput[t] {
				tables += int64(t.Bytes())
			}
		default:
			seen[t], made, queue = true, append(made, t), append(queue, readBy(t)...)
		}
	}
	return made, given, tables
}

// readBy is Read, but asks no kernel about an empty input.
func readBy(t *op.Term) []*op.Term {
	if _, isNumber := t.Kernel.(op.Scalar); !isNumber && slices.ContainsFunc(t.In, func(in *op.Term) bool { return in.Size() == 0 }) {
		return t.In
	}
	return t.Read()
}

// sizeOf is Size without overflow.
func sizeOf(t *op.Term) float64 {
	size := 1.0
	for _, n := range t.Shape {
		size *= float64(n)
	}
	return size
}
