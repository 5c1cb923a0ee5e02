package rules

import (
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// mostTaps bounds the table of one axis.
const mostTaps = 1 << 20

// A resizedAxis says where Resize reads along one axis. It counts in float32 and in ONNX Runtime's
// order, since that decides a length, or a pixel, where exact arithmetic is close to a whole number.
type resizedAxis struct {
	mode       string // coordinate_transformation_mode
	in, out    int
	scale      float32
	start, end float32 // of tf_crop_and_resize
}

// isOldResize reports whether the node takes only scales, as before opset 11.
func (c *Call) isOldResize() bool { return c.Node.Op == "Upsample" || c.Model.Opset < 11 }

// resizedAxes returns one for each of the input's.
func (c *Call) resizedAxes() []resizedAxis {
	shape, mode := c.In[0].Shape, c.text("coordinate_transformation_mode", "half_pixel")
	var region, scales []float64
	var sizes []int
	switch {
	case !c.isOldResize():
		if scales, sizes = c.floats(2), c.integers(3); mode == "tf_crop_and_resize" {
			region = c.floats(1)
		}
	case c.moved("scales", 1):
		mode = "asymmetric"
		for _, scale := range attribute[[]float32](c, "scales", nil) {
			scales = append(scales, float64(scale))
		}
	default:
		mode, scales = "asymmetric", c.floats(1)
	}
	all, named := make([]resizedAxis, len(shape)), axesOrAll(c.ints("axes"), len(shape))
	want(len(scales)+len(sizes) == len(named) && min(len(scales), len(sizes)) == 0 && (region == nil || len(region) == 2*len(named)),
		"the scales are %v, the sizes %v and the region %v, want scales or sizes for the axes %v", scales, sizes, region, named)
	for i, n := range shape {
		all[i] = resizedAxis{mode: mode, in: n, out: n, scale: 1, end: 1}
	}
	for i, axis := range named {
		a := &all[axis]
		if region != nil {
			a.start, a.end = float32(region[i]), float32(region[len(named)+i])
		}
		if sizes != nil {
			a.out, a.scale = sizes[i], float32(sizes[i])/float32(max(a.in, 1))
		} else {
			c.scaleBy(a, float32(scales[i]))
		}
	}
	if policy := c.text("keep_aspect_ratio_policy", "stretch"); policy != "stretch" && sizes != nil {
		keepAspect(all, named, policy)
	}
	return all
}

func (c *Call) scaleBy(a *resizedAxis, scale float32) {
	length := float64(float32(a.in) * scale)
	if !(scale > 0) {
		fail(op.ErrOption, "a scale is %v, want one above 0", scale)
	}
	// ONNX's text and ONNX Runtime align the corners of the rounded length, and ONNX's tests those of this one. PyTorch means the first.
	if a.mode == "align_corners" && length != math.Floor(length) && c.Model.Producer != "pytorch" {
		fail(ErrUnsupported, "align_corners with a scale of %v on %d pixels, on which runtimes disagree; give sizes", scale, a.in)
	}
	a.scale, a.out = scale, int(min(length, math.MaxInt32))
}

func keepAspect(all []resizedAxis, named []int, policy string) {
	var scales []float32
	for _, axis := range named {
		scales = append(scales, all[axis].scale)
	}
	scale := slices.Max(scales)
	if policy == "not_larger" {
		scale = slices.Min(scales)
	}
	for _, axis := range named {
		all[axis].scale, all[axis].out = scale, int(min(math.Round(float64(scale*float32(all[axis].in))), math.MaxInt32))
	}
}

func (a resizedAxis) isIdentity() bool {
	return a.in == a.out && a.scale == 1 && a.start == 0 && a.end == 1
}

// position returns the place in the source of pixel i.
func (a resizedAxis) position(i int) float32 {
	if a.isIdentity() {
		return float32(i)
	}
	return positionOf(a, float32(i))
}

// line returns the positions as a slope and an offset.
func (a resizedAxis) line() (slope, offset float64) {
	if a.isIdentity() {
		return 1, 0
	}
	return positionOf(a, 1.0) - positionOf(a, 0.0), positionOf(a, 0.0)
}

func positionOf[T kernels.Float](a resizedAxis, x T) T {
	in, out, scale := T(a.in), T(a.out), T(a.scale)
	switch a.mode {
	case "asymmetric":
		return x / scale
	case "tf_half_pixel_for_nn":
		return (x + 0.5) / scale
	case "half_pixel_symmetric":
		return T(float64(T(in/2*(1-out/(scale*in)))) + float64(x+0.5)/float64(scale) - 0.5)
	case "align_corners":
		return x * (in - 1) / max(out-1, 1)
	case "tf_crop_and_resize":
		if a.out == 1 {
			return T(a.start+a.end) / 2 * (in - 1)
		}
		return T(T(a.start)*(in-1)) + x*T(a.end-a.start)*(in-1)/(out-1)
	case "pytorch_half_pixel":
		if a.out == 1 {
			return 0
		}
	}
	return (x+0.5)/scale - 0.5
}

func (a resizedAxis) table(taps float64) []int {
	if !(taps*float64(a.out) <= mostTaps) {
		fail(kernels.ErrSize, "resizing %d pixels to %d takes more than %d taps", a.in, a.out, mostTaps)
	}
	return make([]int, 0, int(taps)*a.out)
}

// clamp takes NaN for 0.
func (a resizedAxis) clamp(pixel float64) int {
	if !(pixel > 0) {
		return 0
	}
	return int(min(pixel, float64(a.in-1)))
}

// nearest returns the source's pixel for each of the result's.
func (a resizedAxis) nearest(round func(float64) float64) []int {
	pixels := a.table(1)
	for i := range a.out {
		pixels = append(pixels, a.clamp(round(float64(a.position(i)))))
	}
	return pixels
}

// A filter weighs pixels by their distance, up to its reach. Antialiasing stretches it.
type filter struct {
	weight          func(distance float64) float64
	reach, stretch  float64
	excludesOutside bool
}

// taps returns equally many pixels and weights for each of the result's pixels.
func (a resizedAxis) taps(f filter) (pixels []int, weights []float64) {
	half := math.Ceil(f.reach * f.stretch)
	pixels = a.table(2 * half)
	for i := range a.out {
		position, first, sum := float64(a.position(i)), len(weights), 0.0
		for tap := range 2 * int(half) {
			pixel, weight := math.Floor(position)-half+1+float64(tap), 0.0
			if distance := math.Abs(pixel-position) / f.stretch; distance < f.reach && (!f.excludesOutside || float64(a.clamp(pixel)) == pixel) {
				weight = f.weight(distance)
			}
			pixels, weights, sum = append(pixels, a.clamp(pixel)), append(weights, weight), sum+weight
		}
		for j := first; j < len(weights) && sum != 0; j++ {
			weights[j] /= sum
		}
	}
	return pixels, weights
}
