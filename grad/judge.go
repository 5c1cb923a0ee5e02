package grad

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	epsilon32, epsilon64 = 0x1p-23, 0x1p-52

	attempts   = 3 // on each side, to find a point at which an element can be judged
	neighbours = 8 // in a survey; a charge that rests on one takes six times as many
)

// A judge gives the verdict on each input. An element passes if the differences confirm it. If they cannot,
// because of a kink or of rounding, it must lie within the slopes that meet there, and be confirmed a little
// way off, on both sides.
type judge struct {
	*function
	double *double
	rng    *rand.Rand
	points map[place]*point
}

// verdicts returns the errors of the inputs, or else one that keeps them all from being judged.
func (f *function) verdicts(rng *rand.Rand) (verdicts []error, _ error) {
	d, err := newDouble(f)
	if err != nil {
		return nil, err
	}
	defer d.plan.Close()
	j := &judge{function: f, double: d, rng: rng, points: map[place]*point{}}
	start, err := j.point(place{})
	if err != nil {
		return nil, err
	}
	again, err := d.evaluate()
	if err != nil {
		return nil, err
	}
	// A user's op may add up in any order.
	if noise := 1e-5 * rootMeanSquare(again); !(floats.Distance(start.out, again, math.Inf(1)) <= noise) {
		return nil, errors.New("the output changes from run to run; does an op of your own draw random numbers?")
	}
	for i := range f.inputs {
		if err := j.verdict(start, i); err != nil {
			verdicts = append(verdicts, err)
		}
	}
	return verdicts, nil
}

func (j *judge) verdict(start *point, i int) error {
	all := make([]int, len(start.inputs[i]))
	for at := range all {
		all[at] = at
	}
	open, err := j.examine(start, i, all, 2)
	if open == nil {
		return err
	}
	if start.isNoise(i) && j.search(start, i, make([]float64, len(all))).unconfirmed(all, 1) == nil {
		return nil // the gradient is 0, but for rounding
	}
	if f, found := j.search(start, i, start.gradients[i]).outsideItsKink(); found {
		return j.mismatch(i, f)
	}
	var verdicts []error // of the sides that lie in the function's domain
	for _, side := range []float64{-1, 1} {
		if tried, err := j.beside(i, open, side); errors.As(err, new(*Mismatch)) {
			return err
		} else if tried {
			verdicts = append(verdicts, err)
		}
	}
	if verdicts == nil {
		return j.cannotJudge(i, open[0])
	}
	return cmp.Or(verdicts...)
}

// examine returns the elements that a point leaves open, or else the mismatch of one that is plainly wrong.
func (j *judge) examine(p *point, i int, elements []int, patience int) ([]finding, error) {
	s := j.search(p, i, p.gradients[i])
	if at := slices.IndexFunc(s.gradient, func(g float64) bool { return !finite(g) }); at >= 0 {
		f, _ := j.search(p, i, make([]float64, len(s.gradient))).try([]int{at})
		return nil, j.mismatch(i, f)
	}
	open := s.unconfirmed(elements, 1)
	if open == nil {
		return nil, nil
	}
	j.survey(p, neighbours)
	if polished := p.polished(i); polished != nil {
		s = j.search(p, i, polished)
	}
	open = s.unconfirmed(elementsOf(open), patience)
	for _, f := range open {
		// What is right in float64 may have been rounded across a kink that the survey did not reach.
		rounded := p.precise != nil && math.Abs(p.precise[i][f.at]-f.numeric) < math.Abs(f.analytic-f.numeric)/2
		if f.wrong && !rounded && !p.explains(i, f.at, f.numeric) {
			return nil, j.mismatch(i, f)
		}
	}
	return open, nil
}

// beside judges the open elements at points on one side of the user's, and reports whether the function has any there.
func (j *judge) beside(i int, open []finding, side float64) (tried bool, _ error) {
	charges := map[int]finding{} // the first on each element
	for attempt := 1; attempt <= attempts && open != nil; attempt++ {
		p, err := j.point(place{attempt, side})
		if err != nil {
			continue
		}
		for _, f := range open {
			if f.wrong && !charges[f.at].wrong {
				charges[f.at] = f
			}
		}
		tried = true
		if open, err = j.examine(p, i, elementsOf(open), 16); err != nil {
			return true, err
		}
	}
	for _, f := range open {
		if f.wrong && charges[f.at].wrong {
			return tried, j.mismatch(i, charges[f.at])
		}
	}
	if open != nil {
		return tried, j.cannotJudge(i, open[0])
	}
	return tried, nil
}

// outsideItsKink looks for an element whose gradient is not among the slopes that meet at the point.
//
// Those of one kink are two. Where an element moves several at once, as theta does, each op may take either
// side of each, and the sum can lie beyond all slopes that were seen, by about as much as they differ.
func (s *search) outsideItsKink() (_ finding, found bool) {
	excess, several := make([]float64, len(s.gradient)), false
	var suspects []int
	for _, count := range []int{neighbours, 6 * neighbours} {
		s.survey(s.point, count)
		suspects = nil
		for at, g := range s.gradient {
			around := s.spread(s.input, at)
			if excess[at] = max(around.low-g, g-around.high); around.many {
				excess[at], several = excess[at]-2*around.width(), several || around.width() > s.rms/20
			}
			if _, limit := s.bounds([]int{at}); excess[at] > limit {
				suspects = append(suspects, at)
			}
		}
		if suspects == nil {
			return finding{}, false
		}
	}
	slices.SortStableFunc(suspects, func(a, b int) int { return cmp.Compare(excess[b], excess[a]) })
	for _, at := range suspects[:min(len(suspects), s.Samples)] {
		l := s.line([]int{at})
		short := l.chord(l.usual / 4)
		e := extrapolate(short, l.chord(l.usual))
		_, limit := s.bounds(l.elements)
		reach := max(e.kink, e.doubt-1.5*e.kink) + short.rounding + limit
		if several && e.kink > limit {
			reach += 4 * max(e.kink, s.rms)
		}
		if math.Abs(l.analytic-e.slope) > reach {
			return finding{at: at, analytic: l.analytic, numeric: e.slope}, true
		}
	}
	return finding{}, false
}

func (j *judge) mismatch(i int, f finding) error {
	n := j.inputs[i]
	return &Mismatch{Input: n.Name(), Index: unravel(f.at, n.Shape()), Analytic: f.analytic, Numeric: f.numeric, Nearby: f.nearby}
}

func (j *judge) cannotJudge(i int, f finding) error {
	n, way := j.inputs[i], "check a smaller part of the graph, without large offsets"
	if j.double.passesNarrow[i] {
		way = "check your own op in float64"
	}
	return fmt.Errorf("grad: %s%v: %w; %s, or raise Tolerance", n.Name(), unravel(f.at, n.Shape()), ErrCannotJudge, way)
}

func elementsOf(findings []finding) []int {
	elements := make([]int, len(findings))
	for k, f := range findings {
		elements[k] = f.at
	}
	return elements
}
