package device

import (
	"cmp"
	"slices"
)

// sum overwrites two arrays of floats with the sums of the terms that launch's kernels add to
// them, by add_to or Family::add. Either may be the zero layout.
//
// launch must use the layouts that it is given. On a queue with a Lender they are the sums of
// sums.cuh, and it is called twice. It must then give the same terms again, and what else it
// writes must bear being written again.
func (q Queue) sum(launch func(a, b layout) error, a, b layout) error {
	if q.Lend == nil || a.Ptr == 0 && b.Ptr == 0 {
		if err := q.clear(a, b); err != nil {
			return err
		}
		return launch(a, b)
	}
	first, second := a.sums(0, measured32).bytes(), b.sums(0, measured32).bytes()
	return q.Lend(first+second, func(memory Ptr) error {
		if err := q.zero([2]Span{{memory, first + second}}); err != nil {
			return err
		}
		var sumsA, sumsB layout
		for _, pass := range []Elem{measured32, added32} {
			sumsA, sumsB = a.sums(memory, pass), b.sums(memory+Ptr(first), pass)
			if err := launch(sumsA, sumsB); err != nil {
				return err
			}
		}
		return cmp.Or(q.round(a, sumsA), q.round(b, sumsB))
	})
}

// sums lays out a row-major array of the sums that stand for a's elements in a pass, which is
// named by its type for float32.
func (a layout) sums(memory Ptr, pass Elem) layout {
	if a.Ptr == 0 {
		return a
	}
	a.Ptr, a.Elem = memory, pass+a.Elem-Float32
	stride := 1
	for _, axis := range a.axes() {
		*axis.stride, stride = stride, stride*axis.length
	}
	return a
}

func (q Queue) round(dst, sums layout) error {
	if dst.Ptr == 0 {
		return nil
	}
	return q.Over(dst.Elem.Kernel("round_sums"), dst.Extent, dst.Array, sums.Array)
}

// A layoutAxis is one of a layout's axes that is longer than 1.
type layoutAxis struct {
	length int
	stride *int
}

// axes lists them from x to the batch.
func (a *layout) axes() []layoutAxis {
	all := []layoutAxis{{a.Length[0], &a.Step[0]}, {a.Length[1], &a.Step[1]}, {a.Length[2], &a.Step[2]}, {a.Channels, &a.C}, {a.Batch, &a.N}}
	return slices.DeleteFunc(all, func(axis layoutAxis) bool { return axis.length <= 1 })
}

// reach counts the elements from a's first to its last, gaps included.
func (a layout) reach() int {
	reach := 1
	for _, axis := range a.axes() {
		reach += (axis.length - 1) * *axis.stride
	}
	return reach
}

func (a layout) bytes() int { return a.reach() * a.Elem.Size() }

// clear zeroes up to two arrays of floats, which may be absent. Those without gaps share a launch.
func (q Queue) clear(arrays ...layout) error {
	var whole [2]Span
	for i, a := range arrays {
		switch {
		case a.Ptr == 0:
		case a.reach() == a.Batch*a.Channels*a.Length[0]*a.Length[1]*a.Length[2]:
			whole[i] = Span{a.Ptr, a.bytes()}
		default:
			if err := q.Over("clear", a.Extent, a.Array); err != nil {
				return err
			}
		}
	}
	return q.zero(whole)
}

func (q Queue) zero(spans [2]Span) error {
	const word = 4
	a, b := spans[0], spans[1]
	if a.Bytes+b.Bytes == 0 {
		return nil
	}
	return q.Each("clear_words", max(a.Bytes, b.Bytes)/word, a.Ptr, a.Bytes/word, b.Ptr, b.Bytes/word)
}
