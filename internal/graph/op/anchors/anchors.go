// Package anchors holds the kernels of a detector head in the manner of YOLOv3: the decoding
// of its predictions, and its loss.
package anchors

import (
	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/anchors"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Decode takes each level's raw numbers, and gives the boxes (Batch, Rows, 4) or the scores (Batch, Rows, Classes).
type Decode struct {
	cpu.Layout
	Scores bool
}

// Run implements [op.Kernel].
func (k Decode) Run(c op.Args) error {
	op.ByType(c.Out[0], decode[float32], decode[float64])(k, c)
	return nil
}

func decode[T kernels.Float](k Decode, c op.Args) {
	cpu.Decode(k.Layout, k.Scores, op.Flat[T](c.Out[0]), levelsOf[T](k.Layout, c))
}

func levelsOf[T kernels.Float](l cpu.Layout, c op.Args) (levels [][]T) {
	for i := range l.Levels {
		levels = append(levels, op.Flat[T](c.In[i]))
	}
	return levels
}

// Derive implements [op.Kernel].
func (k Decode) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return t.Backward(i, decodeGrad{of: k, level: i}, d)
}

// decodeGrad takes each level's raw numbers and the result's gradient.
type decodeGrad struct {
	op.NoDerivative
	of    Decode
	level int
}

func (k decodeGrad) Run(c op.Args) error {
	op.ByType(c.Out[0], decodeSlopes[float32], decodeSlopes[float64])(k, c)
	return nil
}

func decodeSlopes[T kernels.Float](k decodeGrad, c op.Args) {
	cpu.DecodeGrad(k.of.Layout, k.of.Scores, k.level, op.Flat[T](c.Out[0]), op.Flat[T](c.In[k.level]), op.Flat[T](c.Last()))
}

// Loss takes each level's raw numbers, the true boxes and their classes, and gives a scalar.
type Loss struct{ cpu.Layout }

// Run implements [op.Kernel].
func (k Loss) Run(c op.Args) error {
	return op.ByType(c.Out[0], loss[float32], loss[float64])(k.Layout, c)
}

func loss[T kernels.Float](l cpu.Layout, c op.Args) (err error) {
	op.Flat[T](c.Out[0])[0], err = cpu.Loss(l, levelsOf[T](l, c), objectsOf[T](c.In[len(l.Levels):]))
	return err
}

func objectsOf[T kernels.Float](in []op.Tensor) cpu.Objects[T] {
	return cpu.Objects[T]{Boxes: op.Flat[T](in[0]), Classes: op.Flat[int](in[1])}
}

// Needs implements [op.Demander].
func (k Loss) Needs(in []op.Form) op.Needs {
	boxes := len(k.Levels)
	return op.Needs{Scratch: scratchBytes(k.Layout, in[boxes+1].Size()), Checked: []int{boxes, boxes + 1}, Check: func(in []op.Tensor) error {
		return op.ByType(in[0], checkObjects[float32], checkObjects[float64])(k.Layout, in)
	}}
}

func checkObjects[T kernels.Float](l cpu.Layout, in []op.Tensor) error {
	return objectsOf[T](in).Check(l)
}

// Derive implements [op.Kernel].
func (k Loss) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if i >= len(k.Levels) {
		return t.LacksDerivative(i)
	}
	return t.Backward(i, lossGrad{Layout: k.Layout, level: i}, d)
}

// lossGrad takes the loss's inputs and its gradient.
type lossGrad struct {
	op.NoDerivative
	cpu.Layout
	level int
}

func (k lossGrad) Needs(in []op.Form) op.Needs { return Loss{k.Layout}.Needs(in) }

func (k lossGrad) Run(c op.Args) error {
	return op.ByType(c.Out[0], lossSlopes[float32], lossSlopes[float64])(k, c)
}

func lossSlopes[T kernels.Float](k lossGrad, c op.Args) error {
	return cpu.LossGrad(k.Layout, k.level, op.Flat[T](c.Out[0]), op.Flat[T](c.In[k.level]), objectsOf[T](c.In[len(k.Levels):]), op.Flat[T](c.Last())[0])
}
