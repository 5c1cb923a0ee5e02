package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
)

// A point is a position, or a step, along x, y and z.
type point = [3]float64

// A matrix multiplies (x, y, z, 1). Row 3 is a homography's divisor.
type matrix [4][4]float64

func (m *matrix) add(other *matrix) {
	for r := range m {
		for c := range m[r] {
			m[r][c] += other[r][c]
		}
	}
}

// A pixelMap takes output pixels to source positions, in two forms.
//
// The folded form goes from pixels to pixels, so that a span is a few ramps. But
// folding rounds, and that decides the result where terms are infinite or huge,
// or a divisor is near 0. There each sample goes the literal way: to the caller's
// units, through the caller's matrix and back, rounded as the reference rounds.
type pixelMap struct {
	given   matrix
	out, in [3]coord.Frame
	folded  matrix

	rank       int
	projective bool
	// These are set by assess.
	irregular bool       // the folded form is of no use anywhere
	least     [4]float64 // the least size at which a folded row's result can be trusted
	unit      float64    // a power of two that brings divisors near 1
}

// fold makes the folded form from the given one.
func (m *pixelMap) fold() {
	m.folded = m.given
	for r, in := range m.in[:m.rank] {
		for c := range m.folded[r] {
			m.folded[r][c] = in.Half*m.given[r][c] + in.Centre*m.given[3][c]
		}
	}
	for r := range m.folded {
		row := &m.folded[r]
		for c, out := range m.out[:m.rank] {
			row[c] /= out.Half
			row[3] -= row[c] * out.Centre
		}
	}
}

// unfold turns the gradient of the folded form into that of the given one.
func (m *pixelMap) unfold(d *matrix) {
	for r := range d {
		for c, out := range m.out[:m.rank] {
			d[r][c] = (d[r][c] - d[r][3]*out.Centre) / out.Half
		}
	}
	for r, in := range m.in[:m.rank] {
		for c := range d[r] {
			d[3][c] += in.Centre * d[r][c]
			d[r][c] *= in.Half
		}
	}
}

// assess finds where the folded form can be trusted.
func (m *pixelMap) assess(c *Call) {
	const (
		longestTravel = 1 << 34 // over which float64 keeps a position to 2⁻¹⁹ pixels
		cancellation  = 1 << 20 // the most by which a sum may be less than its terms
		greatest      = 1e290   // that leaves room for sums
	)
	travel := func(r int) (sum float64) {
		for axis, n := range &c.Out {
			sum += math.Abs(m.folded[r][axis]) * float64(n)
		}
		return sum
	}
	divisor := travel(3) + math.Abs(m.folded[3][3])
	m.irregular, m.least, m.unit = !(1/greatest < divisor && divisor < greatest), [4]float64{}, 1
	for r := range m.rank {
		switch length := travel(r); {
		case !(length+math.Abs(m.folded[r][3]) < greatest*min(divisor, 1)):
			m.irregular = true
		case length <= longestTravel*divisor:
		case !c.Padding.Rule().Repeats(): // where it matters only that a position is far out
			m.least[r] = length / cancellation
		default:
			m.irregular = true
		}
	}
	if m.projective && !m.irregular {
		_, exponent := math.Frexp(divisor)
		m.least[3], m.unit = divisor/cancellation, math.Ldexp(1, -exponent)
	}
}

// literal returns the position of p by the given form, and what was divided by.
func (m *pixelMap) literal(p point) (position point, divisor float64) {
	for c, out := range m.out[:m.rank] {
		p[c] = out.FromPixels(p[c])
	}
	row := func(r int) (sum float64) {
		for c, u := range p[:m.rank] {
			sum += float64(m.given[r][c] * u) // not fused, so that all back ends find the same horizon
		}
		return sum + m.given[r][3]
	}
	for r := range m.rank {
		position[r] = row(r)
	}
	divisor = 1
	if m.projective {
		divisor = row(3)
		if x, y := position[0], position[1]; divisor == 0 && (x != 0 || y != 0) {
			position[0], position[1] = atInfinity(x), atInfinity(y)
		} else {
			position[0], position[1] = x/divisor, y/divisor
		}
	}
	for r, in := range m.in[:m.rank] {
		position[r] = in.ToPixels(position[r])
	}
	return position, divisor
}

// atInfinity returns a coordinate of a point on the horizon, given its numerator.
func atInfinity(x float64) float64 {
	if x == 0 {
		x = 1
	}
	return x * math.Inf(1)
}

// A plane is a linear function of a sample's indices in its lattice.
type plane struct {
	origin float64
	slope  point
}

// planeOver returns a row of the folded form, times unit, on the samples of l.
func (m *pixelMap) planeOver(l *lattice, r int) plane {
	row, p, step := &m.folded[r], &l.origin, &l.step
	return plane{
		(row[0]*p[0] + row[1]*p[1] + row[2]*p[2] + row[3]) * m.unit,
		point{row[0] * step[0] * m.unit, row[1] * step[1] * m.unit, row[2] * step[2] * m.unit},
	}
}

// needsLiteral reports whether the folded form fails on some sample of l.
func (m *pixelMap) needsLiteral(l *lattice) bool {
	for r, limit := range &m.least {
		if limit > 0 {
			row := m.planeOver(l, r)
			if least, _ := row.magnitudes(l.shape); least < limit*m.unit {
				return true
			}
		}
	}
	return m.irregular
}

func (p *plane) at(k [3]int) float64 {
	return p.origin + p.slope[0]*float64(k[0]) + p.slope[1]*float64(k[1]) + p.slope[2]*float64(k[2])
}

// subtract takes factor times other from p.
func (p *plane) subtract(factor float64, other *plane) {
	p.origin -= factor * other.origin
	for axis, slope := range other.slope {
		p.slope[axis] -= factor * slope
	}
}

// magnitudes bounds the size of p's values.
func (p *plane) magnitudes(shape box) (least, most float64) {
	centre, radius := p.spread(&shape)
	return max(math.Abs(centre)-radius, 0), math.Abs(centre) + radius
}

// spread returns the middle of p's values, and how far they lie from it.
func (p *plane) spread(shape *box) (centre, radius float64) {
	centre = p.origin
	for axis, slope := range &p.slope {
		half := slope * float64(shape[axis]-1) / 2
		centre, radius = centre+half, radius+math.Abs(half)
	}
	return centre, radius
}
