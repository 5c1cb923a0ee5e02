package anchors

import (
	"math"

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

// Loss returns the loss of each level's raw numbers, against objects that have passed their check.
func Loss[T kernels.Float](l Layout, levels [][]T, objects Objects[T]) (T, error) {
	t := assign(l, objects)
	var sum float64
	for level, raw := range levels {
		if err := findNear(t, level, raw); err != nil {
			return 0, err
		}
		for p := range predictions(l, level, raw) {
			lossTerms(p, t, func(_ int, loss, _ float64) { sum += loss })
		}
	}
	return T(sum * t.weight()), nil
}

// LossGrad fills the gradient of one level's raw numbers.
func LossGrad[T kernels.Float](l Layout, level int, dRaw, raw []T, objects Objects[T], dLoss T) error {
	t := assign(l, objects)
	if err := findNear(t, level, raw); err != nil {
		return err
	}
	scale := float64(dLoss) * t.weight()
	clear(dRaw)
	for p := range predictions(l, level, raw) {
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
