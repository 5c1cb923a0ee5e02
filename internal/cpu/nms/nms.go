// Package nms is greedy non-maximum suppression without the N×N work.
//
// A radix sort ranks the candidates (sort.go). The boxes of a class are put in an
// order that brings like boxes together (arrange.go), and packed in that order
// into a tree (tree.go). Then each box that is still in the tree when its turn
// comes is kept, and removes from the tree all that it overlaps (greedy.go). Of many
// boxes of one class, those that the best remove are never ranked (stages.go).
//
// Only the tree decides anything, and it is exact in any order, so a poor
// arrangement costs time and never changes the answer. If it costs too much, the
// boxes that are left are put in a better order, which is slower to find (bisect.go).
//
// Rotated boxes and volumes go into a simpler tree with three axes (solid.go, solidtree.go),
// as do all boxes for soft NMS (soft.go). The matrix of IoUs shares its inner loop (matrix.go).
// image.go picks the candidates out of a detector's output.
package nms

import (
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
)

// Float is the type of coordinates and scores.
type Float interface{ float32 | float64 }

// A Problem is one suppression, already validated.
type Problem[T Float] struct {
	Boxes[T]
	Scores      []T
	Classes     []int // nil for one class
	IoU         T
	LowestScore T // the lowest score that may be kept
	MaxOutput   int
	MaxPerClass int
}

// A Format f gives the ends of a box along an axis, from the box's two numbers a
// and b for that axis: a + f[0]*b, and f[1]*a + f[2]*b.
type Format[T Float] = [3]T

// Append appends the indices of the boxes to keep, best first.
func Append[T Float](indices []int, p Problem[T]) []int {
	if p.MaxOutput == 0 {
		return indices
	}
	s, pool := borrowSolver[T]()
	defer pool.Put(s)
	return s.solve(indices, p)
}

type solves[T Float] interface {
	solve(indices []int, p Problem[T]) []int
	solveSoft(kept []Scored[T], p Problem[T], sigma float64) []Scored[T]
}

func borrowSolver[T Float]() (solves[T], *sync.Pool) {
	pool := byType[T](&solvers32, &solvers64)
	return pool.Get().(solves[T]), pool
}

// Idle solvers. Making them here, not in Append, also has their code compiled in
// this package and not in the caller's, where less of it would be inlined.
var (
	solvers32 = sync.Pool{New: func() any { return &solver[float32]{loops: *single} }}
	solvers64 = sync.Pool{New: func() any { return &solver[float64]{loops: *double} }}
)

// A solver is a problem and the scratch memory to solve it.
type solver[T Float] struct {
	Problem[T]
	loops[T]
	sorter
	arranger[T]
	tree[T]

	// The candidates by index, by score, and by class and then score.
	selected, ranked, grouped []item
	isKept                    []bool
	marks                     []uint64 // a bit for each box

	solidTree solidTree[T, T]
	wideTree  solidTree[T, float64] // for rotated boxes of float32
	found     []overlap[T]

	tournament tournament[T]
	weights    []float64
	taken      []Scored[T]
}

func (s *solver[T]) solve(indices []int, p Problem[T]) []int {
	s.Problem = p
	kept := s.suppressBestFirst()
	s.Problem = Problem[T]{}
	if need := len(indices) + len(kept); need > cap(indices) {
		// Not slices.Grow, which allocates twice under the race detector.
		indices = append(make([]int, 0, max(need, 2*cap(indices))), indices...)
	}
	for _, it := range kept {
		indices = append(indices, indexOf(it))
	}
	return indices
}

// suppressBestFirst tries the best few candidates first, and more only if they do not fill
// the output. That is exact because no box depends on a worse one.
func (s *solver[T]) suppressBestFirst() []item {
	const growth = 8
	n, limit := len(s.Scores), s.MaxOutput
	if s.Classes == nil {
		limit = min(limit, s.MaxPerClass)
	}
	for share := growth * float64(limit) / float64(n); ; share *= growth {
		lowest := s.LowestScore
		if share < 0.25 {
			lowest = max(lowest, s.scoreOfBest(share))
		}
		var varying uint32
		s.selected, varying = s.selectFrom(s.selected, lowest)
		kept, done := s.suppressInStages(limit)
		if !done {
			s.ranked = append(s.ranked[:0], s.selected...)
			s.sortByScore(s.ranked, varying)
			kept = s.suppress(limit)
		}
		if len(kept) == limit || lowest == s.LowestScore {
			return kept
		}
	}
}

// scoreOfBest estimates, from a sample, a score that the given share of the boxes reach.
func (s *solver[T]) scoreOfBest(share float64) T {
	var sample [64]T
	for i := range sample {
		sample[i] = s.Scores[scattered(i, len(s.Scores))]
	}
	slices.Sort(sample[:])
	score := sample[len(sample)-2-int(share*float64(len(sample)))]
	if math.IsNaN(float64(score)) {
		return s.LowestScore
	}
	return score
}

// scattered returns the place of sample i among n. Steps of the golden ratio do not fall
// in time with any pattern in the scores.
func scattered(i, n int) int { return int(uint64(uint32(i)*0x9e3779b9) * uint64(n) >> 32) }

// selectFrom lists, in room, the boxes that score at least lowest. It also returns the bits
// of their keys that may vary.
func (s *solver[T]) selectFrom(room []item, lowest T) (items []item, varying uint32) {
	items = scratch.Resized(room, len(s.Scores))
	whole := len(s.Scores) / lanes * lanes
	n, ones, zeros := s.SelectScores(items, s.Scores[:whole], 0, lowest)
	more, moreOnes, moreZeros := selectScores(items[n:], s.Scores[whole:], int32(whole), lowest)
	return items[:n+more], (ones | moreOnes) & (zeros | moreZeros)
}

// sortByScore ranks what selectFrom listed.
func (s *solver[T]) sortByScore(items []item, varying uint32) {
	s.sort(items, varying)
	if !isSingle[T]() {
		s.sort(items, rekey(items, func(i int) uint32 { return uint32(descending(s.Scores[i]) >> 32) }))
	}
}

// suppress returns the first limit ranked boxes that are kept.
func (s *solver[T]) suppress(limit int) []item {
	ranked, classes := s.ranked, s.Classes
	if classes == nil {
		return s.suppressClass(ranked, s.selected, limit)
	}
	s.isKept = scratch.Resized(s.isKept, len(classes))
	clear(s.isKept)
	for class := range s.byClass(ranked) {
		for _, it := range s.suppressClass(class, class, min(limit, s.MaxPerClass)) {
			s.isKept[indexOf(it)] = true
		}
	}
	n := 0
	for _, it := range ranked {
		ranked[n] = it
		n += bit(s.isKept[indexOf(it)])
	}
	return ranked[:min(n, limit)]
}

// byClass yields a copy of the items of each class, in the order that they had.
func (s *solver[T]) byClass(items []item) iter.Seq[[]item] {
	return func(yield func([]item) bool) {
		classes := s.Classes
		s.grouped = append(s.grouped[:0], items...)
		s.sort(s.grouped, rekey(s.grouped, func(i int) uint32 { return uint32(classes[i]) }))
		s.sort(s.grouped, rekey(s.grouped, func(i int) uint32 { return uint32(int64(classes[i]) >> 32) }))
		for rest := s.grouped; len(rest) > 0; {
			n, class := 1, classes[indexOf(rest[0])]
			for n < len(rest) && classes[indexOf(rest[n])] == class {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// suppressClass reduces ranked, boxes of one class, to the first limit that are kept.
// members is the same boxes in the order that is quickest to read.
func (s *solver[T]) suppressClass(ranked, members []item, limit int) []item {
	if s.Shape != Upright {
		return s.suppressSolids(ranked, limit)
	}
	finite := s.fillLeaves(members)
	if !finite {
		ranked = s.dropInfinite(ranked)
		s.fillLeaves(ranked)
	}
	if len(ranked) <= 1 || s.IoU == 1 {
		return ranked[:min(len(ranked), limit)]
	}
	s.arrange()
	s.buildLevels()
	s.keyBySlot(ranked)
	return s.keepBest(spareVisits*int64(len(ranked)), ranked, limit)
}

// dropInfinite removes from ranked the boxes with a corner that is not finite.
func (s *solver[T]) dropInfinite(ranked []item) []item {
	return slices.DeleteFunc(ranked, func(it item) bool { return !s.isFinite(indexOf(it)) })
}

func withoutLowestBit(mask uint16) uint16 { return mask & (mask - 1) }

// bit lets a loop filter without a branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
