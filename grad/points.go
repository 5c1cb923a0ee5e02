package grad

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"
)

// A point is a value for each checked input, with the function's results there.
type point struct {
	inputs, gradients [][]float64
	out               []float64
	peak, narrowPeak  float64 // the largest part of the weighted sum that an output has, and a narrow op's result

	// These are made once something has not been confirmed.
	around  [][][]float64 // for each input, its gradients at points that differ by little more than rounding
	precise [][]float64   // the double's gradients, if the graph's are float32 and it has any
}

// A place names a point: the user's values, or an attempt to get clear of their kinks on one side.
type place struct {
	attempt int
	side    float64
}

var errNotFinite = errors.New("the output holds NaN or an infinity")

func (j *judge) point(where place) (_ *point, err error) {
	if j.points[where] != nil {
		return j.points[where], nil
	}
	reach := 0x1p-12
	if j.double.single {
		reach = 0x1p-7
	}
	// The first attempt suits a function on any scale, and the others values that are near 0 by chance.
	rng := rand.New(rand.NewPCG(j.Seed, uint64(where.attempt)))
	p := &point{inputs: j.shifted(j.start, min(1, float64(where.attempt-1)), func() float64 { return where.side * reach * (1 + rng.Float64()) / 2 })}
	j.double.load(p.inputs)
	if p.out, err = j.double.evaluate(); err != nil {
		return nil, err
	}
	for k, w := range j.weights {
		p.peak = max(p.peak, math.Abs(w*p.out[k]))
	}
	if !finite(p.peak) {
		return nil, errNotFinite
	}
	if j.double.narrow != nil {
		p.narrowPeak = cmp.Or(j.double.narrowPeak(), p.peak)
	}
	if p.gradients, err = j.gradients(p.inputs, 1); err == nil {
		j.points[where] = p
	}
	return p, err
}

// shifted moves each value by a share of its size, which counts as least if it is below that.
func (j *judge) shifted(inputs [][]float64, least float64, share func() float64) (moved [][]float64) {
	for i, values := range inputs {
		size := cmp.Or(rootMeanSquare(values), 1)
		values = slices.Clone(values)
		for at, x := range values {
			if values[at] += share() * max(least, cmp.Or(math.Abs(x), size)); j.inputs[i].Dtype() == G.Float32 {
				values[at] = float64(float32(values[at]))
			}
		}
		moved = append(moved, values)
	}
	return moved
}

// survey takes the gradients at so many points round p, in opposite pairs. They show both sides of a
// kink that p lies on, and how much rounding does.
func (j *judge) survey(p *point, count int) {
	reach, wobble := 0x1p-30, 0x1p-30
	if j.double.single {
		reach, wobble = 0x1p-13, 0x1p-16
	}
	if p.around == nil {
		if p.around = make([][][]float64, len(p.inputs)); j.double.single {
			j.double.load(p.inputs)
			p.precise = j.double.gradients(j.double.origin)
		}
	}
	for n := len(p.around[0]); n < count; n++ {
		rng, side := rand.New(rand.NewPCG(^j.Seed, uint64(n/2))), float64(n%2*2-1)
		gradients, err := j.gradients(j.shifted(p.inputs, 0, func() float64 { return side * reach * (2*rng.Float64() - 1) }), 1+wobble*j.rng.Float64())
		for i := range p.around {
			if err != nil { // outside the function's domain
				p.around[i] = append(p.around[i], nil)
			} else {
				p.around[i] = append(p.around[i], gradients[i])
			}
		}
	}
}

// A spread is the values that an element's gradient takes round a point.
type spread struct {
	low, high float64
	many      bool // there are some between those two, so more than one kink is at work, or rounding
}

func (p *point) spread(i, at int) spread {
	s := spread{low: math.Inf(1), high: math.Inf(-1)}
	for _, gradient := range p.around[i] {
		if gradient != nil && finite(gradient[at]) {
			s.low, s.high = min(s.low, gradient[at]), max(s.high, gradient[at])
		}
	}
	s.many = slices.ContainsFunc(p.around[i], func(gradient []float64) bool {
		return gradient != nil && min(gradient[at]-s.low, s.high-gradient[at]) > s.width()/20
	})
	return s
}

func (s spread) width() float64 { return max(0, s.high-s.low) }

// explains reports whether a kink or rounding may have made an element's gradient differ so much from a slope.
func (p *point) explains(i, at int, slope float64) bool {
	return math.Abs(p.gradients[i][at]-slope) <= 3*p.spread(i, at).width()
}

// polished returns a float32 gradient with the double's in place of each element that differs by rounding
// alone. That may put a few positions on the other side of a kink, but not change the whole by much.
func (p *point) polished(i int) []float64 {
	if p.precise == nil || !(floats.Distance(p.gradients[i], p.precise[i], 2) <= 2*blur*floats.Norm(p.precise[i], 2)) {
		return nil
	}
	gradient := slices.Clone(p.gradients[i])
	for at, precise := range p.precise[i] {
		if p.explains(i, at, precise) {
			gradient[at] = precise
		}
	}
	return gradient
}

// isNoise reports whether an input's gradient changes by as much as it is, from one point to the next.
func (p *point) isNoise(i int) bool {
	widths := make([]float64, len(p.gradients[i]))
	for at := range widths {
		widths[at] = p.spread(i, at).width()
	}
	return floats.Norm(p.gradients[i], 2) <= 2*floats.Norm(widths, 2)
}
