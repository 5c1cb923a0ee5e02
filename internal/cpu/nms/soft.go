package nms

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/iou"
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A Scored is a box with the score that it has now.
type Scored[T Float] struct {
	Score T
	Index int32
}

func (a Scored[T]) before(b Scored[T]) bool {
	return a.Score > b.Score || a.Score == b.Score && a.Index < b.Index
}

// A tournament knows the best live box under each entry of a finder's nodes.
type tournament[T Float] struct {
	*layout
	entries []Scored[T] // by slot
	winners []slot      // the best entry of each node
}

// AppendSoft appends the boxes that soft NMS takes, in order. p.IoU is where linear decay
// starts, which a sigma of 0 selects. No score that it takes is negative, but for -Inf.
func AppendSoft[T Float](kept []Scored[T], p Problem[T], sigma float64) []Scored[T] {
	s, pool := borrowSolver[T]()
	defer pool.Put(s)
	return s.solveSoft(kept, p, sigma)
}

func (s *solver[T]) solveSoft(kept []Scored[T], p Problem[T], sigma float64) []Scored[T] {
	s.Problem, s.taken = p, s.taken[:0]
	s.selected, _ = s.selectFrom(s.selected, p.LowestScore)
	limit := min(p.MaxOutput, p.MaxPerClass)
	if members := s.dropInfinite(s.selected); p.Classes == nil {
		s.decayClass(members, limit, sigma)
	} else {
		for class := range s.byClass(members) {
			s.decayClass(class, limit, sigma)
		}
		// Scores only fall, so this is the order in which the classes take turns.
		slices.SortFunc(s.taken, func(a, b Scored[T]) int {
			return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Index, b.Index))
		})
	}
	s.Problem = Problem[T]{}
	return append(kept, s.taken[:min(len(s.taken), p.MaxOutput)]...)
}

// decayClass takes up to limit of the boxes of a class.
func (s *solver[T]) decayClass(members []item, limit int, sigma float64) {
	if len(members) == 0 {
		return
	}
	finder, t, above := s.finder(), &s.tournament, s.IoU
	if sigma > 0 {
		above = 0
	}
	t.start(finder.Build(&s.Boxes, members), members, s.Scores)
	for ; limit > 0 && t.live[0] != 0; limit-- {
		p := t.best()
		s.taken = append(s.taken, t.entries[p])
		t.live[p.node()] &^= 1 << p.entry()
		s.found = finder.Find(s.found[:0], p, above)
		t.scale(s.found, s.weightsOf(s.found, sigma), s.LowestScore)
		t.replay(p.node())
	}
}

// weightsOf returns what the score of each box is multiplied by.
func (s *solver[T]) weightsOf(found []overlap[T], sigma float64) []float64 {
	s.weights = scratch.Resized(s.weights, ints.RoundUp(len(found), lanes))
	for i, o := range found {
		s.weights[i] = float64(o.iou)
	}
	if clear(s.weights[len(found):]); sigma > 0 {
		s.Gaussians(s.weights, sigma)
		return s.weights
	}
	for i, o := range found {
		s.weights[i] = float64(1 - o.iou)
	}
	return s.weights
}

// gaussians turns IoUs into weights.
func gaussians(values []float64, sigma float64) {
	for i, v := range values {
		values[i] = iou.Gaussian(v, sigma)
	}
}

func (t *tournament[T]) start(l *layout, members []item, scores []T) {
	t.layout, t.entries, t.winners = l, scratch.Resized(t.entries, len(l.live)*fanOut), scratch.Resized(t.winners, len(l.live))
	for m, it := range members {
		t.entries[l.slots[m]] = Scored[T]{scores[indexOf(it)], int32(indexOf(it))}
	}
	for k := len(l.live) - 1; k >= 0; k-- {
		if l.live[k] != 0 {
			t.play(uint32(k))
		}
	}
}

// best returns the slot of the best box.
func (t *tournament[T]) best() slot {
	p := t.winners[0]
	for p.node() < t.firstLeaf {
		p = t.winners[p+1]
	}
	return p
}

// play finds the winner of a node that is not empty, and enters it in the node above.
func (t *tournament[T]) play(k uint32) {
	entries, rest := (*[fanOut]Scored[T])(t.entries[k*fanOut:]), t.live[k]
	winner := bits.TrailingZeros16(rest) % fanOut
	for rest = withoutLowestBit(rest); rest != 0; rest = withoutLowestBit(rest) {
		if e := bits.TrailingZeros16(rest) % fanOut; entries[e].before(entries[winner]) {
			winner = e
		}
	}
	if t.winners[k] = slot(k*fanOut + uint32(winner)); k > 0 {
		t.entries[slotAbove(k)] = entries[winner]
	}
}

// replay plays a node again, and then those above it whose winner may have changed.
func (t *tournament[T]) replay(k uint32) {
	for {
		if t.live[k] != 0 {
			t.play(k)
		}
		if k == 0 {
			return
		}
		p, empty := slotAbove(k), t.live[k] == 0
		if k = p.node(); empty {
			t.live[k] &^= 1 << p.entry()
		}
		if t.winners[k] != p && (empty || !t.entries[p].before(t.entries[t.winners[k]])) {
			return
		}
	}
}

// scale multiplies the scores of some boxes, and removes those that fall below lowest.
func (t *tournament[T]) scale(found []overlap[T], weights []float64, lowest T) {
	changed := 0
	for i, o := range found {
		k, score := o.slot.node(), &t.entries[o.slot].Score
		changed |= bit(o.slot == t.winners[k])
		*score *= T(weights[i])
		t.live[k] &^= uint16(bit(!(*score >= lowest))) << o.slot.entry()
		if isLast := i+1 == len(found) || found[i+1].slot.node() != k; isLast && changed != 0 {
			t.replay(k)
			changed = 0
		}
	}
}
