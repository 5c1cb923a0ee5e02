package grad

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	steps   = 4 // tried at each point, each a tenth of the last
	retries = 3 // nearby points at which a coordinate may redeem itself
)

// A judge compares a function's gradients with its differences.
type judge struct {
	Checker
	f       *function
	rng     *rand.Rand
	epsilon float64  // the relative rounding error of one result
	points  []*point // the user's values, then those nearby that were needed so far
}

// A point is a value for each checked input, with the function's results there.
type point struct {
	inputs, gradients [][]float64
	out               []float64
}

func newJudge(c Checker, f *function, rng *rand.Rand) *judge {
	step, tolerance, epsilon := 1e-5, 1e-6, 0x1p-52
	if f.single {
		step, tolerance, epsilon = 1e-2, 1e-2, 0x1p-23
	}
	c.Samples, c.Step, c.Tolerance = cmp.Or(c.Samples, 64), cmp.Or(c.Step, step), cmp.Or(c.Tolerance, tolerance)
	return &judge{Checker: c, f: f, rng: rng, epsilon: epsilon}
}

// input checks input i, and returns nil if all is well.
func (j *judge) input(i int) (*Mismatch, error) {
	start, err := j.point(0)
	if err != nil {
		return nil, err
	}
	for _, at := range j.choose(start.gradients[i]) {
		numeric, ok, err := j.compare(start, i, at)
		analytic := start.gradients[i][at]
		for try := 1; try <= retries && err == nil && !ok && finite(analytic); try++ {
			var nearby *point
			if nearby, err = j.point(try); err == nil {
				_, ok, err = j.compare(nearby, i, at)
			}
		}
		if err != nil {
			return nil, err
		}
		if !ok {
			n := j.f.inputs[i]
			return &Mismatch{Input: n.Name(), Index: unravel(at, n.Shape()), Analytic: analytic, Numeric: numeric}, nil
		}
	}
	return nil, nil
}

// point returns the n-th point, which is at most one more than those made so far.
func (j *judge) point(n int) (*point, error) {
	if n < len(j.points) {
		return j.points[n], nil
	}
	p := new(point)
	for i, values := range j.f.start {
		values = slices.Clone(values)
		if n > 0 {
			for at, x := range values {
				values[at] = j.f.round(i, x+4*j.Step*max(1, math.Abs(x))*(2*j.rng.Float64()-1))
			}
		}
		p.inputs = append(p.inputs, values)
	}
	var err error
	if p.gradients, err = j.f.gradients(p.inputs); err != nil {
		return nil, err
	}
	if p.out, err = j.f.evaluate(p.inputs); err != nil {
		return nil, err
	}
	j.points = append(j.points, p)
	if n == 0 {
		err = j.repeatable(p)
	}
	return p, err
}

// repeatable checks that the function gives finite numbers, and the same ones twice.
func (j *judge) repeatable(p *point) error {
	if slices.ContainsFunc(p.out, func(y float64) bool { return !finite(y) }) {
		return errors.New("the output holds NaN or an infinity")
	}
	again, err := j.f.evaluate(p.inputs)
	if err != nil {
		return err
	}
	// Sums on a GPU vary in their last bits.
	noise := 100 * j.epsilon * rootMeanSquare(p.out)
	if !slices.EqualFunc(p.out, again, func(a, b float64) bool { return math.Abs(a-b) <= noise }) {
		return errors.New("the output changes from run to run; is dropout on?")
	}
	return nil
}

// choose returns the coordinates to try, in order. Sampling uniformly would see only
// zeros in the gradient of a large image of which little is read.
func (j *judge) choose(gradient []float64) []int {
	if at := slices.IndexFunc(gradient, func(g float64) bool { return !finite(g) }); at >= 0 {
		return []int{at}
	}
	var live, rest []int
	for _, at := range j.rng.Perm(len(gradient)) {
		if gradient[at] != 0 && 2*len(live) < j.Samples {
			live = append(live, at)
		} else if len(rest) < j.Samples {
			rest = append(rest, at)
		}
	}
	chosen := slices.Concat(live, rest[:min(len(rest), j.Samples-len(live))])
	slices.Sort(chosen)
	return chosen
}

// compare returns the best difference at one coordinate, and whether the gradient
// agrees with it.
func (j *judge) compare(p *point, i, at int) (numeric float64, ok bool, err error) {
	analytic, typical := p.gradients[i][at], rootMeanSquare(p.gradients[i])
	scale := func(d difference) float64 { return max(math.Abs(analytic), math.Abs(d.slope), typical) }
	within := func(d difference, slack float64) bool {
		return finite(analytic-d.slope) && math.Abs(analytic-d.slope) <= j.Tolerance*scale(d)+slack
	}

	var best difference
	h := j.Step * max(1, math.Abs(p.inputs[i][at]))
	for step := range steps {
		d, err := j.difference(p, i, at, h)
		if err != nil || within(d, 0) {
			return d.slope, err == nil, err
		}
		if step == 0 || d.doubt() < best.doubt() || !finite(best.doubt()) {
			best = d
		}
		h /= 10
	}
	onKink := best.bend > scale(best)/20 && best.bend > 10*best.rounding
	return best.slope, !onKink && within(best, 3*best.doubt()), nil
}

// A difference estimates a derivative, with two measures of its error.
type difference struct {
	slope    float64
	bend     float64 // half the gap between the one-sided slopes: the error that a kink causes
	rounding float64
}

func (d difference) doubt() float64 { return d.bend + d.rounding }

// difference subtracts output by output, so that those which did not move add no noise.
func (j *judge) difference(p *point, i, at int, h float64) (difference, error) {
	x := p.inputs[i][at]
	defer func() { p.inputs[i][at] = x }()
	var ends [2]float64
	var outs [2][]float64
	for side, step := range [2]float64{-h, h} {
		ends[side] = j.f.round(i, x+step)
		p.inputs[i][at] = ends[side]
		var err error
		if outs[side], err = j.f.evaluate(p.inputs); err != nil {
			return difference{}, err
		}
	}

	var rise, bend, size float64
	for k, w := range j.f.weights {
		below, middle, above := w*outs[0][k], w*p.out[k], w*outs[1][k]
		rise += above - below
		bend += (above - 2*middle + below) * (above - 2*middle + below)
		size += middle * middle
	}
	run := ends[1] - ends[0]
	return difference{rise / run, math.Sqrt(bend) / run, j.epsilon * math.Sqrt(size) / run}, nil
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func rootMeanSquare(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += v * v
	}
	return math.Sqrt(sum / float64(len(values)))
}

// unravel turns a place in row-major order into an index.
func unravel(at int, shape []int) []int {
	index := make([]int, len(shape))
	for axis, n := range slices.Backward(shape) {
		index[axis], at = at%n, at/n
	}
	return index
}
