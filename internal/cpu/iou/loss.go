package iou

import "math"

// A Kind is a loss. The values are those of kernels.IoUKind.
type Kind int

// The kinds.
const (
	Plain Kind = iota
	Generalised
	Distance
	Complete
)

// A Format f gives the ends of a box along an axis, from the box's two numbers a
// and b for that axis: a + f[0]*b, and f[1]*a + f[2]*b.
type Format = [3]float64

// A Pair is the four numbers of each of two upright boxes.
type Pair = [2][4]float64

// An axis is a pair's lengths along x or y, or the slopes of a loss by those.
type axis struct {
	side         [2]float64
	shared, hull float64
	gap          float64 // from the second centre to the first
}

// Loss returns the loss of a pair and, unless slopes is nil, sets that to its gradient.
// kernels/ptx/iou.cu has the same terms.
func Loss(slopes, pair *Pair, kind Kind, f *Format) float64 {
	var (
		low, high [2][2]float64 // by axis and box
		flipped   [2][2]bool
		axes      [2]axis
	)
	for i := range axes {
		lo, hi := &low[i], &high[i]
		for box := range pair {
			a, b := pair[box][i], pair[box][i+2]
			if lo[box], hi[box] = a+f[0]*b, f[1]*a+f[2]*b; lo[box] > hi[box] {
				lo[box], hi[box], flipped[i][box] = hi[box], lo[box], true
			}
		}
		a := &axes[i]
		a.side[0], a.side[1] = hi[0]-lo[0], hi[1]-lo[1]
		// Go's max is slower than its min on amd64.
		a.shared = -min(0, -(min(hi[0], hi[1]) + min(-lo[0], -lo[1])))
		a.hull = -min(-hi[0], -hi[1]) - min(lo[0], lo[1])
		a.gap = (lo[0] - lo[1] + (hi[0] - hi[1])) / 2
	}
	if !(axes[0].hull+axes[1].hull < math.Inf(1)) {
		if nan := math.NaN(); slopes != nil {
			*slopes = Pair{{nan, nan, nan, nan}, {nan, nan, nan, nan}}
		}
		return math.NaN()
	}
	if slopes == nil {
		return lossOf(nil, &axes, kind)
	}
	var by [2]axis
	loss := lossOf(&by, &axes, kind)
	for i := range by {
		d := &by[i]
		if axes[i].shared == 0 {
			d.shared = 0
		}
		for box, gap := range [2]float64{d.gap / 2, -d.gap / 2} {
			inner := step(low[i][box], low[i][1-box])
			lo := gap - d.side[box] - inner*d.shared - (1-inner)*d.hull
			inner = step(high[i][1-box], high[i][box])
			hi := gap + d.side[box] + inner*d.shared + (1-inner)*d.hull
			if flipped[i][box] {
				lo, hi = hi, lo
			}
			slopes[box][i], slopes[box][i+2] = lo+f[1]*hi, f[0]*lo+f[2]*hi
		}
	}
	return loss
}

// step is the slope of max(a, b) by a. Equals share it.
func step(a, b float64) float64 {
	switch {
	case a > b:
		return 1
	case a < b:
		return 0
	}
	return 0.5
}

// over is a/b, but 0 if b is.
func over(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

// turnOf returns the difference between the boxes' atan(w/h), which is 0 for a point.
func turnOf(w, h *[2]float64) float64 {
	if dot := w[0]*w[1] + h[0]*h[1]; dot > 0x1p-900 && dot < 0x1p900 {
		return math.Atan((w[0]*h[1] - w[1]*h[0]) / dot)
	}
	return math.Atan2(w[0], h[0]) - math.Atan2(w[1], h[1])
}

// lossOf returns the loss of a pair's lengths. Unless by is nil, it sets that to the slopes.
func lossOf(by, axes *[2]axis, kind Kind) float64 {
	const scale = 4 / (math.Pi * math.Pi)
	x, y := &axes[0], &axes[1]
	inter := x.shared * y.shared
	union := x.side[0]*y.side[0] + x.side[1]*y.side[1] - inter
	iou := over(inter, union)
	var hull, empty, diagonal, distance, turn, v, alpha float64
	if kind == Generalised {
		hull = x.hull * y.hull
		empty = over(hull-union, hull)
	}
	if kind >= Distance {
		diagonal = x.hull*x.hull + y.hull*y.hull
		distance = over(x.gap*x.gap+y.gap*y.gap, diagonal)
	}
	if kind == Complete {
		turn = turnOf(&x.side, &y.side)
		v = scale * turn * turn
		alpha = over(v, 1-iou+v)
	}
	loss := 1 - iou + empty + distance + alpha*v
	if by == nil {
		return loss
	}

	byIoU, byTurn := alpha*alpha-1, alpha*(2-alpha)*2*scale*turn
	byUnion := over(-1, hull) - over(byIoU*iou, union)
	byInter := over(byIoU, union) - byUnion
	for i := range by {
		own, other := &axes[i], &axes[1-i]
		by[i] = axis{side: [2]float64{byUnion * other.side[0], byUnion * other.side[1]}, shared: byInter * other.shared}
		if hull > 0 {
			by[i].hull = (1 - empty) / own.hull
		}
		if diagonal > 0 {
			by[i].gap, by[i].hull = 2*own.gap/diagonal, -2*distance*own.hull/diagonal
		}
	}
	for box := 0; box < 2 && byTurn != 0; box, byTurn = box+1, -byTurn {
		w, h := x.side[box], y.side[box]
		by[0].side[box] += over(byTurn*h, w*w+h*h)
		by[1].side[box] -= over(byTurn*w, w*w+h*h)
	}
	return loss
}
