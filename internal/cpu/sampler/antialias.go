package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
)

// antialias applies the rule in docs/warping.md to a map.
func (m *pixelMap) antialias(c *Call) subsamples {
	const (
		slack   = 1.0 / 16 // keeps whole scales, the identity above all, away from a jump
		longest = 1 << 30  // run of samples that is counted
	)
	wanted := point{1, 1, 1}
	for corner := range 4 {
		p := point{float64(corner % 2 * (c.Out[0] - 1)), float64(corner / 2 * (c.Out[1] - 1))}
		for axis := range c.Rank {
			if n := math.Ceil(m.footprint(p, axis) - slack); n > wanted[axis] {
				wanted[axis] = n
			}
		}
	}
	s, most := oneSample, [...]float64{2: 16, 3: 8}[c.Rank]
	if max(wanted[0], wanted[1], wanted[2]) <= longest {
		if unturned := m.isUnturned(); unturned && !c.Padding.Rule().Repeats() {
			s.low, s.high = m.sourceInOutput(c.In)
			most = longest
		} else if wanted[0]*wanted[1]*wanted[2] <= c.affordableSamples(unturned) {
			most = longest
		}
	}
	for axis, n := range wanted {
		s.count[axis] = int(min(n, most))
	}
	return s
}

// affordableSamples returns how many samples a pixel may have if each must be taken.
func (c *Call) affordableSamples(unturned bool) float64 {
	samples := 8.0
	for axis := range c.Rank {
		samples *= max(float64(c.In[axis])/float64(c.Out[axis]), 1)
	}
	if unturned { // so that tiles of a repeating source are averaged whole too
		samples = max(samples, min(8*volume(c.In), 1<<24/volume(c.Out)))
	}
	return max(samples, [...]float64{2: 256, 3: 512}[c.Rank])
}

// footprint returns the source's distance between two opposite edges of the
// output pixel at p.
func (m *pixelMap) footprint(p point, axis int) float64 {
	p[axis] -= 0.5
	from, _ := m.literal(p)
	p[axis]++
	to, _ := m.literal(p)
	return math.Hypot(math.Hypot(to[0]-from[0], to[1]-from[1]), to[2]-from[2])
}

// isUnturned reports whether the map is affine, and takes each axis of the output
// along an axis of the source that no other takes.
func (m *pixelMap) isUnturned() bool {
	var inRow, inColumn [3]int
	for r := range 3 {
		for c := range 3 {
			if m.given[r][c] != 0 {
				inRow[r]++
				inColumn[c]++
			}
		}
	}
	return point(m.given[3][:3]) == point{} && max(inRow[0], inRow[1], inRow[2], inColumn[0], inColumn[1], inColumn[2]) <= 1
}

// sourceInOutput returns the box of the output beyond which no tap of an unturned
// map lies in a source of a size.
func (m *pixelMap) sourceInOutput(size [3]int) (low, high point) {
	low, high = oneSample.low, oneSample.high
	origin, _ := m.literal(point{})
	for c := range m.rank {
		var unit point
		unit[c] = 1
		next, _ := m.literal(unit)
		for r := range m.rank {
			if step := next[r] - origin[r]; math.Abs(step) > 0 {
				from, to := (-coord.Margin-origin[r])/step, (float64(size[r])+coord.Margin-origin[r])/step
				low[c], high[c] = min(from, to), max(from, to)
			}
		}
	}
	return low, high
}
