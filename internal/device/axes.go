package device

// An Axis is a length and a stride, in elements.
type Axis = struct{ Length, Stride int }

// MostAxes is how many axes a kernel walks by one index.
const MostAxes = 4

// axes are the parameters AXES in axes.cuh: at most MostAxes, the fastest first.
type axes []Axis

func (a axes) parameters() []any {
	all := [MostAxes]Axis{{1, 0}, {1, 0}, {1, 0}, {1, 0}}
	copy(all[:], a)
	var words []any
	for _, axis := range all {
		words = append(words, Divisor(axis.Length), axis.Stride)
	}
	return words
}

// Count returns the number of elements that the axes span.
func Count(all []Axis) int {
	count := 1
	for _, a := range all {
		count *= a.Length
	}
	return count
}

// Copy copies the elements at the axes from, fastest first, to those at the axes to,
// which have the same lengths. A src of 0 gives zeros.
func (q Queue) Copy(e Elem, dst Ptr, to []Axis, src Ptr, from []Axis) error {
	last := len(to) - 1
	if last < MostAxes {
		return q.Each(e.mover("copy"), Count(to), dst, axes(to), src, axes(from))
	}
	for i := range to[last].Length {
		step := func(p Ptr, a []Axis) Ptr { return p + Ptr(i*a[last].Stride*e.Size()) }
		if err := q.Copy(e, step(dst, to), to[:last], step(src, from), from[:last]); err != nil {
			return err
		}
	}
	return nil
}

// Zero clears count elements that lie together.
func (q Queue) Zero(e Elem, dst Ptr, count int) error {
	return q.Copy(e, dst, []Axis{{count, 1}}, 0, []Axis{{count, 0}})
}
