package sampler

import "math"

// subsamples counts the samples of an output pixel along x, y and z.
type subsamples [3]int

var oneSample = subsamples{1, 1, 1}

func (s subsamples) count() int { return s[0] * s[1] * s[2] }

// shift returns where sample k lies, in output pixels from the pixel's centre.
func (s subsamples) shift(k int) (shift point) {
	if s == oneSample {
		return shift
	}
	for axis, n := range s {
		shift[axis] = (float64(k%n)+0.5)/float64(n) - 0.5
		k /= n
	}
	return shift
}

// subsamples applies the rule of kernels.Sampling.Antialias to an output of a size.
func (m *pixelMap) subsamples(rank int, size [3]int) subsamples {
	// The slack keeps whole scales, the identity above all, away from a jump.
	const slack = 1.0 / 16
	counts, most := oneSample, [...]float64{2: 16, 3: 8}[rank]
	for corner := range 4 {
		p := point{float64(corner % 2 * (size[0] - 1)), float64(corner / 2 * (size[1] - 1))}
		for axis := range rank {
			if n := math.Ceil(m.footprint(p, axis) - slack); n > float64(counts[axis]) {
				counts[axis] = int(min(n, most))
			}
		}
	}
	return counts
}

// footprint returns the source's distance between two opposite edges of the
// output pixel at p.
func (m *pixelMap) footprint(p point, axis int) float64 {
	from, to, square := p, p, 0.0
	from[axis] -= 0.5
	to[axis] += 0.5
	for r := range 3 {
		step := m.row(r, to)/m.row(3, to) - m.row(r, from)/m.row(3, from)
		square += step * step
	}
	return math.Sqrt(square)
}
