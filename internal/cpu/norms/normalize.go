package norms

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// Normalize sets y to (x - mean)·Scale·weight + bias.
func Normalize[T float](l Layout, y, x, weight, bias []T, m Moments[T]) {
	loops, n := loopsOf[T](), l.Channels
	switch {
	case l.inColumns():
		parallel.InPieces(l.Items, max(1, piece/n), cost(n), func(from, to int) {
			for at := from * n; at < to*n; at += n {
				loops.NormalizeColumns(y[at:at+n], x[at:], weight, bias, m.Centre, m.Excess, m.Scale)
			}
		})
	case l.inRows():
		n /= l.Groups
		l.Joined().eachPlane(func(_, _, set int) {
			at, channel := set*n, set%l.Groups*n
			loops.NormalizeRow(y[at:at+n], x[at:], weight[channel:], bias[channel:], m.Centre[set], m.Excess[set], m.Scale[set])
		})
	default:
		l.eachPlane(func(plane, channel, set int) {
			at, factor := plane*l.Pixels, m.Scale[set]*weight[channel]
			loops.NormalizePlane(y[at:at+l.Pixels], x[at:], m.Centre[set], factor, bias[channel]-m.Excess[set]*factor)
		})
	}
}

// Gradients are those of a norm's inputs. One that is not wanted is nil.
type Gradients[T float] struct{ X, Weight, Bias []T }

// NormalizeGrad fills d, and counts the moments as functions of x. With h for the normalised x, and g for dY·weight,
//
//	d.X = Scale·(g - mean(g) - h·mean(g·h))
func NormalizeGrad[T float](l Layout, d Gradients[T], x, weight, dY []T, m Moments[T]) {
	totals, giveBack := scratch.Borrow[pair](l.Channels + l.Sets())
	defer giveBack()
	clear(totals)
	byChannel, bySet := totals[:l.Channels], totals[l.Channels:]
	if l.inRows() {
		rowGrads(l, d.X, byChannel, x, weight, dY, m)
	} else {
		eachSum(l, dY, x, make([]T, l.Sets()), m.Centre, nil, func(channel, set int, sums pair) {
			sums = m.normalised(set, sums)
			byChannel[channel].add(1, sums)
			bySet[set].add(float64(weight[channel]), sums)
		})
		if d.X != nil {
			inputGrad(l, d.X, bySet, x, weight, dY, m)
		}
	}
	for channel := range d.Weight {
		d.Weight[channel] = T(byChannel[channel].products)
	}
	for channel := range d.Bias {
		d.Bias[channel] = T(byChannel[channel].sum)
	}
}

// normalised turns products with x - Centre into products with h.
func (m *Moments[T]) normalised(set int, p pair) pair {
	return pair{p.sum, (p.products - float64(m.Excess[set])*p.sum) * float64(m.Scale[set])}
}

// line takes a set's Σg and Σgh. It returns mean(g) + h·mean(g·h) as a line in x - Centre.
func (m *Moments[T]) line(set, count int, p pair) (slope, offset T) {
	rise := p.products * float64(m.Scale[set]) / float64(count)
	return T(rise), T(p.sum/float64(count) - rise*float64(m.Excess[set]))
}

func inputGrad[T float](l Layout, dX []T, bySet []pair, x, weight, dY []T, m Moments[T]) {
	lines, giveBack := scratch.Borrow[T](2 * len(bySet))
	defer giveBack()
	loops, n, slopes, offsets := loopsOf[T](), l.Channels, lines[:len(bySet)], lines[len(bySet):]
	for set, sums := range bySet {
		slopes[set], offsets[set] = m.line(set, l.Count(), sums)
	}
	if l.inColumns() {
		parallel.InPieces(l.Items, max(1, piece/n), cost(n), func(from, to int) {
			for at := from * n; at < to*n; at += n {
				loops.ColumnsGrad(dX[at:at+n], x[at:], dY[at:], weight, m.Centre, m.Scale, slopes, offsets)
			}
		})
		return
	}
	l.eachPlane(func(plane, channel, set int) {
		at := plane * l.Pixels
		loops.PlaneGrad(dX[at:at+l.Pixels], x[at:], dY[at:], weight[channel], m.Centre[set], m.Scale[set], slopes[set], offsets[set])
	})
}

// rowGrads does all of a row's work while that is in the cache.
func rowGrads[T float](l Layout, dX []T, byChannel []pair, x, weight, dY []T, m Moments[T]) {
	loops, n := loopsOf[T](), l.Count()
	columnSums(l, func(dBias, dWeight []T, item int) {
		for group := range l.Groups {
			set, first := item*l.Groups+group, group*n
			x, dY, weight, centre, scale := x[set*n:][:n], dY[set*n:], weight[first:], m.Centre[set], m.Scale[set]
			var total pair
			for i := 0; i < n; i += piece {
				sum, products := loops.RowDots(x[i:min(n, i+piece)], dY[i:], weight[i:], dWeight[first+i:], dBias[first+i:], centre, m.Excess[set], scale)
				total.add(1, pair{float64(sum), float64(products)})
			}
			if slope, offset := m.line(set, n, total); dX != nil {
				loops.RowGrad(dX[set*n:][:n], x, dY, weight, centre, scale, slope, offset)
			}
		}
	}, func(channel int, sums pair) { byChannel[channel].add(1, sums) })
}
