package nms

import (
	"math"
	"math/bits"
)

// A node has fanOut entries, stored field by field for vector instructions. In a
// leaf an entry is a box. Above, it is a child's hull, with the least area inside.
type node[T Float] = [fields][fanOut]T

const fanOut = 16

const (
	left = iota
	top
	right
	bottom
	area
	fields
)

// emptyNode has entries that add nothing to a hull.
func emptyNode[T Float]() (n node[T]) {
	inf := T(math.Inf(1))
	for e := range fanOut {
		n[left][e], n[top][e], n[right][e], n[bottom][e], n[area][e] = inf, inf, -inf, -inf, inf
	}
	return n
}

// ends returns a box's lower and upper end along an axis, from its two numbers.
func ends[T Float](a, b T, format *Format[T]) (lo, hi T) {
	lo, hi = a+T(format[0]*b), T(format[1]*a)+T(format[2]*b)
	if lo > hi {
		return hi, lo
	}
	return lo, hi
}

// packBoxes fills nodes with the items' boxes, and reports whether all their areas
// are finite. One that is not becomes +Inf, which makes every IoU 0 or NaN.
func packBoxes[T Float](nodes []node[T], boxes []T, items []item, format *Format[T]) bool {
	finite, inf := true, T(math.Inf(1))
	for k := range nodes {
		n := &nodes[k]
		for e, it := range (*[fanOut]item)(items[k*fanOut:]) {
			box := (*[4]T)(boxes[4*indexOf(it):])
			l, r := ends(box[0], box[2], format)
			t, b := ends(box[1], box[3], format)
			a := (r - l) * (b - t)
			if !(a < inf) {
				finite, a = false, inf
			}
			n[left][e], n[top][e], n[right][e], n[bottom][e], n[area][e] = l, t, r, b, a
		}
	}
	return finite
}

// encloseNodes writes an entry of parent for each of up to fanOut children.
func encloseNodes[T Float](parent *node[T], children []node[T]) {
	for e := range children {
		c := &children[e]
		l, t, r, b, a := c[left][0], c[top][0], -c[right][0], -c[bottom][0], c[area][0]
		for i := 1; i < fanOut; i++ {
			l, t, a = min(l, c[left][i]), min(t, c[top][i]), min(a, c[area][i])
			r, b = min(r, -c[right][i]), min(b, -c[bottom][i]) // Go's max is slower on amd64
		}
		parent[left][e], parent[top][e], parent[right][e], parent[bottom][e], parent[area][e] = l, t, -r, -b, a
	}
}

// compareNodes sets, for each visit, a bit for each live entry of the node that may
// overlap the probe by more than iou. A visit is node*fanOut + probe.
//
// On a box the quotient is the IoU. On a hull it is no less than the IoU of any
// box inside, even after rounding, as every step is monotonic. So the search is
// exact at any threshold and scale, without a margin.
func compareNodes[T Float](hits []uint16, visits []uint32, nodes []node[T], live []uint16, probes *node[T], iou T) {
	for at, visit := range visits {
		n, p := &nodes[visit/fanOut], visit%fanOut
		l, t, r, b, a := probes[left][p], probes[top][p], probes[right][p], probes[bottom][p], probes[area][p]
		// No union with a box rounds to less than this, but one with a hull may.
		leastUnion := a * (1 - 0x1p-20)
		var near, hit uint16
		for rest := live[visit/fanOut]; rest != 0; rest = withoutLowestBit(rest) {
			e := bits.TrailingZeros16(rest) % fanOut
			near |= uint16(bit(n[left][e] < r)&bit(l < n[right][e])&bit(n[top][e] < b)&bit(t < n[bottom][e])) << e
		}
		for ; near != 0; near = withoutLowestBit(near) {
			e := bits.TrailingZeros16(near) % fanOut
			width, height := min(r, n[right][e])+min(-l, -n[left][e]), min(b, n[bottom][e])+min(-t, -n[top][e])
			inter := T(width * height)
			hit |= uint16(bit(inter/max(a+n[area][e]-inter, leastUnion) > iou)) << e
		}
		hits[at] = hit
	}
}

// expandVisits lists in next a visit to each child that was hit, and returns how
// many. It may write up to fanOut elements past those.
func expandVisits(next, visits []uint32, hits []uint16) int {
	n := 0
	for at, visit := range visits {
		for hit := hits[at]; hit != 0; hit = withoutLowestBit(hit) {
			child := visit/fanOut*fanOut + 1 + uint32(bits.TrailingZeros16(hit))
			next[n] = child*fanOut + visit%fanOut
			n++
		}
	}
	return n
}
