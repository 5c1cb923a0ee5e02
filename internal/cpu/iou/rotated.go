package iou

import "math"

// A Rotated is a rotated box, ready to be compared. The zero value overlaps nothing.
type Rotated struct {
	// Left, Top, Right and Bottom are a little outside the box.
	Left, Top, Right, Bottom float64
	Area                     float64

	x, y, halfWidth, halfHeight float64
	sin, cos                    float64 // of an angle from -45° to below 45°
}

// longestSide keeps every product of two lengths finite.
const longestSide = 0x1p500

// NewRotated takes a centre, a size, and degrees clockwise. A box without area, with a
// side of 2⁵⁰⁰ or more, or with a number that is not finite, gives the zero value.
func NewRotated(x, y, width, height, degrees float64) Rotated {
	w, h := float64(math.Abs(width)/2), float64(math.Abs(height)/2)
	if !(w < longestSide/2 && h < longestSide/2) || math.IsNaN(degrees-degrees) {
		return Rotated{}
	}
	// These steps are exact, so boxes that differ by quarter turns get one angle.
	if math.Abs(degrees) >= 180 {
		degrees = math.Mod(degrees, 180)
	}
	for degrees >= 45 {
		degrees, w, h = degrees-90, h, w
	}
	for degrees < -45 {
		degrees, w, h = degrees+90, h, w
	}
	r := Rotated{Area: float64((w + w) * (h + h)), x: x, y: y, halfWidth: w, halfHeight: h}
	r.sin, r.cos = sincos(degrees)
	r.Left, r.Right = around(x, dot(w, r.cos, h, math.Abs(r.sin)))
	r.Top, r.Bottom = around(y, dot(h, r.cos, w, math.Abs(r.sin)))
	if r.Area == 0 || !(r.Right-r.Left+(r.Bottom-r.Top) < math.Inf(1)) {
		return Rotated{}
	}
	return r
}

// around returns centre ± reach, widened by more than their rounding errors.
func around(centre, reach float64) (low, high float64) {
	reach += float64((math.Abs(centre) + reach) * 0x1p-48)
	return centre - reach, centre + reach
}

// dot returns a*b + c*d.
func dot(a, b, c, d float64) float64 { return float64(a*b) + float64(c*d) }

// IoU is from 0 to 1, and the same whichever box comes first.
//
// The intersection is never above that of the boxes' bounds, even by rounding. So a search
// among the bounds misses no pair, and needs no margin.
func (r *Rotated) IoU(o *Rotated) float64 {
	width, height := min(r.Right, o.Right)-max(r.Left, o.Left), min(r.Bottom, o.Bottom)-max(r.Top, o.Top)
	if width <= 0 || height <= 0 {
		return 0
	}
	if o.before(r) {
		r, o = o, r
	}
	inter := min(r.intersect(o), r.Area, float64(width*height))
	if inter <= 0 {
		return 0
	}
	return inter / (r.Area + o.Area - inter)
}

// before puts any two different boxes in an order, the smaller first.
func (r *Rotated) before(o *Rotated) bool {
	switch {
	case r.Area != o.Area:
		return r.Area < o.Area
	case r.x != o.x:
		return r.x < o.x
	case r.y != o.y:
		return r.y < o.y
	case r.sin != o.sin:
		return r.sin < o.sin
	}
	return r.halfWidth < o.halfWidth
}

// intersect returns the area that r shares with o.
//
// It works in r's own frame, so the distance from the origin costs no precision. There,
// clamping o's outline to r leaves a closed path round the intersection, whose area is the
// integral of x dy. That is continuous in the corners: no list of crossings is made, so
// none can be missed or counted twice where edges coincide.
func (r *Rotated) intersect(o *Rotated) float64 {
	w, h := r.halfWidth, r.halfHeight
	x, y := dot(o.x-r.x, r.cos, o.y-r.y, r.sin), dot(o.y-r.y, r.cos, r.x-o.x, r.sin)
	sin, cos := dot(r.cos, o.sin, -r.sin, o.cos), dot(r.cos, o.cos, r.sin, o.sin)
	if sin == 0 {
		return float64(shared(w, x, o.halfWidth) * shared(h, y, o.halfHeight))
	}
	// From o's centre to the middles of two sides.
	ux, uy := float64(cos*o.halfWidth), float64(sin*o.halfWidth)
	vx, vy := float64(-sin*o.halfHeight), float64(cos*o.halfHeight)
	// Boxes that a side's line parts get exactly 0.
	if math.Abs(x) >= w+math.Abs(ux)+math.Abs(vx) || math.Abs(y) >= h+math.Abs(uy)+math.Abs(vy) ||
		math.Abs(dot(x, cos, y, sin)) >= o.halfWidth+dot(w, cos, h, math.Abs(sin)) ||
		math.Abs(dot(y, cos, -x, sin)) >= o.halfHeight+dot(h, cos, w, math.Abs(sin)) {
		return 0
	}
	x0, y0, x1, y1 := x+ux+vx, y+uy+vy, x-ux+vx, y-uy+vy
	x2, y2, x3, y3 := x-ux-vx, y-uy-vy, x+ux-vx, y+uy-vy
	return r.sweep(x0, y0, x1, y1) + r.sweep(x1, y1, x2, y2) + r.sweep(x2, y2, x3, y3) + r.sweep(x3, y3, x0, y0)
}

// shared returns the length that ±half has in common with centre ± reach.
func shared(half, centre, reach float64) float64 {
	return clamp(centre+reach, half) - clamp(centre-reach, half)
}

func clamp(x, half float64) float64 { return min(max(x, -half), half) }

// sweep returns the integral of x dy along a line, with both clamped to r.
func (r *Rotated) sweep(x0, y0, x1, y1 float64) float64 {
	from, to := clamp(y0, r.halfHeight), clamp(y1, r.halfHeight)
	if from == to {
		return 0
	}
	start, end := x0+float64((from-y0)/(y1-y0)*(x1-x0)), x1+float64((to-y1)/(y1-y0)*(x1-x0))
	first, last := clamp(start, r.halfWidth), clamp(end, r.halfWidth)
	mean := first
	if first != last {
		mean = (dot(first-start, first, end-last, last) + float64((last-first)*(last+first)*0.5)) / (end - start)
	}
	return float64((to - from) * mean)
}
