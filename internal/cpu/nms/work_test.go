package nms

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// visitsPerBox solves a problem of n boxes, each given by its centre and side,
// and counts the nodes compared: a measure of work that no clock disturbs.
func visitsPerBox[T Float](l loops[T], n int, iou T, maxOutput int, box func(*rand.Rand, int) (x, y, side float64)) float64 {
	p := Problem[T]{Boxes: Boxes[T]{Format: Format[T]{-0.5, 1, 0.5}}, IoU: iou, MaxOutput: maxOutput, MaxPerClass: n}
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		x, y, side := box(rng, i)
		p.Numbers = append(p.Numbers, T(x), T(y), T(side), T(side))
		p.Scores = append(p.Scores, T(rng.Float32()))
	}
	return countVisits(l, p)
}

func countVisits[T Float](l loops[T], p Problem[T]) float64 {
	s, total := &solver[T]{loops: l}, 0
	s.CompareNodes = func(hits []uint16, visits []uint32, nodes []node[T], live []uint16, probes *node[T], iou T) {
		total += len(visits)
		l.CompareNodes(hits, visits, nodes, live, probes, iou)
	}
	s.solve(nil, p)
	return float64(total) / float64(len(p.Scores))
}

// Comparing all pairs of these boxes would take over 600 visits for each.
func TestTreeSparesMostComparisons(t *testing.T) {
	const n, field = 20_000, 1000
	small := func(rng *rand.Rand, _ int) (x, y, side float64) {
		return field * rng.Float64(), field * rng.Float64(), 3
	}
	assert.Less(t, visitsPerBox(*single, n, 0.5, n, small), 8.0, "apart")
	assert.Less(t, visitsPerBox(*single, n, 0.5, 10, small), 0.01, "an early stop")

	assert.Less(t, visitsPerBox(*single, n, 0.5, n, func(rng *rand.Rand, i int) (x, y, side float64) {
		if i < 3 {
			return 1e20 * float64(i), 0, 1e12
		}
		return small(rng, i)
	}), 12.0, "beside a few far and huge boxes")

	assert.Less(t, visitsPerBox(*single, n, 0.5, n, func(rng *rand.Rand, i int) (x, y, side float64) {
		x, y, _ = small(rng, i)
		return x, y, field * math.Exp2(-16*rng.Float64())
	}), 25.0, "of every size")

	assert.Less(t, visitsPerBox(*single, n, 0, n, func(rng *rand.Rand, i int) (x, y, side float64) {
		x, y, side = small(rng, i)
		return x, y, []float64{side / 8, 3 * field}[bit(i > 100 && i%2 == 0)]
	}), 8.0, "under boxes that cover everything")

	assert.Less(t, visitsPerBox(*double, n, 1-1e-12, n, func(rng *rand.Rand, _ int) (x, y, side float64) {
		return 0, 0, 2 + 1e-7*rng.Float64()
	}), 12.0, "that differ in their last bits")
}

// With the first tree alone, the larger problem takes over 100 visits for each box, twice as many as the smaller.
func TestTreeIsRebuiltForRandomCorners(t *testing.T) {
	visits := func(n int) float64 {
		p := Problem[float32]{Boxes: Boxes[float32]{Format: Format[float32]{0, 0, 1}}, IoU: 0.9, MaxOutput: n, MaxPerClass: n}
		rng := rand.New(rand.NewPCG(1, 2))
		for range n {
			p.Numbers = append(p.Numbers, rng.Float32(), rng.Float32(), rng.Float32(), rng.Float32())
			p.Scores = append(p.Scores, rng.Float32())
		}
		return countVisits(*single, p)
	}
	few, many := visits(5000), visits(50_000)
	assert.Less(t, many, 45.0)
	assert.Less(t, many/few, 1.5)
}

func TestBisectOnlyReorders(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, values := range [][]float32{{1}, {0, 1, 2}, {-math.MaxFloat32, math.MaxFloat32, 0, 1e-45, 1}} {
		for _, n := range []int{1, 17, 33, 1000} {
			s := &solver[float32]{loops: *single, Problem: Problem[float32]{Boxes: Boxes[float32]{Format: Format[float32]{0, 0, 1}}}}
			items := make([]item, n)
			for i := range items {
				items[i] = itemOf(0, i)
			}
			for range 4 * n {
				s.Numbers = append(s.Numbers, values[rng.IntN(len(values))])
			}
			s.fillLeaves(items)
			s.bisect()
			assert.Equal(t, items, slices.Sorted(slices.Values(s.order)), "%d boxes of %v", n, values)
		}
	}
}

func TestScratchMayHoldAnything(t *testing.T) {
	const n = 300
	p := Problem[float32]{Boxes: Boxes[float32]{Format: Format[float32]{0, 1, 1}}, IoU: 0.5, MaxOutput: n, MaxPerClass: n, Scores: make([]float32, n)}
	for i := range n {
		p.Numbers = append(p.Numbers, float32(i%100*2), 0, 1, 1)
	}
	s := &solver[float32]{loops: *single}
	assert.Len(t, s.solve(nil, p), 100)
	for k := range s.nodes {
		for e := range fields * fanOut {
			s.nodes[k][e/fanOut][e%fanOut] = float32(math.NaN())
		}
	}
	assert.Len(t, s.solve(nil, p), 100)
}

func TestHilbertsCurveStepsToNeighbours(t *testing.T) {
	for level, curve := range hilbert() {
		side, seen := 1<<level, map[uint16]bool{0: true}
		for i, square := range curve[1:] {
			from, to := int(curve[i]), int(square)
			assert.Equal(t, 1.0, math.Hypot(float64(to%side-from%side), float64(to/side-from/side)))
			seen[square] = true
		}
		assert.Len(t, seen, side*side)
	}
}

// Comparing all pairs of these boxes would take over 600 visits for each.
func TestSolidTreeSparesMostComparisons(t *testing.T) {
	const n = 20_000
	rng := rand.New(rand.NewPCG(1, 2))
	anywhere := func(side float64) float64 { return side * rng.Float64() }
	for name, c := range map[string]struct {
		shape Shape
		box   func() []float64
	}{
		"rotated":         {Rotated, func() []float64 { return []float64{anywhere(1000), anywhere(1000), 5, 2, anywhere(360)} }},
		"stacked along z": {Volume, func() []float64 { z := anywhere(2 * n); return []float64{0, 0, z, 100 + anywhere(9), 100, z + 1} }},
		"all over a cube": {Volume, func() []float64 {
			x, y, z := anywhere(200), anywhere(200), anywhere(200)
			return []float64{x, y, z, x + 3, y + 3, z + 3}
		}},
		"upright and soft": {Upright, func() []float64 { return []float64{anywhere(1000), anywhere(1000), 3, 3} }},
	} {
		p := Problem[float64]{Boxes: Boxes[float64]{Shape: c.shape, Format: Format[float64]{0, 1, 1}}, IoU: 0.5, MaxOutput: n, MaxPerClass: n}
		for range n {
			p.Numbers, p.Scores = append(p.Numbers, c.box()...), append(p.Scores, rng.Float64())
		}
		s, visits := &solver[float64]{loops: *double}, 0
		s.OverlapBlocks = func(quotients []float64, hits []uint16, blocks []block[float64], probe *solid[float64], limit float64) {
			visits++
			double.OverlapBlocks(quotients, hits, blocks, probe, limit)
		}
		if c.shape == Upright {
			s.solveSoft(nil, p, 0.5)
		} else {
			s.solve(nil, p)
		}
		assert.InDelta(t, 5, float64(visits)/n, 3, name)
	}
}
