package array

import (
	"slices"

	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A PadMode says what lies beyond an edge.
type PadMode int

// The modes, as NumPy has them.
const (
	PadConstant PadMode = iota
	PadReflect          // about the edge's element
	PadEdge
	PadWrap
)

// mostPieces bounds the moves of a Pad.
const mostPieces = 1 << 12

// Pad adds so many elements before and after each axis of x, having dropped them where the count is
// negative. value is a scalar for PadConstant, or nil for 0.
func Pad(x *op.Term, before, after []int, mode PadMode, value *op.Term) *op.Term {
	out, strides := op.Form{Dtype: x.Dtype, Shape: make([]int, len(x.Shape))}, op.RowMajor(x.Shape)
	pieces := 1.0
	for axis, n := range x.Shape {
		least, most := min(before[axis], after[axis]), max(before[axis], after[axis])
		left := n + min(0, before[axis]) + min(0, after[axis])
		if least <= -n || left < 1 || most > op.MaxElements {
			return x.Refuse(x.Form, fmt.Errorf("%w: the counts are %v and %v, want some of %v to stay, and at most %d", op.ErrShape, before, after, x.Shape, op.MaxElements))
		}
		out.Shape[axis] = before[axis] + n + after[axis]
		if most > 0 && (mode == PadReflect || mode == PadWrap) {
			pieces *= 3 + 4*float64(most/left)
		} else if most > 0 {
			pieces *= 3
		}
	}
	if err := out.Check("the result"); err != nil {
		return x.Refuse(x.Form, err)
	} else if pieces > mostPieces {
		return x.Refuse(out, fmt.Errorf("%w: the counts are %v and %v, which repeat %v too often; want smaller ones, or fewer axes at a time", kernels.ErrSize, before, after, x.Shape))
	}
	k, beyond := Rearrange{{To: Whole(out.Shape)}}, []bool{false}
	for axis, n := range x.Shape {
		var moves Rearrange
		var outside []bool
		for _, s := range mode.stretches(n, before[axis], after[axis]) {
			for i, m := range k {
				m.Shape, m.From.Strides = append(slices.Clip(m.Shape), s.length), append(slices.Clip(m.From.Strides), s.step*strides[axis])
				m.To.Offset, m.From.Offset = m.To.Offset+s.at*m.To.Strides[axis], m.From.Offset+s.from*strides[axis]
				moves, outside = append(moves, m), append(outside, beyond[i] || s.from < 0)
			}
		}
		k, beyond = moves, outside
	}
	var moves Rearrange
	var in []*op.Term
	for i, m := range k {
		if !beyond[i] {
			moves, in = append(moves, m), append(in, x)
		} else if value != nil {
			m.From = Window{Strides: make([]int, len(m.Shape))}
			moves, in = append(moves, m), append(in, value)
		}
	}
	return op.Call("Pad", moves, out, in...)
}

// A stretch is places along an axis of the result whose sources are evenly spaced. from is -1 if they have none.
type stretch struct{ at, length, from, step int }

func (mode PadMode) stretches(n, before, after int) (all []stretch) {
	first := max(0, -before)
	n, before, after = n-first-max(0, -after), max(0, before), max(0, after)
	for i := -before; i < n+after; {
		s := stretch{at: i + before, length: n, from: 0, step: 1}
		switch period := 2*n - 2; {
		case i == 0:
		case mode == PadWrap:
			s.from = (i%n + n) % n
			s.length -= s.from
		case mode == PadReflect && n > 1:
			if s.from = (i%period + period) % period; s.from < n-1 {
				s.length -= s.from
			} else {
				s.from, s.step = period-s.from, -1
				s.length = s.from + 1
			}
		default:
			s.from, s.step, s.length = max(0, min(i, n-1)), 0, before+after
		}
		if s.length, s.from = min(s.length, n+after-i), s.from+first; i < 0 {
			s.length = min(s.length, -i)
		}
		if mode == PadConstant && i != 0 {
			s.from = -1
		}
		all, i = append(all, s), i+s.length
	}
	return all
}
