package grad

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
)

// A line runs through a point, and moves some elements of one input.
type line struct {
	*search
	elements  []int
	direction []float64 // from 1 to 2 in size, and of so few bits that steps are exact
	analytic  float64   // the slope that the gradient gives

	least, usual, most float64 // steps, which are powers of two
	grain              float64 // what the rounding of one value does to the weighted sum
}

func (s *search) line(elements []int) *line {
	l := &line{search: s, elements: elements, direction: []float64{1}}
	for range elements[1:] {
		l.direction = append(l.direction, randomSign(s.rng)*(1+float64(s.rng.IntN(16))/16))
	}
	var size, steepest float64
	for k, at := range elements {
		l.analytic += s.gradient[at] * l.direction[k]
		size, steepest = max(size, math.Abs(s.values[at])), max(steepest, math.Abs(s.gradient[at]))
	}

	// The function's scale may be that of these elements, of the whole input, or 1.
	size = cmp.Or(size, s.size)
	l.least, l.usual, l.most = 0x1p-42*size, 0x1p-19*max(size, s.size), max(1, size)
	l.grain = epsilon64 * (s.peak + steepest*size)
	if s.narrow {
		l.least, l.usual, l.most = 0x1p-20*size/magnification, 0x1p-8*max(size, s.size)/magnification, 4*l.most/magnification
		l.grain += epsilon32 * (s.narrowPeak + steepest*size) / magnification
		if s.rms == 0 { // only long steps tell a gradient of 0 from one that rounding hides
			l.most *= 1 << 12
		}
	}
	if s.Step > 0 {
		l.most = min(l.most, s.Step*max(1, size))
	}
	l.usual = min(l.usual, l.most/4)
	l.least, l.usual = powerOfTwo(min(l.least, l.usual/64)), powerOfTwo(l.usual)
	return l
}

// A chord holds the differences over one step to each side. They are taken output by output, so
// that those which did not move add no noise, and the kinks of two outputs cannot cancel.
type chord struct {
	step     float64
	slopes   []float64 // the mean of the two one-sided ones, weighted
	bends    []float64 // half the gap between them
	rounding float64   // the least error of their sum
	still    bool      // no output moved
}

// chord holds NaN if a step leaves the function's domain.
func (l *line) chord(step float64) chord {
	var ends [2][]float64
	moved := memoryOf(l.double.moved[l.input])
	for side, h := range [2]float64{-step, step} {
		for k, at := range l.elements {
			moved[at] = l.values[at] + h*l.direction[k]
		}
		var err error
		if ends[side], err = l.double.evaluate(); err != nil {
			ends[side][0] = math.NaN()
		}
	}
	for _, at := range l.elements {
		moved[at] = l.values[at]
	}

	c := chord{step: step, slopes: ends[0], bends: ends[1], still: true}
	var squares float64
	for k, w := range l.weights {
		before, after := w*(l.out[k]-ends[0][k]), w*(ends[1][k]-l.out[k])
		c.slopes[k], c.bends[k] = (after+before)/(2*step), (after-before)/(2*step)
		if before != 0 || after != 0 {
			c.still, squares = false, squares+squared(w*l.out[k]/cmp.Or(l.peak, 1))
		}
	}
	c.rounding = (l.grain + epsilon64*l.peak*math.Sqrt(squares)) / step
	return c
}

// An estimate is a slope, with a bound on its error that is about five times the likely one.
type estimate struct {
	slope, doubt float64
	kink         float64 // the one-sided slopes lie so far to each side
	step         float64
	still        bool
}

// extrapolate takes a chord and one four times as long. On a smooth function what differs between them is
// known, so the rest is from rounding or a kink. doubt lacks the chords' own rounding.
func extrapolate(short, long chord) estimate {
	kinks := floats.AddScaledTo(make([]float64, len(long.bends)), long.bends, -4, short.bends)
	return estimate{
		slope: (16*floats.Sum(short.slopes) - floats.Sum(long.slopes)) / 15,
		doubt: 2*floats.Distance(short.slopes, long.slopes, 2) + floats.Norm(kinks, 2)/2,
		kink:  floats.Norm(kinks, 1) / 3,
		step:  short.step,
		still: long.still,
	}
}

// sharpest tries ever longer steps, until an estimate is enough or they stop getting better.
func (l *line) sharpest(enough func(estimate) bool) estimate {
	best := estimate{slope: math.NaN(), doubt: math.Inf(1)}
	last, noise, stalls := best, 0.0, 0
	for short := l.chord(l.least); 4*short.step <= l.most && stalls < 3 && !enough(best); {
		long := l.chord(4 * short.step)
		e := extrapolate(short, long)
		if !finite(e.slope) {
			break
		}
		// Rounding is no less in a long step than it was in a short one, though it may seem so by chance.
		noise = max(noise, e.doubt*short.step)
		e.doubt = noise/short.step + short.rounding
		if stalls++; e.doubt < last.doubt/1.5 {
			stalls = 0
		}

		// A long step can seem exact and yet pass over the detail, so it must bear the shorter ones out. It
		// overrules them only if it is clearer, and not where they confirm a gradient of 0, as on a stair.
		agrees := !(math.Abs(e.slope-best.slope) > e.doubt+best.doubt)
		clearer := e.isClear() && e.doubt/math.Abs(e.slope) < best.doubt/math.Abs(best.slope)
		if agrees && e.doubt < best.doubt || !agrees && clearer && (!best.still || l.analytic != 0) {
			best = e
		}
		short, last = long, e
	}
	return best
}

func (e estimate) isClear() bool { return e.doubt < math.Abs(e.slope)/4 }
