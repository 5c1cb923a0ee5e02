package linalg

import (
	"fmt"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// PyTorch's defaults.
const beta1, beta2, epsilon = 0.9, 0.999, 1e-8

// An AdamStep holds what changes from one step of [Adam] to the next.
type AdamStep struct{ Keep, Rate, Epsilon float64 }

// NewAdamStep returns a step of AdamW, counted from 1, with PyTorch's betas and
// epsilon. The moments start at 0, and correcting for that only rescales two numbers:
//
//	root    = sqrt(1 - 0.999^step)
//	Keep    = 1 - rate*decay
//	Rate    = rate * root / (1 - 0.9^step)
//	Epsilon = 1e-8 * root
func NewAdamStep(step int, rate, decay float64) AdamStep {
	root := math.Sqrt(1 - math.Pow(beta2, float64(step)))
	return AdamStep{
		Keep:    1 - rate*decay,
		Rate:    rate * root / (1 - math.Pow(beta1, float64(step))),
		Epsilon: epsilon * root,
	}
}

// Adam moves the weights w by their gradient g, and updates their moments, mean and
// square. The four have one length. Each constant and each operation is rounded to
// T, with no fused multiply-add, so every CPU gives the same bits:
//
//	h      = flush(g, tiny)
//	mean   = flush(mean + 0.1*(g - mean), tiny*tiny)
//	square = flush(0.999*square + 0.001*(h*h), tiny*tiny)
//	w      = Keep*w - Rate*(mean / (sqrt(square) + Epsilon))
//
// flush(x, limit) is 0 if |x| < limit, and else x, NaN included. tiny is 2⁻⁵⁶ in
// float32 and 2⁻⁴⁸⁰ in float64. What it drops is below the rounding of Epsilon, and
// would otherwise decay into subnormal numbers, on which some CPUs are a hundred
// times slower. A weight that never had a gradient only decays.
func Adam[T float32 | float64](w, mean, square, g []T, s AdamStep) {
	const (
		chunk          = 1 << 12 // weights of one job
		weightsPerUnit = 4       // that cost as much as parallel's unit of work, and its waking
	)
	n := len(w)
	if len(mean) != n || len(square) != n || len(g) != n {
		panic(fmt.Sprintf("linalg: %d weights have %d and %d moments and %d gradients", n, len(mean), len(square), len(g)))
	}
	tiny := 0x1p-480
	if isSingle[T]() {
		tiny = 0x1p-56
	}
	parallel.Run(parallel.Workers(float64(n)/weightsPerUnit), pieces(n, chunk), func(q *parallel.Queue) {
		for job := range q.Jobs {
			from, to := job*chunk, min(n, (job+1)*chunk)
			loopsOf[T]().Adam(w[from:to], mean[from:to], square[from:to], g[from:to], T(s.Keep), T(s.Rate), T(s.Epsilon), T(tiny))
		}
	})
}
