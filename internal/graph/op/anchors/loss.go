package anchors

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

const (
	// likeAnchor is the most that an object's side and an anchor's may differ, as a ratio.
	likeAnchor = 2.5
	// nearObject is the IoU above which a box has found an object that is not its own.
	nearObject = 0.5
	// sizeWeight weighs the squared errors of tw and th against the cross-entropies.
	sizeWeight = 4
)

// meanLoss takes each level's raw numbers, the true boxes and their classes.
type meanLoss struct{ Layout }

func (k meanLoss) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, sumLoss[float32], sumLoss[float64])(k.Layout, out, in)
}

func sumLoss[T kernels.Float](l Layout, out op.Tensor, in []op.Tensor) error {
	t, err := assign[T](l, in)
	if err != nil {
		return err
	}
	var sum float64
	for level := range l.grids {
		if err := findNear[T](t, level, in[level]); err != nil {
			return err
		}
		for p := range predictions[T](l, level, in[level]) {
			lossTerms(p, t, func(_ int, loss, _ float64) { sum += loss })
		}
	}
	op.Flat[T](out)[0] = T(sum * t.weight())
	return nil
}

func (k meanLoss) Backward(i int) op.Kernel {
	if i >= len(k.grids) {
		return nil
	}
	return lossGrad{k.Layout, i}
}

// lossGrad takes the loss's inputs and its gradient.
type lossGrad struct {
	Layout
	level int
}

func (k lossGrad) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(out, lossSlopes[float32], lossSlopes[float64])(k, out, in)
}

func lossSlopes[T kernels.Float](k lossGrad, out op.Tensor, in []op.Tensor) error {
	t, err := assign[T](k.Layout, in)
	if err == nil {
		err = findNear[T](t, k.level, in[k.level])
	}
	if err != nil {
		return err
	}
	dRaw, scale := op.Flat[T](out), float64(op.Flat[T](in[len(in)-1])[0])*t.weight()
	clear(dRaw)
	for p := range predictions[T](k.Layout, k.level, in[k.level]) {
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
		crossEntropy(ObjectField, 1)
		for axis := range 2 {
			crossEntropy(shiftField+axis, min(max(o.centre[axis]/p.stride-p.cell[axis], 0), 1))
			miss := p.field(sizeField+axis) - math.Log(o.size[axis]/p.anchor[axis])
			term(sizeField+axis, sizeWeight*miss*miss, 2*sizeWeight*miss)
		}
	} else if o = t.near[[2]int{p.picture, p.row}]; o == nil {
		crossEntropy(ObjectField, 0)
		return
	}
	for class := range t.Classes {
		want := 0.0
		if class == o.class {
			want = 1
		}
		crossEntropy(FirstClassField+class, want)
	}
}
