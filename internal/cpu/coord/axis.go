// Package coord takes a caller's coordinate to the pixel that it reads, for every kernel on the CPU.
// A [Frame] turns it into a position in pixels, and an [Axis] pads that. Each step gives its slope too.
package coord

import (
	"fmt"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
)

// A Padding is a kernels.Padding, and has its value.
type Padding int

// The paddings.
const (
	Zeros Padding = iota
	Border
	Reflection
	Wrap
)

// A Rule is what a padding does. The kernels ask that, and never which padding it is.
// With no field set, the outer pixels go on for ever.
type Rule struct {
	Fills    bool // the outside is Fill, and nothing is moved
	Reflects bool
	Wraps    bool // so neighbouring taps may be padded to pixels that are no neighbours
}

// Rule panics for a constant that was added without its code.
func (p Padding) Rule() Rule {
	switch p {
	case Zeros:
		return Rule{Fills: true}
	case Border:
		return Rule{}
	case Reflection:
		return Rule{Reflects: true}
	case Wrap:
		return Rule{Wraps: true}
	}
	panic(fmt.Sprint("coord: no code for Padding ", int(p)))
}

// Repeats reports whether the source comes back, or else the outside is the same however far out.
func (r Rule) Repeats() bool { return r.Reflects || r.Wraps }

// An Axis is one of a source's, with its padding.
type Axis struct {
	Rule
	length         float64
	mirror, period float64 // the first position that reflects, and the distance after which all repeats
}

// NewAxis returns an axis of n pixels.
func NewAxis(n int, p Padding, u Units) Axis {
	a := Axis{Rule: p.Rule(), length: float64(n)}
	switch {
	case a.Wraps:
		a.period = a.length
	case a.Reflects && u.AlignCorners:
		a.period = 2 * max(a.length-1, 1)
	case a.Reflects:
		a.mirror, a.period = -0.5, 2*a.length
	}
	return a
}

// Turn returns an even distance after which the axis repeats, so that even pixels stay even, or 0.
func (a *Axis) Turn() float64 {
	if a.Wraps {
		return 2 * a.period
	}
	return a.period
}

// Margin is a distance from the source beyond which no tap lies in it.
const Margin = 4

// Nearby returns a small position that reads the same as x, or NaN if x is no position.
func (a *Axis) Nearby(x float64) float64 {
	if !a.Repeats() {
		return min(max(x, -Margin), a.length+Margin)
	}
	// As math.Mod, but each step takes off 52 bits instead of one. Being fused, it is exact.
	for turn := a.Turn(); math.Abs(x) >= turn; {
		x = math.FMA(-turn, math.Trunc(x/turn), x)
	}
	return x
}

// Pad moves a nearby position as the padding says, and gives its slope.
func (a *Axis) Pad(x float64) (y, slope float64) {
	switch slope = 1; {
	case a.Fills:
		return x, 1
	case a.Wraps:
		return x - a.period*math.Floor(x/a.period), 1
	case a.Reflects:
		if x -= a.period * math.RoundToEven((x-a.mirror)/a.period); x < a.mirror {
			x, slope = 2*a.mirror-x, -1
		}
	}
	if last := a.length - 1; x <= 0 || x >= last {
		return min(max(x, 0), last), 0
	}
	return x, slope
}

// PadRow is Pad for a row of positions. It reports whether it wrote their slopes, which are else 1.
func PadRow[T loop.Float](a *Axis, loops *loop.Set[T], x, slope []T) (hasSlope bool) {
	switch {
	case a.Fills:
		return false
	case a.Wraps:
		loops.Wrap(x, T(a.period))
		return false
	case a.Reflects:
		loops.Reflect(x, slope, T(a.length-1), T(a.mirror), T(a.period))
	default:
		loops.Clamp(x, slope, T(a.length-1))
	}
	return true
}

// PadBlocks has the loops that find blocks pad one axis of their source as a does.
func PadBlocks[T loop.Float](a *Axis, source *loop.Source[T], axis int) {
	source.Reflects, source.Wraps = a.Reflects, a.Wraps
	source.Axes[axis].Mirror, source.Axes[axis].Period = T(a.mirror), T(a.period)
}

// Pixel returns the one that a tap reads, or -1 for Fill.
func (a *Axis) Pixel(tap int) int {
	switch x := float64(tap); {
	case 0 <= x && x < a.length:
		return tap
	case a.Fills:
		return -1
	default:
		pixel, _ := a.Pad(x)
		return int(pixel)
	}
}

// PadsToOnePixel reports whether all four bicubic taps of x are the same outer pixel. Their slopes
// then cancel but for a rounding, which a horizon would magnify without bound.
func (a *Axis) PadsToOnePixel(x float64) bool {
	return !a.Fills && !a.Repeats() && (x < -1 || x >= a.length)
}
