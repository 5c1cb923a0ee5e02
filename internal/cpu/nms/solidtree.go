package nms

import (
	"math"
	"math/bits"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/iou"
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
)

// A finder finds, among the boxes of a class, those that overlap one of them. It serves
// what the tree of tree.go does not: boxes that are not upright, and soft NMS, which needs
// each IoU and can take only one box at a time.
type finder[T Float] interface {
	// Build makes all the members live.
	Build(boxes *Boxes[T], members []item) *layout
	// Find appends the live boxes whose IoU with the one in a slot is above limit, leaf by leaf.
	Find(found []overlap[T], p slot, limit T) []overlap[T]
}

// An overlap is a box that a finder found.
type overlap[T Float] struct {
	slot slot
	iou  T
}

// A layout says where a finder has its boxes. Nodes are numbered as in a tree.
type layout struct {
	firstLeaf uint32
	live      []uint16
	slots     []slot // of each member
}

// remove takes a box out, and with it any node that is left empty.
func (l *layout) remove(p slot) {
	for l.live[p.node()] &^= 1 << p.entry(); l.live[p.node()] == 0 && p.node() > 0; {
		p = slotAbove(p.node())
		l.live[p.node()] &^= 1 << p.entry()
	}
}

// A solidTree is a finder of boxes of type T, whose solids have type B.
type solidTree[T, B Float] struct {
	layout
	overlapBlocks func(quotients []B, hits []uint16, blocks []block[B], probe *solid[B], limit B)

	shape   Shape
	solids  []solid[B]    // of each member
	rotated []iou.Rotated // likewise, or one to spare
	points  []point[B]    // in the leaves' order
	blocks  []block[B]

	pending   []uint32
	quotients [fanOut]B
	hits      [1]uint16
}

// finder returns the one for the problem's shape.
func (s *solver[T]) finder() finder[T] {
	if s.Shape == Rotated && isSingle[T]() {
		s.wideTree.overlapBlocks = double.OverlapBlocks
		return &s.wideTree
	}
	s.solidTree.overlapBlocks = s.OverlapBlocks
	return &s.solidTree
}

func (t *solidTree[T, B]) Build(boxes *Boxes[T], members []item) *layout {
	n, each := len(members), bit(boxes.Shape == Rotated)
	t.shape, t.solids, t.points = boxes.Shape, scratch.Resized(t.solids, n), scratch.Resized(t.points, n)
	t.rotated = scratch.Resized(t.rotated, 1+each*n)
	for m, it := range members {
		readSolid(&t.solids[m], &t.rotated[each*m], boxes, indexOf(it))
		t.points[m] = point[B]{t.pointOf(&t.solids[m]), uint32(m)}
	}
	if t.shape == Volume {
		bisectPoints(t.points, t.widestAxis)
	} else {
		bisectPoints(t.points, widestAxis[B])
	}

	first, _ := levelsAbove(nodesFor(n))
	t.firstLeaf, t.slots = uint32(first), scratch.Resized(t.slots, n)
	t.blocks, t.live = scratch.Resized(t.blocks, first+nodesFor(n)), scratch.Resized(t.live, first+nodesFor(n))
	clear(t.live)
	for i, p := range t.points {
		t.slots[p.index] = slot(first*fanOut + i)
		t.put(t.slots[p.index], &t.solids[p.index])
	}
	for k := len(t.blocks) - 1; k > 0; k-- {
		if t.live[k] != 0 {
			hull := hullOf(&t.blocks[k], bits.Len16(t.live[k]))
			t.put(slotAbove(uint32(k)), &hull)
		}
	}
	return &t.layout
}

func (t *solidTree[T, B]) put(p slot, s *solid[B]) {
	setEntry(&t.blocks[p.node()], int(p.entry()), s)
	t.live[p.node()] |= 1 << p.entry()
}

// hullOf returns the solid that stands for the first entries of a block.
func hullOf[T Float](b *block[T], entries int) (hull solid[T]) {
	for axis := range upper {
		hull[axis], hull[upper+axis] = slices.Min(b[axis][:entries]), slices.Max(b[upper+axis][:entries])
	}
	hull[volume] = slices.Min(b[volume][:entries])
	return hull
}

// pointOf locates a flat solid as the function of that name does, and any other by its
// centre and the logarithm of its volume.
func (t *solidTree[T, B]) pointOf(s *solid[B]) [4]B {
	x1, y1, x2, y2 := s[0]/4, s[1]/4, s[upper]/4, s[upper+1]/4
	switch {
	case x1 > x2:
		return [4]B{}
	case t.shape == Volume:
		return [4]B{x1 + x2, y1 + y2, s[2]/4 + s[upper+2]/4, logarithm(s[volume])}
	}
	return [4]B{x1 + x2, y1 + y2, logarithm(x2 - x1), logarithm(y2 - y1)}
}

// widestAxis is the function of that name for the points of volumes.
func (t *solidTree[T, B]) widestAxis(points []point[B]) int {
	const (
		samples    = 16
		likeAShift = 3 * octave // of the volume
	)
	var spread [4]float64
	step, n := max(1, len(points)/samples), 0.0
	for i := step; i < len(points); i += step {
		p, q := &points[i], &points[i-step]
		a, b := &t.solids[p.index], &t.solids[q.index]
		for axis := range upper {
			if sides := float64(a[upper+axis]-a[axis]) + float64(b[upper+axis]-b[axis]); sides > 0 {
				spread[axis] += 4 * math.Abs(float64(p.at[axis]-q.at[axis])) / sides
			}
		}
		spread[3] += math.Abs(float64(p.at[3]-q.at[3])) / likeAShift
		n++
	}
	if spread[3] > n {
		return 3
	}
	return max(slices.Index(spread[:], slices.Max(spread[:])), 0)
}

func (t *solidTree[T, B]) Find(found []overlap[T], p slot, limit T) []overlap[T] {
	first := slot(t.firstLeaf * fanOut)
	own := t.points[p-first].index
	t.pending = append(t.pending[:0], 0)
	for at := 0; at < len(t.pending); at++ {
		k := t.pending[at]
		t.overlapBlocks(t.quotients[:], t.hits[:], t.blocks[k:k+1], &t.solids[own], B(limit))
		for hit := t.hits[0] & t.live[k]; hit != 0; hit = withoutLowestBit(hit) {
			e := bits.TrailingZeros16(hit) % fanOut
			other := slot(k*fanOut + uint32(e))
			switch {
			case k < t.firstLeaf:
				t.pending = append(t.pending, uint32(other)+1)
			case t.shape != Rotated:
				found = append(found, overlap[T]{other, T(t.quotients[e])})
			default:
				if iou := T(t.rotated[own].IoU(&t.rotated[t.points[other-first].index])); iou > limit {
					found = append(found, overlap[T]{other, iou})
				}
			}
		}
	}
	return found
}

// suppressSolids is suppressClass for boxes that are not upright.
func (s *solver[T]) suppressSolids(ranked []item, limit int) []item {
	ranked = s.dropInfinite(ranked)
	if len(ranked) <= 1 || s.IoU == 1 {
		return ranked[:min(len(ranked), limit)]
	}
	finder := s.finder()
	l, kept := finder.Build(&s.Boxes, ranked), ranked[:0]
	for m, p := range l.slots {
		if liveBit(l.live, p) == 0 {
			continue
		}
		if kept = append(kept, ranked[m]); len(kept) == limit {
			break
		}
		l.remove(p)
		s.found = finder.Find(s.found[:0], p, s.IoU)
		for _, o := range s.found {
			l.remove(o.slot)
		}
	}
	return kept
}
