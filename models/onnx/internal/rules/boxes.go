package rules

import (
	"cmp"
	"math"
	"slices"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/boxes"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// suppress is the operator NonMaxSuppression, whose rows are (item, class, box), class by class.
func suppress(c *Call) term {
	corners, scores := c.In[0].Shape, c.In[1].Shape
	want(len(scores) == 3 && slices.Equal(corners, []int{scores[0], scores[2], 4}), "the boxes are %v and the scores %v, want (B,N,4) and (B,C,N)", corners, scores)
	s := kernels.Suppression{MaxPerClass: int(min(max(c.number(2, 0), 0), math.MaxInt32))}
	if s.MaxPerClass == 0 || count(scores) == 0 {
		return indices(nil, 0, 3)
	}
	if c.flag("center_point_box") {
		s.Format = kernels.CXCYWH
	}
	if c.in(4) != nil {
		s.MinScore = new(c.number(4, 0))
	}
	x, y := must(c.Value(0)), must(c.Value(1))
	rows := op.ByType(x, keptRows[float32], keptRows[float64])(x, y, c.number(3, 0), s)
	return indices(rows, len(rows)/3, 3)
}

func keptRows[T kernels.Float](corners, scores op.Tensor, iou float64, s kernels.Suppression) (rows []int) {
	items, classes, n := scores.Shape[0], scores.Shape[1], scores.Shape[2]
	byBox := kernels.View[T]{Data: op.Flat[T](scores), Shape: []int{items, n, classes}, Strides: []int{classes * n, 1, n}}
	kept := make([][]kernels.Detection[T], items)
	for item, found := range must(kept, kernels.BatchNMS(kept, kernels.Candidates[T]{Boxes: op.View[T](corners), Scores: byBox}, iou, s)) {
		slices.SortStableFunc(found, func(a, b kernels.Detection[T]) int { return cmp.Compare(a.Class, b.Class) })
		for _, d := range found {
			rows = append(rows, item, d.Class, d.Index)
		}
	}
	return rows
}

func roiAlign(c *Call) term {
	x, regions, items := c.In[0], c.In[1], c.In[2]
	want(len(x.Shape) == 4 && len(items.Shape) == 1 && slices.Equal(regions.Shape, []int{items.Size(), 4}),
		"the inputs are %v, %v and %v, want (N,C,H,W), (K,4) and (K)", x.Shape, regions.Shape, items.Shape)
	mode := "half_pixel"
	if c.Model.Opset < 16 {
		mode = "output_half_pixel"
	}
	p := kernels.Pooling{Scale: c.float("spatial_scale", 1), Samples: c.int("sampling_ratio", 0), Unaligned: c.text("coordinate_transformation_mode", mode) != "half_pixel"}
	const mostSamples = 1 << 10
	if !(p.Scale > 0) || p.Samples > mostSamples {
		fail(op.ErrOption, "spatial_scale is %v and sampling_ratio %d, want above 0 and at most %d", p.Scale, p.Samples, mostSamples)
	}
	shape := checked([]int{items.Size(), x.Shape[1], c.int("output_height", 1), c.int("output_width", 1)})
	return op.Call("RoIAlign", boxes.RoIAlign{Options: must(p, p.Validate())}, formOf(x, shape), x, regions, array.Convert(items, tensor.Int64))
}
