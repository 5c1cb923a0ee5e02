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
// kernels/ptx/iou.cu has the same steps.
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
		axes[i] = axis{
			side:   [2]float64{hi[0] - lo[0], hi[1] - lo[1]},
			shared: max(min(hi[0], hi[1])-max(lo[0], lo[1]), 0),
			hull:   max(hi[0], hi[1]) - min(lo[0], lo[1]),
			gap:    (lo[0] - lo[1] + (hi[0] - hi[1])) / 2,
		}
	}
	if !(axes[0].hull+axes[1].hull < math.Inf(1)) {
		if nan := math.NaN(); slopes != nil {
			*slopes = Pair{{nan, nan, nan, nan}, {nan, nan, nan, nan}}
		}
		return math.NaN()
	}
	var by [2]axis
	loss := lossOf(&by, &axes, kind)
	if slopes == nil {
		return loss
	}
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

// lossOf returns the loss of a pair's lengths, and adds its slopes to by.
func lossOf(by, axes *[2]axis, kind Kind) float64 {
	x, y := &axes[0], &axes[1]
	inter := x.shared * y.shared
	union := x.side[0]*y.side[0] + x.side[1]*y.side[1] - inter
	iou := over(inter, union)
	loss, byIoU, byUnion := 1-iou, -1.0, 0.0

	if hull := x.hull * y.hull; kind == Generalised && hull > 0 {
		filled := union / hull
		loss += 1 - filled
		byUnion, by[0].hull, by[1].hull = -1/hull, filled/x.hull, filled/y.hull
	}
	if diagonal := x.hull*x.hull + y.hull*y.hull; kind >= Distance && diagonal > 0 {
		term := (x.gap*x.gap + y.gap*y.gap) / diagonal
		loss += term
		for i := range by {
			by[i].gap, by[i].hull = 2*axes[i].gap/diagonal, -2*term*axes[i].hull/diagonal
		}
	}
	if kind == Complete {
		const scale = 4 / (math.Pi * math.Pi)
		turn := math.Atan2(x.side[0], y.side[0]) - math.Atan2(x.side[1], y.side[1])
		v := scale * turn * turn
		alpha := over(v, 1-iou+v)
		loss += alpha * v
		byIoU += alpha * alpha
		for box, sign := range [2]float64{1, -1} {
			w, h := x.side[box], y.side[box]
			byTurn := sign * alpha * (2 - alpha) * 2 * scale * turn
			by[0].side[box], by[1].side[box] = over(byTurn*h, w*w+h*h), over(-byTurn*w, w*w+h*h)
		}
	}

	byUnion -= over(byIoU*iou, union)
	byInter := over(byIoU, union) - byUnion
	for i := range by {
		other := &axes[1-i]
		by[i].shared = byInter * other.shared
		by[i].side[0] += byUnion * other.side[0]
		by[i].side[1] += byUnion * other.side[1]
	}
	return loss
}
