package second

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

// axisRows hold a span's taps along one axis. A slope is with respect to the coordinate, and a
// change is the derivative along the direction.
type axisRows[T float] struct {
	fraction, gain, direction row[T] // gain is the fraction's slope

	offset                             [4]row[int32]
	inside                             [4]row[T] // 1, or 0 for a tap that reads Fill
	weight, change, slope, slopeChange [4]row[T]
}

// A tap holds one of each position.
type tap[T float] struct {
	offset         row[int32]
	inside, change row[T]
	moment         row[T] // the sum over the channels of its value times the incoming gradient
}

// keys is the A of Keys' kernel.
const keys = -0.75

// polynomials holds each tap's weight as one of the fraction, from the constant term up, by the number of taps.
var polynomials = [...][4][4]float64{
	2: {{1, -1}, {0, 1}},
	4: {{0, keys, -2 * keys, keys}, {1, 0, -keys - 3, keys + 2}, {0, -keys, 2*keys + 3, -keys - 2}, {0, 0, keys, -keys}},
}

// place finds the pixels of the span's taps along an axis, for an item of the guide.
func (w *worker[T]) place(item, a int) {
	r, x, source := &w.along[a], w.position[:w.n], &w.axes[a]
	first, step := w.coordinates(item, a)
	pick(x[:w.count], w.Guide[first:], step)
	pick(r.direction[:w.count], w.Direction[first:], step)
	for i := w.count; i < w.n; i++ {
		x[i], r.direction[i] = x[0], 0
	}
	// The positions round as the first derivative's do, so that on a kink both take the same side.
	switch {
	case w.Flow:
		w.addOwnPositions(x[:w.count], a)
	case !w.Pixels:
		steps := coord.Steps[T](source.Frame)
		loop.Best[T]().Scale(x, steps[0], steps[1], steps[2])
	}
	w.Split(r.offset[0][:w.n], r.fraction[:], x, w.width/2-1, source.stride)
	w.Polynomial(r.gain[:w.n], w.ones[:], w.ones[:], T(source.Half), 0, 0, 0)
	for k := range w.width {
		copy(r.inside[k][:w.n], w.ones[:])
		if k > 0 {
			w.AddOffsets(r.offset[k][:w.n], r.offset[0][:], noOffsets[:], k*source.stride)
		}
	}
	low, high := T(w.width/2-1), T(source.length-w.width/2)
	if isSingle[T]() && w.isLong() {
		high = low
	}
	for i, v := range x {
		if !(v > low && v < high) {
			w.placeByItself(a, i, w.precisely(a, i, v, first+i*step))
		}
	}
}

var noOffsets row[int32]

// pick fills dst with values that lie step apart.
func pick[T float](dst, src []T, step int) {
	if step == 1 {
		copy(dst, src)
		return
	}
	for i := range dst {
		dst[i] = src[i*step]
	}
}

func isSingle[T float]() bool {
	_, single := any(T(0)).(float32)
	return single
}

// isLong reports whether float32 is too coarse for a position.
func (p *pass[T]) isLong() bool {
	return p.NeedsDouble() || p.Flow && max(p.Out[0], p.Out[1], p.Out[2]) > check.SingleLength
}

// precisely returns the span's position i, which is x, in float64 if T has lost digits that matter.
func (w *worker[T]) precisely(a, i int, x T, inGuide int) float64 {
	if i >= w.count || math.Abs(float64(x)) < check.SingleLength && !(isSingle[T]() && w.isLong()) {
		return float64(x)
	}
	position := w.axes[a].ToPixels(float64(w.Guide[inGuide]))
	if w.Flow {
		position += float64((w.first + i) / w.outputStride(a) % w.Out[a])
	}
	return position
}

func (p *pass[T]) outputStride(a int) int { return [...]int{1, p.Out[0], p.Out[0] * p.Out[1]}[a] }

// addOwnPositions adds to each of the span's pixels its place along an axis.
func (w *worker[T]) addOwnPositions(x []T, a int) {
	stride, length := w.outputStride(a), w.Out[a]
	own, left := w.first/stride%length, stride-w.first%stride
	for i := range x {
		x[i] += T(own)
		if left--; left == 0 {
			if own, left = own+1, stride; own == length {
				own = 0
			}
		}
	}
}

// placeByItself is place for one position, which may be near or past an edge.
func (w *worker[T]) placeByItself(a, i int, x float64) {
	r, source, slope := &w.along[a], &w.axes[a], 1.0
	switch x = source.Nearby(x); {
	case math.IsNaN(x):
		x, w.isNaN[i] = 0, true
	case w.width == 2 && !source.Wraps:
		x, slope = source.Pad(x)
	case source.PadsToOnePixel(x):
		slope = 0
	}
	left := math.Floor(x)
	r.fraction[i], r.gain[i] = T(x-left), T(slope*source.Half)
	for k := range w.width {
		pixel := source.Pixel(int(left) + 1 - w.width/2 + k)
		if r.offset[k][i] = int32(pixel * source.stride); pixel < 0 {
			r.offset[k][i], r.inside[k][i] = 0, 0
		}
	}
}

// weigh finds the weights of the taps along an axis and their changes, and perhaps their slopes and those's.
func (w *worker[T]) weigh(a int, slopes bool) {
	r, n := &w.along[a], w.n
	once, twice := w.spare[0][:n], w.spare[1][:n]
	w.Multiply(once, r.gain[:], r.direction[:])
	w.Multiply(twice, r.gain[:], once)
	for k, c := range polynomials[w.width][:w.width] {
		w.Polynomial(r.weight[k][:n], r.fraction[:], w.ones[:], T(c[0]), T(c[1]), T(c[2]), T(c[3]))
		w.Polynomial(r.change[k][:n], r.fraction[:], once, T(c[1]), T(2*c[2]), T(3*c[3]), 0)
		if slopes {
			w.Polynomial(r.slope[k][:n], r.fraction[:], r.gain[:], T(c[1]), T(2*c[2]), T(3*c[3]), 0)
			w.Polynomial(r.slopeChange[k][:n], r.fraction[:], twice, T(2*c[2]), T(6*c[3]), 0, 0)
		}
	}
}

// placeLast starts on an item's span by placing its slowest axis, which tells where in the source it lies.
func (w *worker[T]) placeLast(item int) {
	clear(w.isNaN[:])
	w.place(item, w.Rank-1)
}

// locate goes on from placeLast, and finds all the taps.
func (w *worker[T]) locate(item int, slopes bool) {
	for a := range w.Rank {
		if a < w.Rank-1 {
			w.place(item, a)
		}
		w.weigh(a, slopes)
	}
	x, y, z, n := &w.along[0], &w.along[1], &w.along[2], w.n
	for j := range w.tapRows() {
		ky, kz := j%w.width, j/w.width
		offset, inside := y.offset[ky][:n], y.inside[ky][:n]
		if w.Rank == 3 {
			last := &w.tap[(j+1)*w.width-1] // which reads these before it overwrites them
			w.AddOffsets(last.offset[:n], offset, z.offset[kz][:], 0)
			w.Multiply(last.inside[:n], inside, z.inside[kz][:])
			offset, inside = last.offset[:n], last.inside[:n]
			w.Multiply(w.weight[j][:n], y.weight[ky][:], z.weight[kz][:])
			w.Mix(w.change[j][:n], y.weight[ky][:], z.change[kz][:], y.change[ky][:], z.weight[kz][:])
		}
		weight, change := w.across(j)
		for k := range w.width {
			t := &w.tap[j*w.width+k]
			w.AddOffsets(t.offset[:n], offset, x.offset[k][:], 0)
			w.Multiply(t.inside[:n], inside, x.inside[k][:])
			w.Mix(t.change[:n], x.weight[k][:], change, x.change[k][:], weight)
		}
	}
}

// across returns the weight along the axes other than x that row j of the taps has, and its change.
func (w *worker[T]) across(j int) (weight, change []T) {
	if w.Rank == 2 {
		return w.along[1].weight[j][:], w.along[1].change[j][:]
	}
	return w.weight[j][:], w.change[j][:]
}

// setWhereNaN sets the elements of a row whose positions are NaN.
func (w *worker[T]) setWhereNaN(values []T, to float64) {
	if w.isNaN == (row[bool]{}) {
		return
	}
	for i := range values {
		if w.isNaN[i] {
			values[i] = T(to)
		}
	}
}
