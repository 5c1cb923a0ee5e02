// Package norms is the CPU's engine for batch, group and layer norms, and for dropout.
//
// The three norms differ only in which elements form a set, which has one mean and one variance. Each
// pass walks memory in order, a plane at a time, and leaves two sums for each plane. One goroutine then adds
// those up in float64, so the bits do not depend on the threads. Where a plane is one element, the loops
// run along the channels instead.
//
// Nothing is squared or multiplied before a centre near its set's mean has been taken from it. That
// difference is exact, so a mean far from 0 costs no digits.
package norms

import (
	"github.com/gorgonia-spatial/spatial/internal/parallel"
	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

type float = lane.Float

// A Layout describes a row-major (Items, Channels, Pixels) array, with a weight and a bias for each channel.
// A set is one of so many Groups of channels in one item or, if Groups is 0, one channel of all items.
type Layout struct{ Items, Channels, Pixels, Groups int }

// Size is the number of elements.
func (l Layout) Size() int { return l.Items * l.Channels * l.Pixels }

// Sets is the number of sets.
func (l Layout) Sets() int {
	if l.Groups == 0 {
		return l.Channels
	}
	return l.Items * l.Groups
}

// Count is the number of elements in a set.
func (l Layout) Count() int { return l.Size() / l.Sets() }

// Joined makes one plane of each group, for work that has no use for the weights.
func (l Layout) Joined() Layout {
	if l.Groups == 0 {
		return l
	}
	return Layout{l.Sets(), 1, l.Count(), 1}
}

// In columns each set is a column of a matrix, and in rows it is a piece of a row.
func (l Layout) inColumns() bool { return l.Pixels == 1 && l.Groups == 0 }
func (l Layout) inRows() bool    { return l.Pixels == 1 && l.Groups > 0 }

// walk visits some of the planes in order.
func (l Layout) walk(from, to int, visit func(plane, channel, set int)) {
	channel, members := from%l.Channels, 1
	set := channel
	if l.Groups > 0 {
		members = l.Channels / l.Groups
		set = from / members
	}
	for plane, member, sets := from, from%members, l.Sets(); plane < to; plane++ {
		visit(plane, channel, set)
		channel = next(channel, l.Channels)
		if member = next(member, members); member == 0 {
			set = next(set, sets)
		}
	}
}

func next(i, n int) int {
	if i+1 == n {
		return 0
	}
	return i + 1
}

// eachPlane visits all planes, on several goroutines.
func (l Layout) eachPlane(visit func(plane, channel, set int)) {
	parallel.InPieces(l.Items*l.Channels, max(1, piece/l.Pixels), cost(l.Pixels), func(from, to int) { l.walk(from, to, visit) })
}

const (
	piece     = 1 << 12 // elements of one job, and the most that a loop sums in T
	blockRows = 32      // the most that are added to one another in T
)

// cost is that of a loop over so many elements, in parallel's units of work.
func cost(elements int) float64 { return 4 + float64(elements)/4 }
