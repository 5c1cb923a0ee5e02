package models

import (
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/anchors"
	"github.com/gorgonia-spatial/spatial/ops"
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
	return gorgonia.Apply("DetectorLoss", anchors.Loss{Layout: d.layout}, op.Form{Dtype: boxes.Dtype()}, inputs...)
}

func (d *Detector) checkObjects(boxes, classes *G.Node) error {
	b, errBoxes := op.FloatFormOf("boxes", boxes)
	c, errClasses := op.FormOf("classes", classes)
	switch err := errors.Join(errBoxes, errClasses); {
	case err != nil:
		return err
	case len(d.Raw) == 0 || len(d.Raw) != len(d.layout.Levels):
		return fmt.Errorf("%w: want a Detector as NewDetector or DecodeDetector gives it", ops.ErrOption)
	case len(b.Shape) != 3 || b.Shape[0] != d.layout.Batch || b.Shape[2] != 4:
		return fmt.Errorf("%w: boxes is %v, want (%d,M,4)", ops.ErrShape, b.Shape, d.layout.Batch)
	case !slices.Equal(c.Shape, b.Shape[:2]):
		return fmt.Errorf("%w: classes is %v, want %v for boxes %v", ops.ErrShape, c.Shape, b.Shape[:2], b.Shape)
	case b.Dtype != d.Raw[0].Dtype():
		return fmt.Errorf("%w: boxes is %v, want %v as the head is", ops.ErrType, b.Dtype, d.Raw[0].Dtype())
	case c.Dtype != G.Int:
		return fmt.Errorf("%w: classes is %v, want int", ops.ErrType, c.Dtype)
	}
	return nil
}
