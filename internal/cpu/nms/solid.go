package nms

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/iou"
)

// A Shape is a kind of box.
type Shape int

// The shapes, which have 4, 5 and 6 numbers.
const (
	Upright Shape = iota
	Rotated
	Volume
)

func (s Shape) numbers() int { return 4 + int(s) }

// A solid is a box of any shape as the searches see it: its lower ends along x, y and z, its
// upper ends, and its volume. A flat box reaches from 0 to 1 along z, which changes no bit of
// an IoU. A rotated one has the ends of its bounds, but its own area.
type solid[T Float] = [solidFields]T

// A block is fanOut solids, stored field by field. As in a node, one that stands for
// others is their hull, with the least volume inside.
type block[T Float] = [solidFields][fanOut]T

const (
	upper       = 3 // added to an axis
	volume      = 6
	solidFields = 7
)

// noSolid overlaps nothing, and adds nothing to a hull.
func noSolid[T Float]() solid[T] {
	inf := T(math.Inf(1))
	return solid[T]{inf, inf, inf, -inf, -inf, -inf, inf}
}

func setEntry[T Float](b *block[T], e int, s *solid[T]) {
	for field, v := range s {
		b[field][e] = v
	}
}

// Boxes are the numbers of some boxes, with what they mean.
type Boxes[T Float] struct {
	Numbers []T
	Shape   Shape
	Format  Format[T] // of Upright boxes
}

func (b *Boxes[T]) count() int { return len(b.Numbers) / b.Shape.numbers() }

// isFinite reports whether box i may be a candidate.
func (b *Boxes[T]) isFinite(i int) bool {
	box := b.Numbers[i*b.Shape.numbers():][:b.Shape.numbers()]
	if b.Shape == Upright {
		x1, x2 := ends(box[0], box[2], &b.Format)
		y1, y2 := ends(box[1], box[3], &b.Format)
		return x1*0+x2*0+y1*0+y2*0 == 0
	}
	var sum T
	for _, v := range box {
		sum += v * 0
	}
	return sum == 0
}

// readSolid sets s to box i, and r too if it is rotated. B is then float64, and else T.
func readSolid[T, B Float](s *solid[B], r *iou.Rotated, b *Boxes[T], i int) {
	box := b.Numbers[i*b.Shape.numbers():]
	switch b.Shape {
	case Upright:
		x1, x2 := ends(box[0], box[2], &b.Format)
		y1, y2 := ends(box[1], box[3], &b.Format)
		*s = solid[B]{B(x1), B(y1), 0, B(x2), B(y2), 1, B((x2 - x1) * (y2 - y1))}
	case Rotated:
		*r = iou.NewRotated(float64(box[0]), float64(box[1]), float64(box[2]), float64(box[3]), float64(box[4]))
		*s = solid[B]{B(r.Left), B(r.Top), 0, B(r.Right), B(r.Bottom), 1, B(r.Area)}
	case Volume:
		s[volume] = 1
		for axis := range upper {
			s[axis], s[upper+axis] = B(min(box[axis], box[upper+axis])), B(max(box[axis], box[upper+axis]))
			s[volume] *= s[upper+axis] - s[axis]
		}
	}
	if !(s[volume] > 0 && s[volume] < B(math.Inf(1))) {
		*s = noSolid[B]()
	}
}

// overlapBlocks writes a quotient for each entry of the blocks, and sets a bit for each
// that is above limit. As in compareNodes, that is the IoU of an upright box or a volume
// with the probe, and no less than the IoU of a rotated box or of any box in a hull.
func overlapBlocks[T Float](quotients []T, hits []uint16, blocks []block[T], probe *solid[T], limit T) {
	leastUnion := probe[volume] * (1 - 0x1p-20)
	for k := range blocks {
		b, out, hit := &blocks[k], (*[fanOut]T)(quotients[k*fanOut:]), uint16(0)
		for e := range fanOut {
			out[e] = 0
			if bit(b[0][e] < probe[upper])&bit(probe[0] < b[upper][e])&bit(b[1][e] < probe[upper+1])&bit(probe[1] < b[upper+1][e]) == 0 {
				continue
			}
			inter := T(1)
			for axis := range upper {
				inter = T(inter * (min(probe[upper+axis], b[upper+axis][e]) - max(probe[axis], b[axis][e])))
			}
			if q := inter / max(probe[volume]+b[volume][e]-inter, leastUnion); q > 0 {
				out[e] = q
				hit |= uint16(bit(q > limit)) << e
			}
		}
		hits[k] = hit
	}
}
