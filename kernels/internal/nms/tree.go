package nms

import (
	"math"
	"math/bits"
)

// fanOut is the number of entries in a node.
const fanOut = 16

// A node holds its entries field by field, for vector instructions. In a leaf an
// entry is a box. Above, it is the hull of a child's boxes with the least of
// their areas.
type node[T Float] struct {
	left, top, right, bottom, area [fanOut]T
}

// A tree holds the boxes that are neither kept nor dropped yet.
//
// One formula serves every level. On a box it is the IoU. On a hull it is no
// less than the IoU of any box inside, even after rounding, as each of its
// steps is monotonic. So no margin is needed at any threshold or scale.
type tree[T Float] struct {
	// The children of node k are the nodes from k*fanOut+1, and the leaves come last.
	nodes     []node[T]
	firstLeaf int
	// live has a bit for each entry of each node that may still hold a box.
	live []uint16
	// entries has the place of each box: fanOut times its leaf, plus its entry.
	entries []uint32
	queue   []int32
}

// build fills the leaves with rects in the given order, and the levels above with hulls.
func (t *tree[T]) build(rects []rect[T], order []int32) {
	leaves := (len(rects) + fanOut - 1) / fanOut
	t.firstLeaf = 0
	for room := 1; room < leaves; room *= fanOut {
		t.firstLeaf += room
	}
	size := t.firstLeaf + leaves
	t.nodes, t.live = resize(t.nodes, size), resize(t.live, size)
	t.entries, t.queue = resize(t.entries, len(rects)), resize(t.queue, size+fanOut)

	entries := t.entries
	for k := t.firstLeaf; k < size; k++ {
		leaf, members := &t.nodes[k], order[:min(fanOut, len(order))]
		for e, i := range members {
			r, e := &rects[i], e%fanOut
			leaf.left[e], leaf.top[e], leaf.right[e], leaf.bottom[e], leaf.area[e] = r.left, r.top, r.right, r.bottom, r.area()
			entries[i] = uint32(k*fanOut + e)
		}
		order = order[len(members):]
	}
	for first, count := t.firstLeaf, len(rects); ; first = (first - 1) / fanOut {
		count = t.seal(first, count)
		if first == 0 {
			return
		}
		enclose(t.nodes[(first-1)/fanOut:], t.nodes[first:first+count])
	}
}

// seal marks the entries of the level that starts at node first as live, empties
// the rest of its last node, and returns its number of nodes.
func (t *tree[T]) seal(first, entries int) int {
	full, rest := entries/fanOut, entries%fanOut
	for k := range full {
		t.live[first+k] = 1<<fanOut - 1
	}
	if rest == 0 {
		return full
	}
	t.live[first+full] = 1<<rest - 1
	n, inf := &t.nodes[first+full], T(math.Inf(1))
	for e := rest; e < fanOut; e++ {
		n.left[e], n.top[e], n.right[e], n.bottom[e], n.area[e] = inf, inf, -inf, -inf, inf
	}
	return full + 1
}

// enclose writes an entry in parents for each of children.
func enclose[T Float](parents, children []node[T]) {
	for k := range children {
		c, p, e := &children[k], &parents[k/fanOut], k%fanOut
		left, top, right, bottom, area := c.left[0], c.top[0], c.right[0], c.bottom[0], c.area[0]
		for i := 1; i < fanOut; i++ {
			left, top, area = min(left, c.left[i]), min(top, c.top[i]), min(area, c.area[i])
			right, bottom = max(right, c.right[i]), max(bottom, c.bottom[i])
		}
		p.left[e], p.top[e], p.right[e], p.bottom[e], p.area[e] = left, top, right, bottom, area
	}
}

// take removes box i, and reports whether it was still there.
func (t *tree[T]) take(i int) bool {
	live, entry := &t.live[t.entries[i]/fanOut], uint16(1)<<(t.entries[i]%fanOut)
	if *live&entry == 0 {
		return false
	}
	*live &^= entry
	return true
}

// removeOverlaps removes the boxes whose IoU with r is above iou.
func (t *tree[T]) removeOverlaps(r *rect[T], iou T) {
	area := r.area()
	if area == 0 {
		return
	}
	p := probe[T]{*r, area, area * (1 - 0x1p-20), iou}
	queue := append(t.queue[:0], 0)
	for head := 0; head < len(queue); head++ {
		k := int(queue[head])
		hits := p.hits(&t.nodes[k], t.live[k])
		if k >= t.firstLeaf {
			t.live[k] &^= hits
			hits = 0
		}
		for ; hits != 0; hits &= hits - 1 {
			queue = append(queue, int32(k*fanOut+1+bits.TrailingZeros16(hits)))
		}
		if t.live[k] == 0 && k > 0 {
			t.live[(k-1)/fanOut] &^= 1 << ((k - 1) % fanOut)
		}
	}
}

// A probe is a kept box, ready to be compared.
type probe[T Float] struct {
	rect[T]
	area T
	// leastUnion is below any union with a real box, however it rounds. It changes
	// no IoU, but tightens the bound of a hull that is larger than its least area.
	leastUnion T
	iou        T
}

// hits returns those of the live entries of n that may overlap p too much.
func (p *probe[T]) hits(n *node[T], live uint16) (hits uint16) {
	for ; live != 0; live &= live - 1 {
		e := bits.TrailingZeros16(live) % fanOut
		if bit(n.left[e] < p.right)&bit(p.left < n.right[e])&bit(n.top[e] < p.bottom)&bit(p.top < n.bottom[e]) == 0 {
			continue
		}
		width := min(p.right, n.right[e]) - max(p.left, n.left[e])
		height := min(p.bottom, n.bottom[e]) - max(p.top, n.top[e])
		inter := T(width * height)
		hits |= uint16(bit(inter/max(p.area+n.area[e]-inter, p.leastUnion) > p.iou)) << e
	}
	return hits
}
