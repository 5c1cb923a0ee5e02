package roi

import "github.com/gorgonia-spatial/spatial/internal/check"

// taps are lists of pixels with their weights. List i ends before ends[i].
type taps[T Float] struct {
	ends, offsets []int
	weights       []T
}

func (t *taps[T]) reset() { t.ends, t.offsets, t.weights = t.ends[:0], t.offsets[:0], t.weights[:0] }

func (t *taps[T]) add(offset int, weight float64) {
	t.offsets, t.weights = append(t.offsets, offset), append(t.weights, T(weight))
}

func (t *taps[T]) endList() { t.ends = append(t.ends, len(t.offsets)) }

// keep appends a copy of other to t, and returns that copy.
func (t *taps[T]) keep(other *taps[T]) taps[T] {
	lists, n := len(t.ends), len(t.offsets)
	t.ends, t.offsets, t.weights = append(t.ends, other.ends...), append(t.offsets, other.offsets...), append(t.weights, other.weights...)
	return taps[T]{t.ends[lists:], t.offsets[n:], t.weights[n:]}
}

// A stencil has a bin for each list of rows and each of columns, the columns' going fastest.
// The bin reads each pair of a row and a column, at the sum of their offsets and with the
// product of their weights. In a volume a row stands for a y and a z. A rotated box does not
// separate, so it has each bin's pixels as a list of rows, and a single column.
type stencil[T Float] struct{ rows, columns taps[T] }

// value stands in for the number of a box, to ask for the bins and not for a derivative.
const value = -1

// A builder makes stencils, each in the memory of the one before.
type builder[T Float] struct {
	sizes   *check.Sizes
	options *Options
	step    [3]int // between pixels, along x, y and z

	stencil[T]
	y, z   taps[T]
	merged []term
	slots  []int // for each pixel, a guess at its place in merged
}

// A term is a tap whose weight is still being added up.
type term struct {
	pixel, offset int // two pixels may share an offset, as strides may be 0
	weight        float64
}

// build returns the stencil of a box's value, or of its derivative by one of its numbers.
func (b *builder[T]) build(box *box, number int) *stencil[T] {
	b.rows.reset()
	b.columns.reset()
	switch {
	case b.options.Rotated:
		b.rotated(box, number)
	case b.sizes.Rank == 2:
		b.side(&b.columns, box, 0, number)
		b.side(&b.rows, box, 1, number)
	default:
		b.y.reset()
		b.z.reset()
		b.side(&b.columns, box, 0, number)
		b.side(&b.y, box, 1, number)
		b.side(&b.z, box, 2, number)
		multiply(&b.rows, &b.z, &b.y)
	}
	return &b.stencil
}

// multiply gives dst a list for each pair of a list of a and one of b.
func multiply[T Float](dst, a, b *taps[T]) {
	aStart := 0
	for _, aEnd := range a.ends {
		bStart := 0
		for _, bEnd := range b.ends {
			for i := aStart; i < aEnd; i++ {
				for j := bStart; j < bEnd; j++ {
					dst.add(a.offsets[i]+b.offsets[j], float64(a.weights[i])*float64(b.weights[j]))
				}
			}
			dst.endList()
			bStart = bEnd
		}
		aStart = aEnd
	}
}

// motion says how a sample at fraction t of its side moves along it, as the side's first
// or second number grows: by shift + stretch*t.
func (o *Options) motion(second bool) (shift, stretch float64) {
	switch {
	case !second && o.Corners:
		return o.Scale, -o.Scale
	case !second:
		return o.Scale, 0
	case o.Centred:
		return -o.Scale / 2, o.Scale
	}
	return 0, o.Scale
}

// side gives dst a list for each bin along one axis of an upright box.
func (b *builder[T]) side(dst *taps[T], box *box, axis, number int) {
	s, n, bins := &box.sides[axis], b.sizes.In[axis], b.sizes.Out[axis]
	derivative, share, step := number != value && number%b.sizes.Rank == axis, 1/s.samples, s.bin/s.samples
	shift, stretch := b.options.motion(number >= b.sizes.Rank)
	for bin := range bins {
		from := box.binStart(s, bin)
		r := run{0, s.samples - 1}.within(from, step, -1, float64(n))
		for i := r.first; i <= r.last; i++ {
			pixel, next, slope, inside := locate(box.sample(s, from, i), n)
			if !inside {
				continue
			}
			own := 1 - next
			if derivative {
				next = slope * (shift + stretch*s.fraction(bin, bins, i))
				own = -next
			}
			b.mergeInLine(axis, pixel, own)
			b.mergeInLine(axis, pixel+1, next)
		}
		b.flush(dst, share)
	}
}

// mergeInLine adds a term to a list whose samples come in order, so that it can only
// share a pixel with the last few.
func (b *builder[T]) mergeInLine(axis, pixel int, weight float64) {
	if weight == 0 {
		return
	}
	for i := len(b.merged) - 1; i >= max(len(b.merged)-3, 0); i-- {
		if b.merged[i].pixel == pixel {
			b.merged[i].weight += weight
			return
		}
	}
	b.merged = append(b.merged, term{pixel, pixel * b.step[axis], weight})
}

// flush moves the merged terms to a list of dst.
func (b *builder[T]) flush(dst *taps[T], share float64) {
	for _, t := range b.merged {
		dst.add(t.offset, t.weight*share)
	}
	dst.endList()
	b.merged = b.merged[:0]
}
