// Package nms is greedy non-maximum suppression without the N×N work.
//
// It has three parts. A radix sort ranks the candidates (sort.go). The boxes of
// a class are put in an order that brings like boxes together (arrange.go), and
// packed in that order into a tree (tree.go). Then each box that is still in the
// tree when its turn comes is kept, and removes from the tree all that it overlaps.
//
// Only the tree decides anything, and it is exact in any order, so a poor
// arrangement costs time and never changes the answer.
package nms

import (
	"math"
	"slices"
	"sync"
)

// Float is the type of coordinates and scores.
type Float interface{ float32 | float64 }

// A Problem is one suppression, already validated.
type Problem[T Float] struct {
	Boxes, Scores []T
	Classes       []int // nil for one class
	Sized         bool  // a box ends in its width and height, not a second corner
	Centred       bool  // a sized box begins with its centre, not a corner
	IoU           T
	LowestScore   T // the lowest score that may be kept
	MaxOutput     int
	MaxPerClass   int
}

// Solve returns the indices of the boxes to keep, best first.
func Solve[T Float](p Problem[T]) []int {
	pool := &solvers[sizeOf[T]()/8]
	s, ok := pool.Get().(*solver[T])
	if !ok {
		s = new(solver[T])
	}
	s.Problem = p
	kept := s.solve()
	indices := make([]int, len(kept))
	for i, k := range kept {
		indices[i] = int(k)
	}
	s.Problem = Problem[T]{}
	pool.Put(s)
	return indices
}

// solvers holds idle solvers for float32 and for float64.
var solvers [2]sync.Pool

// A solver is a problem and the scratch memory to solve it.
type solver[T Float] struct {
	Problem[T]
	sorter   sorter
	arranger arranger[T]
	tree     tree[T]

	keys    []uint64 // what each box is being sorted by
	ranked  []int32
	grouped []int32
	isKept  []bool
	rects   []rect[T]
}

// solve tries the best few candidates first, and more only if they do not fill
// the output. That is exact because no box depends on a worse one.
func (s *solver[T]) solve() []int32 {
	const growth = 8
	limit := s.MaxOutput
	if s.Classes == nil {
		limit = min(limit, s.MaxPerClass)
	}
	s.keys = resize(s.keys, len(s.Scores))
	for depth := int64(min(limit, len(s.Scores))) * growth; ; depth *= growth {
		lowest := s.LowestScore
		if depth*4 < int64(len(s.Scores)) {
			lowest = max(lowest, s.scoreAtRank(int(depth)))
		}
		kept := s.suppress(s.rank(lowest), limit)
		if len(kept) == limit || lowest == s.LowestScore {
			return kept
		}
	}
}

// scoreAtRank estimates from a sample the score that about rank boxes reach.
func (s *solver[T]) scoreAtRank(rank int) T {
	var sample [128]T
	n := uint64(len(s.Scores))
	for i := range sample {
		// Steps of the golden ratio do not fall in time with any pattern in the scores.
		sample[i] = s.Scores[uint64(uint32(i)*0x9e3779b9)*n>>32]
	}
	slices.Sort(sample[:])
	score := sample[len(sample)-2-int(uint64(rank)*uint64(len(sample))/n)]
	if math.IsNaN(float64(score)) {
		return s.LowestScore
	}
	return score
}

// rank returns the boxes that score at least lowest, best first.
func (s *solver[T]) rank(lowest T) []int32 {
	s.ranked = resize(s.ranked, len(s.Scores))
	ranked, keys, n := s.ranked, s.keys[:len(s.Scores)], 0
	for i, score := range s.Scores {
		ranked[n], keys[i] = int32(i), descending(score)
		n += bit(score >= lowest)
	}
	s.sorter.sort(ranked[:n], keys)
	return ranked[:n]
}

// suppress reduces ranked, in place, to the first limit boxes that are kept.
func (s *solver[T]) suppress(ranked []int32, limit int) []int32 {
	if s.Classes == nil {
		return s.suppressClass(ranked, limit)
	}
	s.isKept = resize(s.isKept, len(s.Scores))
	for _, i := range ranked {
		s.keys[i], s.isKept[i] = uint64(s.Classes[i])^1<<63, false
	}
	s.grouped = append(s.grouped[:0], ranked...)
	s.sorter.sort(s.grouped, s.keys)
	for rest := s.grouped; len(rest) > 0; {
		n := 1
		for n < len(rest) && s.keys[rest[n]] == s.keys[rest[0]] {
			n++
		}
		for _, i := range s.suppressClass(rest[:n], min(limit, s.MaxPerClass)) {
			s.isKept[i] = true
		}
		rest = rest[n:]
	}
	n := 0
	for _, i := range ranked {
		ranked[n] = i
		n += bit(s.isKept[i])
	}
	return ranked[:min(n, limit)]
}

// suppressClass is suppress for boxes of one class.
func (s *solver[T]) suppressClass(ranked []int32, limit int) []int32 {
	ranked = s.loadRects(ranked)
	if len(ranked) <= 1 || s.IoU == 1 {
		return ranked[:min(len(ranked), limit)]
	}
	s.tree.build(s.rects, s.arranger.arrange(s.rects))
	kept := ranked[:0]
	for at, i := range ranked {
		if !s.tree.take(at) {
			continue
		}
		if kept = append(kept, i); len(kept) == limit {
			break
		}
		s.tree.removeOverlaps(&s.rects[at], s.IoU)
	}
	return kept
}

// resize returns a slice of n elements, whose values are arbitrary.
func resize[E any](s []E, n int) []E { return slices.Grow(s[:0], n)[:n] }

// bit lets a loop filter without a branch.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
