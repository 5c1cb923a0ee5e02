package boxes

import (
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/reverse"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// decay gives soft NMS's scores their gradients. It takes the decayed scores, which it copies, and
// the scores, boxes and classes that were kept.
type decay struct {
	op.Copy
	rule   kernels.Decay
	format kernels.BoxFormat
}

// A score's weight is found by division, so a score of 0 gets no gradient.
func (k decay) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	switch score := t.In[1]; i {
	case 1:
		return array.Mul.Of(d, array.Div.Of(t, array.Add.Of(score, array.Equal.With(score, 0))))
	case 2:
		return reverse.Through(t.In[2:], 0, array.Mul.Of(d, t), k.logWeights)
	}
	return nil
}

// logWeights sums, for each box, the logarithms of its weights against the earlier boxes of its class.
func (k decay) logWeights(in []*op.Term) *op.Term {
	boxes, classes := in[0], in[1]
	batch, rows := classes.Shape[0], classes.Shape[1]
	pairs := []int{batch, rows, rows}
	compare := func(f array.Binary, x *op.Term) *op.Term {
		items := x.Size() / rows
		return f.Of(array.Spread(x.Shaped(items, 1, rows), pairs), array.Spread(x.Shaped(items, rows, 1), pairs))
	}
	counts := array.Mul.Of(compare(array.Less, op.Range(rows, boxes)), array.Convert(compare(array.Equal, classes), boxes.Dtype))
	iou := array.Mul.Of(counts, op.Call("IoU", IoU{k.format}, counts.Form, boxes, boxes))
	if k.rule.Sigma > 0 {
		return array.Sum.Of(array.Div.With(array.Square.Of(iou), -k.rule.Sigma), 2)
	}
	decays := array.Mul.Of(array.Less.Of(op.Number(k.rule.IoU, iou), iou), array.Less.With(iou, 1))
	return array.Sum.Of(array.Log1p.Of(array.Neg.Of(array.Mul.Of(decays, iou))), 2)
}
