package grad

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// blur is the most that may stay unknown of a gradient that passes, relative to its size.
const blur = 0.005

// A search holds one input's gradient at one point to the differences.
//
// It moves a group of elements at once, in a random direction. A wrong element spoils its group's slope,
// and is then found by halving the group.
type search struct {
	*judge
	*point
	input            int
	values, gradient []float64
	narrow           bool // a narrow op lies between the input and the output

	size         float64 // of the values
	rms, typical float64 // of the gradient; a few huge elements do not sway typical
	tolerance    float64
	stride       float64 // the step that has served last, over the usual one
}

// A finding is about an element whose gradient the differences have not confirmed.
type finding struct {
	at                int
	analytic, numeric float64
	wrong             bool // they contradict it
	nearby            bool // not at the user's values
}

func (j *judge) search(p *point, i int, gradient []float64) *search {
	s := &search{judge: j, point: p, input: i, values: p.inputs[i], gradient: gradient, narrow: j.double.passesNarrow[i], stride: 1}
	s.size, s.rms, s.tolerance = cmp.Or(rootMeanSquare(s.values), 1), rootMeanSquare(gradient), 1e-6
	if s.typical = min(s.rms, 10*medianSize(gradient)); s.rms == 0 { // which has no size of its own
		s.typical = p.peak / max(1, s.size)
		for _, other := range p.gradients {
			s.typical = max(s.typical, rootMeanSquare(other))
		}
	}
	if s.narrow {
		s.tolerance = 1e-3
	} else if j.double.single {
		s.tolerance = 1e-4
	}
	s.tolerance = cmp.Or(j.Tolerance, s.tolerance)
	j.double.load(p.inputs)
	return s
}

// unconfirmed returns a finding for each of the elements that it cannot confirm. After so many as patience, it stops trying.
func (s *search) unconfirmed(elements []int, patience int) (open []finding) {
	var visit func(group []int)
	visit = func(group []int) {
		if len(open) >= patience {
			for _, at := range group {
				open = append(open, finding{at: at})
			}
			return
		}
		switch f, confirmed := s.try(group); {
		case confirmed:
		case len(group) == 1:
			open = append(open, f)
		default:
			visit(group[:len(group)/2])
			visit(group[len(group)/2:])
		}
	}
	groups := s.Samples
	if s.rms == 0 {
		groups = 1
	} else if len(elements) > groups { // like goes with like, so that a large gradient hides no small one
		elements = slices.Clone(elements)
		slices.SortFunc(elements, func(a, b int) int { return cmp.Compare(math.Abs(s.gradient[b]), math.Abs(s.gradient[a])) })
	}
	for group := range slices.Chunk(elements, max(1, (len(elements)+groups-1)/groups)) {
		visit(group)
	}
	return open
}

func (s *search) try(group []int) (_ finding, confirmed bool) {
	l := s.line(group)
	allowed, limit := s.bounds(group)
	if s.rms > 0 { // one chord settles most groups
		c := l.chord(min(l.usual*s.stride, l.most))
		switch gap := math.Abs(l.analytic - floats.Sum(c.slopes)); {
		case gap <= allowed && c.rounding <= limit/10:
			return finding{}, true
		case len(group) > 1 && gap > allowed+100*(floats.Norm(c.bends, 2)+c.rounding) && !c.still:
			return finding{}, false
		}
	}
	e := l.sharpest(func(e estimate) bool {
		gap := math.Abs(l.analytic - e.slope)
		return e.doubt < allowed && gap <= allowed || len(group) > 1 && e.isClear() && gap > allowed+10*e.doubt
	})
	gap := math.Abs(l.analytic - e.slope)
	f := finding{at: group[0], analytic: s.gradients[s.input][group[0]], numeric: e.slope, nearby: s.point != s.points[place{}]}
	f.wrong = gap > allowed+e.doubt && (e.doubt <= limit || gap > 5*e.doubt) // a wide doubt is itself a guess
	if confirmed = !f.wrong && gap+e.doubt/3 <= limit; confirmed && !e.still {
		s.stride = e.step / l.usual
	}
	return f, confirmed
}

// bounds returns the error that a group's slope is allowed, and the most that error and doubt may come to.
// Both are far less than a fault in any one element.
func (s *search) bounds(group []int) (allowed, limit float64) {
	if s.rms == 0 {
		return 0, s.tolerance * s.typical
	}
	var squares float64
	for _, at := range group {
		squares += squared(s.gradient[at] / s.rms)
	}
	n, epsilon := float64(len(group)), epsilon64
	if s.narrow {
		epsilon = epsilon32
	}
	own, most := s.rms*math.Sqrt(squares/n), max(blur, 2*s.tolerance)
	return min(s.tolerance*math.Sqrt(n), most/2)*max(own, s.typical) + 32*epsilon*s.rms, most * max(own, s.rms)
}
