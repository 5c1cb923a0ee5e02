package sampler

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

// tapRows hold the taps of a span, by axis and tap.
type tapRows[T Float] struct {
	pixel, weight, slope [3][4]loop.Row[T]
	offset               [3][4]loop.Row[int]
	joined               loop.Row[int]
}

// weighTaps finds the padded pixels and the weights of the taps along each axis.
func (l *locator[T]) weighTaps() {
	if l.upToDate.tapWeights {
		return
	}
	l.upToDate.tapWeights = true
	weigh := [...]func(x []T, pixel, weight, slope []loop.Row[T]){
		Nearest: l.WeighNearest, NearestHalfUp: l.WeighNearest, Bilinear: l.WeighLinear, Bicubic: l.WeighCubic,
	}[l.Mode]
	for axis := range l.rank {
		pixel := l.taps.pixel[axis][:l.Mode.taps()]
		weigh(l.position[axis][:l.n], pixel, l.taps.weight[axis][:], l.taps.slope[axis][:])
		if !l.padMovesTaps(axis) {
			continue
		}
		a := l.axis(l.size[axis])
		for k := range pixel {
			coord.PadRow(&a, l.Set, pixel[k][:l.n], l.spare[0][:])
		}
	}
}

// findTaps finds their offsets too. Taps outside the region get weight 0.
func (l *locator[T]) findTaps() {
	if l.upToDate.tapOffsets {
		return
	}
	l.upToDate.tapOffsets = true
	l.weighTaps()
	t := &l.taps
	for axis := range l.rank {
		first, last, stride := l.limits(axis)
		for k := range l.Mode.taps() {
			l.Admit(t.offset[axis][k][:l.n], t.pixel[axis][k][:], t.weight[axis][k][:], t.slope[axis][k][:], first, last, stride)
		}
	}
}

// A tap picks one of the taps along each axis.
type tap [3]int

// eachTap yields every tap with its offsets.
func (l *locator[T]) eachTap(yield func(k tap, offset []int) bool) {
	l.findTaps()
	t, count, depth := &l.taps, l.Mode.taps(), 1
	if l.rank == 3 {
		depth = count
	}
	offset := t.joined[:l.n]
	for i := range count * count * depth {
		k := tap{i % count, i / count % count, i / count / count}
		l.AddOffsets(offset, t.offset[0][k[0]][:], t.offset[1][k[1]][:])
		if l.rank == 3 {
			l.AddOffsets(offset, offset, t.offset[2][k[2]][:])
		}
		if !yield(k, offset) {
			return
		}
	}
}

// noAxis asks for weights where an axis would ask for their slope along it.
const noAxis = -1

// factors returns the weights of an axis's taps, or along slopeAxis their slopes.
func (t *tapRows[T]) factors(axis, slopeAxis int) *[4]loop.Row[T] {
	if axis == slopeAxis {
		return &t.slope[axis]
	}
	return &t.weight[axis]
}

// tapWeight returns the weights of a tap, or their slope along an axis.
func (l *locator[T]) tapWeight(k tap, slopeAxis int) []T {
	factor := func(axis int) []T { return l.taps.factors(axis, slopeAxis)[k[axis]][:] }
	weight := l.spare[0][:l.n]
	l.Multiply(weight, factor(0), factor(1))
	if l.rank == 3 {
		l.Multiply(weight, weight, factor(2))
	}
	return weight
}
