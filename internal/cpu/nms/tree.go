package nms

import (
	"math"
	"math/bits"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A tree holds the boxes of one class that are neither kept nor dropped yet.
//
// It is searched for fanOut boxes at a time and level by level, so each loop is
// a long run of independent comparisons with no branch to mispredict.
type tree[T Float] struct {
	// The children of node k are the nodes from k*fanOut+1, and the leaves come last.
	nodes, leaves []node[T]
	depth         int    // the number of levels above the leaves
	order         []item // the boxes in the leaves
	// live has a bit for each entry of each node that may still hold a box.
	live  []uint16
	slots []slot // scratch, by a box's index

	batch        []item // the boxes in probes
	probes       [1]node[T]
	visits, next []uint32
	hits         []uint16
	prefetched   T // only keeps prefetch from being compiled away
}

// A slot is an entry of the tree: fanOut times its node's number, plus its own.
type slot uint32

func (p slot) node() uint32  { return uint32(p) / fanOut }
func (p slot) entry() uint32 { return uint32(p) % fanOut }

// slotAbove returns the entry of its parent that stands for node k.
func slotAbove(k uint32) slot { return slot(k - 1) }

func (t *tree[T]) remove(p slot) { t.live[p.node()] &^= 1 << p.entry() }

// liveBit returns 1 if a slot is live, and else 0.
func liveBit(live []uint16, p slot) int { return int(uint32(live[p.node()]) >> p.entry() & 1) }

// fillLeaves sizes the tree for some boxes and packs them into its leaves. It reports
// whether all their areas are finite.
func (s *solver[T]) fillLeaves(boxes []item) bool {
	leaves := nodesFor(len(boxes))
	first, depth := levelsAbove(leaves)
	s.depth = depth
	s.nodes = scratch.Resized(s.nodes, first+leaves)
	s.leaves = s.nodes[first:]
	s.order = scratch.Resized(s.order, leaves*fanOut)[:len(boxes)] // with room to pad
	copy(s.order, boxes)

	most := (leaves + 1) * fanOut // every probe visits every leaf, and expandVisits writes past that
	s.visits, s.next, s.hits = scratch.Resized(s.visits, most), scratch.Resized(s.next, most), scratch.Resized(s.hits, most)
	return s.packLeaves(s.order)
}

func (s *solver[T]) packLeaves(boxes []item) bool {
	boxes = pad(boxes)
	return s.PackBoxes(s.leaves[:len(boxes)/fanOut], s.Numbers, boxes, &s.Format)
}

// packArranged is packLeaves of the order, whose boxes by now lie anywhere in memory.
func (s *solver[T]) packArranged() {
	const part = 4 * fanOut
	if len(s.nodes) <= cachedNodes {
		s.packLeaves(s.order)
		return
	}
	boxes := pad(s.order)
	for first := 0; first < len(boxes); first += part {
		end := min(first+part, len(boxes))
		s.PrefetchBoxes(s.Numbers, boxes[end:min(end+part, len(boxes))])
		s.PackBoxes(s.leaves[first/fanOut:end/fanOut], s.Numbers, boxes[first:end], &s.Format)
	}
}

// prefetchBoxes does nothing. Its twin asks for the items' boxes in the cache.
func prefetchBoxes[T Float](boxes []T, items []item) {} //nolint:revive // the twin finds them by name

// pad repeats the last box, which changes no hull, to fill a whole number of nodes.
func pad(boxes []item) []item {
	for len(boxes)%fanOut != 0 {
		boxes = append(boxes, boxes[len(boxes)-1])
	}
	return boxes
}

// buildLevels builds the levels above the leaves, and makes every box live.
func (s *solver[T]) buildLevels() {
	first := len(s.nodes) - len(s.leaves)
	s.live, s.slots = scratch.Resized(s.live, len(s.nodes)), scratch.Resized(s.slots, len(s.Scores))
	slots, next := s.slots, slot(first*fanOut)
	for _, it := range s.order {
		slots[indexOf(it)] = next
		next++
	}
	s.markLive(first, len(s.order))
	for count := len(s.leaves); first > 0; count = nodesFor(count) {
		children := s.nodes[first : first+count]
		first = (first - 1) / fanOut
		s.nodes[first+(count-1)/fanOut] = emptyNode[T]()
		for k := 0; k < count; k += fanOut {
			s.EncloseNodes(&s.nodes[first+k/fanOut], children[k:min(k+fanOut, count)])
		}
		s.markLive(first, count)
	}
}

// keyBySlot makes each box's slot its key.
func (t *tree[T]) keyBySlot(boxes []item) {
	slots := t.slots
	for at, it := range boxes {
		boxes[at] = itemOf(uint32(slots[indexOf(it)]), indexOf(it))
	}
}

// markLive marks the entries of the level that starts at node first as live.
func (t *tree[T]) markLive(first, entries int) {
	level := t.live[first : first+nodesFor(entries)]
	for k := range level {
		level[k] = math.MaxUint16
	}
	level[len(level)-1] >>= len(level)*fanOut - entries
}

// levelsAbove returns the number of nodes, and of levels, above so many leaves.
func levelsAbove(leaves int) (nodes, levels int) {
	for room := 1; room < leaves; room *= fanOut {
		nodes += room
		levels++
	}
	return nodes, levels
}

func nodesFor(entries int) int { return ints.CeilDiv(entries, fanOut) }

// takeBatch moves the first fanOut live boxes of ranked from the tree to the
// probes, and returns the boxes that it did not reach.
func (s *solver[T]) takeBatch(ranked []item) []item {
	s.batch = scratch.Resized(s.batch, fanOut)
	n, seen := s.FirstLive(s.batch, ranked, s.live)
	s.batch = s.batch[:n]
	for _, it := range s.batch {
		s.remove(slot(keyOf(it)))
	}
	if n > 0 {
		s.PackBoxes(s.probes[:], s.Numbers, pad(s.batch), &s.Format)
	}
	return ranked[seen:]
}

// firstLive copies live boxes from ranked to batch until it has fanOut. It returns
// how many, and how many it has seen.
func firstLive(batch, ranked []item, live []uint16) (n, seen int) {
	for at, it := range ranked {
		batch[n] = it
		n += liveBit(live, slot(keyOf(it)))
		if n == fanOut {
			return n, at + 1
		}
	}
	return n, len(ranked)
}

// everyProbe visits node 0, and everyEntry has all of it live.
var (
	everyProbe = [fanOut]uint32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
	everyEntry = []uint16{math.MaxUint16}
)

// keptProbes returns the probes that no better one suppresses.
func (s *solver[T]) keptProbes() []uint32 {
	n := len(s.batch)
	s.CompareNodes(s.hits, everyProbe[:n], s.probes[:], everyEntry, &s.probes[0], s.IoU)
	kept := s.visits[:0]
	for rest := uint16(1<<n - 1); rest != 0; {
		probe := bits.TrailingZeros16(rest)
		kept = append(kept, uint32(probe))
		rest = withoutLowestBit(rest) &^ s.hits[probe]
	}
	return kept
}

// removeOverlaps removes the boxes that overlap one of the given probes too much.
// It returns the number of visits that took.
func (s *solver[T]) removeOverlaps(probes []uint32) (total int) {
	visits, next, hits, live := probes, s.next, s.hits, s.live
	for range s.depth {
		s.CompareNodes(hits, visits, s.nodes, live, &s.probes[0], s.IoU)
		n := s.ExpandVisits(next, visits, hits)
		total += len(visits)
		visits, next = next[:n], visits[:cap(visits)]
	}
	if len(s.nodes) > cachedNodes {
		s.prefetch(visits)
	}
	s.CompareNodes(hits, visits, s.nodes, live, &s.probes[0], s.IoU)
	for at, hit := range hits[:len(visits)] {
		k := visits[at] / fanOut
		live[k] &^= hit
		// An empty node leaves its parent, so that no later probe is drawn to it.
		for ; live[k] == 0 && k > 0; k = slotAbove(k).node() {
			s.remove(slotAbove(k))
		}
	}
	return total + len(visits)
}

// cachedNodes is about as many nodes as stay in a core's own cache.
const cachedNodes = 4096

// prefetch reads a little of each field of the visited nodes. The loop is so short that
// the processor waits for all those cache lines at once, and not for a few at a time.
func (t *tree[T]) prefetch(visits []uint32) {
	var sum T
	for _, visit := range visits {
		n := &t.nodes[visit/fanOut]
		sum += n[left][0] + n[top][0] + n[right][0] + n[bottom][0] + n[area][0]
	}
	t.prefetched = sum
}
