package norms

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// Moments have an element for each set.
type Moments[T float] struct {
	Centre, Excess []T // the mean, rounded, and what the rounding dropped
	Scale          []T // 1/√(variance + ε)
	Variance       []T
}

// MomentRows is the number of fields in [Moments].
const MomentRows = 4

// MomentsIn returns the moments that lie in a matrix with a row for each field.
func MomentsIn[T float](matrix []T) Moments[T] {
	n := len(matrix) / MomentRows
	return Moments[T]{matrix[:n], matrix[n : 2*n], matrix[2*n : 3*n], matrix[3*n:]}
}

// Measure fills m. A set's first element serves as its centre, unless that turns out to lie far from
// the mean. Such sets get a second pass.
func Measure[T float](l Layout, m Moments[T], x []T, epsilon float64) {
	if l.Pixels < piece {
		l = l.Joined()
	}
	count, gap := float64(l.Count()), l.Count()
	if l.Groups == 0 {
		gap = l.Pixels
	}
	for set := range m.Centre {
		m.Centre[set] = x[set*gap]
	}
	totals, giveBack := scratch.Borrow[pair](l.Sets())
	defer giveBack()
	settled := make([]bool, l.Sets())
	for pass, again := 0, true; pass < 2 && again; pass++ {
		clear(totals)
		eachSum(l, x, x, m.Centre, m.Centre, settled, func(_, set int, sums pair) { totals[set].add(1, sums) })
		again = false
		for set, total := range totals {
			if settled[set] {
				continue
			}
			old, excess := float64(m.Centre[set]), total.sum/count
			variance := max(0, total.products/count-excess*excess)
			m.Centre[set] = T(old + excess)
			m.Excess[set] = T(old - float64(m.Centre[set]) + excess)
			m.Scale[set], m.Variance[set] = T(1/math.Sqrt(variance+epsilon)), T(variance)
			settled[set] = excess*excess <= 4*variance
			again = again || !settled[set]
		}
	}
}

// A pair is Σa and Σab.
type pair struct{ sum, products float64 }

func (p *pair) add(weight float64, q pair) {
	p.sum, p.products = p.sum+weight*q.sum, p.products+weight*q.products
}

// eachSum takes each set's centres from a and b, and visits, in order, the pairs of parts that lie in one
// channel and one set. It may give garbage for the sets that skip marks, which may be nil.
func eachSum[T float](l Layout, a, b, aCentre, bCentre []T, skip []bool, visit func(channel, set int, sums pair)) {
	loops := loopsOf[T]()
	if l.inColumns() {
		columnSums(l, func(sums, products []T, item int) {
			loops.AddDots(sums, products, a[item*l.Channels:], b[item*l.Channels:], aCentre, bCentre)
		}, func(channel int, sums pair) { visit(channel, channel, sums) })
		return
	}
	sums, giveBack := scratch.Borrow[pair](l.Items * l.Channels)
	defer giveBack()
	l.eachPlane(func(plane, _, set int) {
		var total pair
		for from, end := plane*l.Pixels, (plane+1)*l.Pixels; from < end && (skip == nil || !skip[set]); from += piece {
			sum, products := loops.Dots(a[from:min(end, from+piece)], b[from:], aCentre[set], bCentre[set])
			total.add(1, pair{float64(sum), float64(products)})
		}
		sums[plane] = total
	})
	l.walk(0, len(sums), func(plane, channel, set int) { visit(channel, set, sums[plane]) })
}

// columnSums lets add put each item's terms on two sums for each channel, and then visits those of each block of items.
func columnSums[T float](l Layout, add func(sums, products []T, item int), visit func(channel int, sums pair)) {
	n := l.Channels
	blocks, giveBack := scratch.Borrow[T](ints.CeilDiv(l.Items, blockRows) * 2 * n)
	defer giveBack()
	parallel.InPieces(l.Items, blockRows, cost(n), func(from, to int) {
		block := blocks[from/blockRows*2*n:][:2*n]
		clear(block)
		for item := from; item < to; item++ {
			add(block[:n], block[n:], item)
		}
	})
	for ; len(blocks) > 0; blocks = blocks[2*n:] {
		for channel := range n {
			visit(channel, pair{float64(blocks[channel]), float64(blocks[n+channel])})
		}
	}
}
