package nms

import (
	"math"
	"slices"
)

const (
	usualVisits = 6 // of a probe to a level, at most, in a tree that suits its boxes
	spareVisits = 8 // beyond those, for each box: a good part of what a rebuild costs
)

// keepBest reduces ranked, the boxes of the tree, to the first limit that are kept.
// It rebuilds the tree, once, if the search wastes its budget of visits.
func (s *solver[T]) keepBest(budget int64, ranked []item, limit int) []item {
	kept, rest := s.keepWithin(&budget, ranked, limit, false)
	if len(rest) > 0 && len(kept) < limit {
		budget = math.MaxInt64 / 2
		more, _ := s.keepWithin(&budget, s.rebuild(rest), limit-len(kept), false)
		kept = append(kept, more...)
	}
	return kept
}

// keepWithin is keepBest that stops when the budget is spent, and also returns the boxes that it
// did not reach. hasOthers says that the tree holds worse boxes than the ranked too.
func (s *solver[T]) keepWithin(budget *int64, ranked []item, limit int, hasOthers bool) (kept, rest []item) {
	for kept, rest = ranked[:0], ranked; len(rest) > 0 && len(kept) < limit && *budget >= 0; {
		rest = s.takeBatch(rest)
		probes := s.keptProbes()
		for _, probe := range probes {
			kept = append(kept, s.batch[probe])
		}
		if (len(rest) > 0 || hasOthers) && len(kept) < limit {
			*budget -= int64(s.removeOverlaps(probes) - usualVisits*(s.depth+1)*len(probes))
		}
	}
	return kept[:min(len(kept), limit)], rest
}

// rebuild makes a better tree of the live boxes among ranked, and returns those.
func (s *solver[T]) rebuild(ranked []item) []item {
	ranked = slices.DeleteFunc(ranked, func(it item) bool { return liveBit(s.live, slot(keyOf(it))) == 0 })
	if len(ranked) > 0 {
		s.fillLeaves(ranked)
		s.bisect()
		s.buildLevels()
		s.keyBySlot(ranked)
	}
	return ranked
}
