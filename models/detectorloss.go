package models

import (
	"errors"
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
)

const (
	// likeAnchor is the most that an object's side and an anchor's may differ, as a ratio.
	likeAnchor = 2.5
	// nearObject is the IoU above which a box has found an object that is not its own.
	nearObject = 0.5
	// sizeWeight weighs the squared errors of tw and th against the cross-entropies.
	sizeWeight = 4
)

// Loss adds the scalar loss of the head against the true objects. boxes is (B,M,4),
// as x1, y1, x2, y2 in pixels, and classes is (B,M) of tensor.Int. A class of -1
// marks an unused row, and a box without area is skipped.
//
// An object is assigned, in the cell that holds its centre, to the anchor most like
// it and to every other whose sides are within 2.5 times its own. Of two objects
// that want one anchor, the more like it wins. An assigned anchor adds the
// cross-entropies of its tx, ty, objectness and classes, and 4 times the squared
// errors of tw and th. Another whose box has an IoU above 0.5 with an object adds
// only that of its classes, and all the rest that of their objectness against 0.
// The sum is divided by the number of assigned anchors, if there are any.
func (d *Detector) Loss(boxes, classes *G.Node) (*G.Node, error) {
	if err := d.checkObjects(boxes, classes); err != nil {
		return nil, fmt.Errorf("Loss: %w", err)
	}
	inputs := slices.Concat(d.Raw, G.Nodes{boxes, classes})
	return op.Apply("DetectorLoss", detectorLoss{d.layout}, op.Form{Dtype: boxes.Dtype()}, inputs...)
}

func (d *Detector) checkObjects(boxes, classes *G.Node) error {
	b, errBoxes := op.FloatFormOf("boxes", boxes)
	c, errClasses := op.FormOf("classes", classes)
	switch err := errors.Join(errBoxes, errClasses); {
	case err != nil:
		return err
	case len(d.Raw) == 0 || len(d.Raw) != len(d.layout.grids):
		return fmt.Errorf("%w: want a Detector as NewDetector or DecodeDetector gives it", ops.ErrOption)
	case len(b.Shape) != 3 || b.Shape[0] != d.layout.batch || b.Shape[2] != 4:
		return fmt.Errorf("%w: boxes is %v, want (%d,M,4)", ops.ErrShape, b.Shape, d.layout.batch)
	case !slices.Equal(c.Shape, b.Shape[:2]):
		return fmt.Errorf("%w: classes is %v, want %v for boxes %v", ops.ErrShape, c.Shape, b.Shape[:2], b.Shape)
	case b.Dtype != d.Raw[0].Dtype():
		return fmt.Errorf("%w: boxes is %v, want %v as the head is", ops.ErrType, b.Dtype, d.Raw[0].Dtype())
	case c.Dtype != G.Int:
		return fmt.Errorf("%w: classes is %v, want int", ops.ErrType, c.Dtype)
	}
	return nil
}

// detectorLoss takes each level's raw numbers, the true boxes and their classes.
type detectorLoss struct{ layout }

func (k detectorLoss) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, sumLoss[float32], sumLoss[float64])(k.layout, out, in)
}

func sumLoss[T kernels.Float](l layout, out op.Tensor, in []op.Tensor) error {
	t, err := assign[T](l, in)
	if err != nil {
		return err
	}
	var sum float64
	for level := range l.grids {
		for p := range predictions[T](l, level, in[level]) {
			lossTerms(p, t, func(_ int, loss, _ float64) { sum += loss })
		}
	}
	op.Flat[T](out)[0] = T(sum * t.weight())
	return nil
}

func (k detectorLoss) Backward(i int) op.Kernel {
	if i >= len(k.grids) {
		return nil
	}
	return detectorLossGrad{k.layout, i}
}

// detectorLossGrad takes the loss's inputs and its gradient.
type detectorLossGrad struct {
	layout
	level int
}

func (k detectorLossGrad) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, lossSlopes[float32], lossSlopes[float64])(k, out, in)
}

func lossSlopes[T kernels.Float](k detectorLossGrad, out op.Tensor, in []op.Tensor) error {
	t, err := assign[T](k.layout, in)
	if err != nil {
		return err
	}
	dRaw, scale := op.Flat[T](out), float64(op.Flat[T](in[len(in)-1])[0])*t.weight()
	clear(dRaw)
	for p := range predictions[T](k.layout, k.level, in[k.level]) {
		lossTerms(p, t, func(field int, _, slope float64) { dRaw[p.place(field)] = T(scale * slope) })
	}
	return nil
}

// lossTerms reports the loss of each field of p that has one, and its derivative.
func lossTerms[T kernels.Float](p *prediction[T], t *targets, term func(field int, loss, slope float64)) {
	crossEntropy := func(field int, want float64) {
		// Far below 0 the sigmoid is subnormal, which would slow the layers below.
		x, slope := p.field(field), -want
		if !(x < -40) {
			slope += p.sigmoid(field)
		}
		term(field, max(x, 0)-x*want+math.Log1p(math.Exp(-math.Abs(x))), slope)
	}
	o, assigned := t.assigned[[2]int{p.picture, p.row}]
	if assigned {
		crossEntropy(objectField, 1)
		for axis := range 2 {
			crossEntropy(shiftField+axis, min(max(o.centre[axis]/p.stride-p.cell[axis], 0), 1))
			miss := p.field(sizeField+axis) - math.Log(o.size[axis]/p.anchor[axis])
			term(sizeField+axis, sizeWeight*miss*miss, 2*sizeWeight*miss)
		}
	} else if o = t.near(p.picture, p.box()); o == nil {
		crossEntropy(objectField, 0)
		return
	}
	for class := range t.classes {
		want := 0.0
		if class == o.class {
			want = 1
		}
		crossEntropy(firstClassField+class, want)
	}
}
