// Package adam is the CPU's part of a trainer's update: the gradients' norm, and AdamW.
// Each takes all of a model's arrays at once, so that small ones share the threads too.
package adam

import (
	"math"
	"sort"

	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// PyTorch's defaults.
const beta1, beta2, epsilon = 0.9, 0.999, 1e-8

// A Step holds what changes from one [Update] to the next.
type Step struct{ Keep, Rate, Epsilon float64 }

// NewStep returns a step of AdamW, counted from 1, with PyTorch's betas and
// epsilon. The moments start at 0, and correcting for that only rescales two numbers:
//
//	root    = sqrt(1 - 0.999^step)
//	Keep    = 1 - rate*decay
//	Rate    = rate * root / (1 - 0.9^step)
//	Epsilon = 1e-8 * root
func NewStep(step int, rate, decay float64) Step {
	root := math.Sqrt(1 - math.Pow(beta2, float64(step)))
	return Step{
		Keep:    1 - rate*decay,
		Rate:    rate * root / (1 - math.Pow(beta1, float64(step))),
		Epsilon: epsilon * root,
	}
}

// A Weight has four arrays of one length.
type Weight[T lane.Float] struct {
	Value, Mean, Square, Gradient []T
	Step
}

// Update moves the weights by their gradients, and updates their moments. Each constant and each
// operation is rounded to T, with no fused multiply-add, so every CPU gives the same bits:
//
//	g      = clip*Gradient
//	h      = flush(g, tiny)
//	Mean   = flush(Mean + 0.1*(g - Mean), tiny*tiny)
//	Square = flush(0.999*Square + 0.001*(h*h), tiny*tiny)
//	Value  = Keep*Value - Rate*(Mean / (sqrt(Square) + Epsilon))
//
// flush(x, limit) is 0 if |x| < limit, and else x, NaN included. tiny is 2⁻⁵⁶ in
// float32 and 2⁻⁴⁸⁰ in float64. What it drops is below the rounding of Epsilon, and
// would otherwise decay into subnormal numbers, on which some CPUs are a hundred
// times slower. A weight that never had a gradient only decays.
func Update[T lane.Float](weights []Weight[T], clip float64) {
	const cost = 0.25
	tiny, _ := limits[T]()
	cut(len(weights), func(i int) int { return len(weights[i].Value) }).each(cost, func(_, i, from, to int) {
		w := &weights[i]
		loopsOf[T]().Update(w.Value[from:to], w.Mean[from:to], w.Square[from:to], w.Gradient[from:to], T(clip), T(w.Keep), T(w.Rate), T(w.Epsilon), tiny)
	})
}

// Norm returns the root of the sum of the squares of the first so many arrays, or the greatest float64
// if it is more. It is NaN if, and only if, an element of any array is not finite.
func Norm[T lane.Float](arrays [][]T, counted int) (norm float64) {
	const cost = 0.05
	tiny, shrink := limits[T]()
	all := cut(len(arrays), func(i int) int { return len(arrays[i]) })
	roots := make([]float64, all.count())
	all.each(cost, func(chunk, i, from, to int) {
		for _, scale := range []T{1, shrink} {
			sum := float64(loopsOf[T]().Squares(arrays[i][from:to], scale, tiny))
			if roots[chunk] = math.NaN(); sum <= math.MaxFloat64 {
				roots[chunk] = min(math.Sqrt(sum)/float64(scale), math.MaxFloat64) * lane.One[float64](i < counted)
				return
			}
		}
	})
	for _, root := range roots {
		norm = min(math.Hypot(norm, root), math.MaxFloat64)
	}
	return norm
}

// limits returns flush's, and a factor after which no chunk's squares overflow.
func limits[T lane.Float]() (tiny, shrink T) {
	wide := [2]float64{0x1p-480, 0x1p-600}
	if _, single := any(tiny).(float32); single {
		wide = [2]float64{0x1p-56, 0x1p-80}
	}
	return T(wide[0]), T(wide[1])
}

const chunkSize = 1 << 12

// chunks are the jobs of some arrays.
type chunks struct {
	lengths, firsts []int // of each array; firsts ends with the count
	elements        int
}

func cut(arrays int, length func(i int) int) chunks {
	c := chunks{lengths: make([]int, arrays), firsts: make([]int, arrays+1)}
	for i := range arrays {
		c.lengths[i], c.elements = length(i), c.elements+length(i)
		c.firsts[i+1] = c.firsts[i] + ints.CeilDiv(length(i), chunkSize)
	}
	return c
}

func (c chunks) count() int { return c.firsts[len(c.lengths)] }

// each visits them on several goroutines. cost is an element's, in parallel's units of work.
func (c chunks) each(cost float64, visit func(chunk, array, from, to int)) {
	parallel.Run(parallel.Workers(cost*float64(c.elements)), c.count(), func(q *parallel.Queue) {
		for chunk := range q.Jobs {
			array := sort.SearchInts(c.firsts, chunk+1) - 1
			from := (chunk - c.firsts[array]) * chunkSize
			visit(chunk, array, from, min(c.lengths[array], from+chunkSize))
		}
	})
}
