package nms

import (
	"math/bits"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
)

// Of a detector's boxes most are dropped before their turn comes, so ranking them is wasted.
// The best few are therefore ranked and suppress the rest first. Then only what is left is ranked.

const (
	// fewestStaged is the fewest candidates that repay a second sort.
	fewestStaged = 256
	// The first stage has about one in so many candidates.
	firstShare = 8
)

// suppressInStages returns the first limit of the selected boxes that are kept, if this way suits them.
func (s *solver[T]) suppressInStages(limit int) (kept []item, ok bool) {
	if s.Classes != nil || s.Shape != Upright || s.IoU == 1 || len(s.selected) < fewestStaged || !s.fillLeaves(s.selected) {
		return nil, false
	}
	s.arrange()
	s.buildLevels()
	budget := spareVisits * int64(len(s.selected))

	s.ranked, _ = s.selectFrom(s.ranked, s.scoreOfFirstStage())
	kept, _ = s.keepWithin(&budget, s.rankStage(s.ranked), limit, true)
	if n := len(kept); n < limit {
		more := s.keepBest(budget, s.rankStage(s.survivors(kept[n:])), limit-n)
		kept = kept[:n+len(more)] // the survivors were appended right after the kept
	}
	return kept, true
}

// rankStage makes a list of the tree's boxes ready for keepBest.
func (s *solver[T]) rankStage(items []item) []item {
	s.sortByScore(items, varyingBits(items))
	s.keyBySlot(items)
	return items
}

// scoreOfFirstStage estimates it from a sample of the selected boxes.
func (s *solver[T]) scoreOfFirstStage() T {
	const samples = 64
	var best [samples / firstShare]T // falling
	for i := range samples {
		score, at := s.Scores[indexOf(s.selected[scattered(i, len(s.selected))])], min(i, len(best))
		for ; at > 0 && best[at-1] < score; at-- {
			if at < len(best) {
				best[at] = best[at-1]
			}
		}
		if at < len(best) {
			best[at] = score
		}
	}
	return best[len(best)-1]
}

// survivors appends the boxes that are still in the tree, as selectFrom would list them.
func (s *solver[T]) survivors(items []item) []item {
	s.marks = scratch.Resized(s.marks, len(s.Scores)/64+1)
	clear(s.marks)
	marks, order, scores := s.marks, s.order, s.Scores
	for leaf, live := range s.live[len(s.nodes)-len(s.leaves):] {
		for ; live != 0; live = withoutLowestBit(live) {
			i := uint(indexOf(order[leaf*fanOut+bits.TrailingZeros16(live)]))
			marks[i/64] |= 1 << (i % 64)
		}
	}
	for word, marked := range marks {
		for ; marked != 0; marked &= marked - 1 {
			i := 64*word + bits.TrailingZeros64(marked)
			items = append(items, itemOf(uint32(descending(scores[i])), i))
		}
	}
	return items
}
