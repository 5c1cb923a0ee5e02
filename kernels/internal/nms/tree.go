package nms

import (
	"math"
	"math/bits"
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
	live   []uint16
	places []uint32 // scratch, by a box's index

	batch        []item // the boxes in probes
	probes       [1]node[T]
	visits, next []uint32
	hits         []uint16
	fetched      T // only keeps fetch from being compiled away
}

// plant sizes the tree for some boxes and packs them into its leaves. It reports
// whether all their areas are finite.
func (s *solver[T]) plant(boxes []item) bool {
	leaves, first := (len(boxes)+fanOut-1)/fanOut, 0
	s.depth = 0
	for room := 1; room < leaves; room *= fanOut {
		first += room
		s.depth++
	}
	s.nodes = resize(s.nodes, first+leaves)
	s.leaves = s.nodes[first:]
	s.order = resize(s.order, leaves*fanOut)[:len(boxes)] // with room to pad
	copy(s.order, boxes)

	most := (leaves + 1) * fanOut // every probe visits every leaf, and expandVisits writes past that
	s.visits, s.next, s.hits = resize(s.visits, most), resize(s.next, most), resize(s.hits, most)
	return s.packLeaves(s.order)
}

func (s *solver[T]) packLeaves(boxes []item) bool {
	boxes = pad(boxes)
	return s.packBoxes(s.leaves[:len(boxes)/fanOut], s.Boxes, boxes, &s.Format)
}

// pad repeats the last box, which changes no hull, to fill a whole number of nodes.
func pad(boxes []item) []item {
	for len(boxes)%fanOut != 0 {
		boxes = append(boxes, boxes[len(boxes)-1])
	}
	return boxes
}

// grow builds the levels above the leaves, and makes every box live. The key of each
// ranked box becomes its place: fanOut times its leaf's number, plus its entry.
func (s *solver[T]) grow(ranked []item) {
	first := len(s.nodes) - len(s.leaves)
	s.live, s.places = resize(s.live, len(s.nodes)), resize(s.places, len(s.Scores))
	places, place := s.places, uint32(first*fanOut)
	for _, it := range s.order {
		places[indexOf(it)] = place
		place++
	}
	for at, it := range ranked {
		ranked[at] = item(places[indexOf(it)])<<32 | item(uint32(it))
	}
	for count := s.enliven(first, len(s.order)); first > 0; count = s.enliven(first, count) {
		children := s.nodes[first : first+count]
		first = (first - 1) / fanOut
		s.nodes[first+(count-1)/fanOut] = emptyNode[T]()
		for k := 0; k < count; k += fanOut {
			s.encloseNodes(&s.nodes[first+k/fanOut], children[k:min(k+fanOut, count)])
		}
	}
}

// enliven marks the entries of the level that starts at node first as live, and
// returns its number of nodes.
func (t *tree[T]) enliven(first, entries int) int {
	level := t.live[first : first+(entries+fanOut-1)/fanOut]
	for k := range level {
		level[k] = math.MaxUint16
	}
	level[len(level)-1] >>= len(level)*fanOut - entries
	return len(level)
}

// takeBatch moves the first fanOut live boxes of ranked from the tree to the
// probes, and returns the boxes that it did not reach.
func (s *solver[T]) takeBatch(ranked []item) []item {
	s.batch = resize(s.batch, fanOut)
	n, seen := s.firstLive(s.batch, ranked, s.live)
	s.batch = s.batch[:n]
	for _, it := range s.batch {
		place := it >> 32
		s.live[place/fanOut] &^= 1 << (place % fanOut)
	}
	if n > 0 {
		s.packBoxes(s.probes[:], s.Boxes, pad(s.batch), &s.Format)
	}
	return ranked[seen:]
}

// firstLive copies live boxes from ranked to batch until it has fanOut. It returns
// how many, and how many it has seen.
func firstLive(batch, ranked []item, live []uint16) (n, seen int) {
	for at, it := range ranked {
		batch[n] = it
		if n += int(uint32(live[it>>32/fanOut]) >> (it >> 32 % fanOut) & 1); n == fanOut {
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

// playOff returns the probes that no better one suppresses.
func (s *solver[T]) playOff() []uint32 {
	n := len(s.batch)
	s.compareNodes(s.hits, everyProbe[:n], s.probes[:], everyEntry, &s.probes[0], s.IoU)
	winners := s.visits[:0]
	for rest := uint16(1<<n - 1); rest != 0; {
		probe := bits.TrailingZeros16(rest)
		winners = append(winners, uint32(probe))
		rest &= (rest - 1) &^ s.hits[probe]
	}
	return winners
}

// removeOverlaps removes the boxes that overlap one of the given probes too much.
func (s *solver[T]) removeOverlaps(probes []uint32) {
	visits, next, hits, live := probes, s.next, s.hits, s.live
	for range s.depth {
		s.compareNodes(hits, visits, s.nodes, live, &s.probes[0], s.IoU)
		n := s.expandVisits(next, visits, hits)
		visits, next = next[:n], visits[:cap(visits)]
	}
	if len(s.nodes) > cachedNodes {
		s.fetch(visits)
	}
	s.compareNodes(hits, visits, s.nodes, live, &s.probes[0], s.IoU)
	for at, hit := range hits[:len(visits)] {
		k := visits[at] / fanOut
		live[k] &^= hit
		// An empty node leaves its parent, so that no later probe is drawn to it.
		for ; live[k] == 0 && k > 0; k = (k - 1) / fanOut {
			live[(k-1)/fanOut] &^= 1 << ((k - 1) % fanOut)
		}
	}
}

// cachedNodes is about as many nodes as stay in a core's own cache.
const cachedNodes = 4096

// fetch reads a little of each field of the visited nodes. The loop is so short that
// the processor waits for all those cache lines at once, and not for a few at a time.
func (t *tree[T]) fetch(visits []uint32) {
	var sum T
	for _, visit := range visits {
		n := &t.nodes[visit/fanOut]
		sum += n[left][0] + n[top][0] + n[right][0] + n[bottom][0] + n[area][0]
	}
	t.fetched = sum
}
