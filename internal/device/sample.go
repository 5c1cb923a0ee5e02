package device

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Sampler holds what tells GridSample, Warp, Patches and Displace apart.
type Sampler struct {
	Op            string // its name, for errors
	Guide         check.Guide
	Options       kernels.Sampling
	Magnification float64
}

// GridSample describes the sampler of that name.
func GridSample(s kernels.Sampling) Sampler { return Sampler{"GridSample", check.Grid, s, 0} }

// Warp describes the sampler of that name.
func Warp(s kernels.Sampling) Sampler { return Sampler{"Warp", check.Theta, s, 0} }

// Patches describes the sampler of that name.
func Patches(magnification float64, s kernels.Sampling) Sampler {
	return Sampler{"Patches", check.Keypoints, s, magnification}
}

// Displace describes the sampler of that name.
func Displace(s kernels.Sampling) Sampler {
	s.Pixels = true
	return Sampler{"Displace", check.Flow, s, 0}
}

// A call is a sampler with its guide. The kernels take element types at run time, so
// it needs no type parameters.
type call struct {
	Sampler
	guide     Arg
	backward  bool
	sourceLen int // the elements that may be read, from the source's first on

	// The first channel of the next launch, and its values of Fill.
	channel int
	fills   [launchFills]float64
}

// The kinds, modes and paddings that the kernels know, in the order of the enums in taps.cuh.
var (
	guides = []kind{
		{guide: check.Grid, kernels: "grid_sample", perPixel: true},
		{guide: check.Theta, kernels: "warp"},
		{guide: check.Keypoints, kernels: "warp", magnifies: true},
		{guide: check.Flow, kernels: "grid_sample", perPixel: true, relative: true},
	}
	modes    = []kernels.Mode{kernels.Bilinear, kernels.Nearest, kernels.Bicubic, kernels.NearestHalfUp}
	paddings = []kernels.Padding{kernels.Zeros, kernels.Border, kernels.Reflection, kernels.Wrap}
)

// A kind is what a launch needs to know of a guide.
type kind struct {
	guide     check.Guide
	kernels   string // how their names begin
	perPixel  bool   // the guide holds each pixel's position, rather than what computes it
	magnifies bool   // it takes a magnification, and is always in pixels
	relative  bool   // it is laid out as an image, and is added to each pixel's own position
}

// kind returns the number of the call's guide, or -1.
func (c call) kind() int {
	return slices.IndexFunc(guides, func(k kind) bool { return k.guide == c.Guide })
}

// guideOf lays out the guide or its gradient.
func (c call) guideOf(a Arg) layout {
	if guides[c.kind()].relative {
		return imageOf(a)
	}
	return guideOf(a)
}

// numbersPixels reports whether a position depends on the number of its own pixel.
func (c call) numbersPixels() bool { return !guides[c.kind()].perPixel || guides[c.kind()].relative }

// supported refuses what is valid but has no kernel.
func (c call) supported() error {
	if c.kind() < 0 || !slices.Contains(modes, c.Options.Mode) || !slices.Contains(paddings, c.Options.Padding) {
		return fmt.Errorf("%w: no CUDA kernel samples by %v with %v and %v", check.ErrOption, c.Guide, c.Options.Mode, c.Options.Padding)
	}
	return nil
}

// averages reports whether an output pixel may have several samples.
func (c call) averages() bool { return c.Options.Antialias && !c.picks() }

// picks reports whether a position reads one pixel as it is.
func (c call) picks() bool {
	return c.Options.Mode == kernels.Nearest || c.Options.Mode == kernels.NearestHalfUp
}

// validate adds the checks of options and pointers to the result of checking shapes.
func (c call) validate(shapes error, args ...Arg) error {
	if shapes == nil && c.kind() >= 0 && guides[c.kind()].magnifies {
		shapes = check.Magnification(c.Magnification)
	}
	return check.Named(c.Op, shapes, c.Options.Validate(), check.Antialias(c.Guide, c.Options.Antialias),
		c.supported(), addressable(c.guide), addressable(args...))
}

// Sample runs a sampler's forward pass, in one launch unless it has many Fills.
func (q Queue) Sample(s Sampler, dst, src, guide Arg) error {
	c, dst, src := call{Sampler: s, guide: guide.named(s.Guide.String())}, dst.named("dst"), src.named("src")
	sizes, err := check.Sample(c.Guide, dst.Array, src.Array, c.guide.Array)
	if err := c.validate(cmp.Or(err, c.fillsFit(sizes)), dst, src); err != nil || sizes.Channels == 0 {
		return err
	}
	c.sourceLen = src.Len
	if dst.Elem == Float16 && src.Elem == Float16 && c.picks() {
		dst.Elem, src.Elem = float16Bits, float16Bits
		c.fillWithBits()
	}
	family := c.family(sizes, dst.Elem, src.Elem)
	return check.Named(c.Op, c.byChannels(sizes, func(c call, sizes check.Sizes) error {
		return c.sample(q, family, sizes, c.channelsOf(imageOf(dst)), c.channelsOf(imageOf(src)))
	}))
}

// SampleGrad runs a sampler's backward pass, for the gradients that are not absent.
func (q Queue) SampleGrad(s Sampler, dSrc, dGuide, dDst, src, guide Arg) error {
	s.Op += "Grad"
	c := call{Sampler: s, guide: guide.named(s.Guide.String()), backward: true}
	dSrc, dGuide, dDst, src = dSrc.named("dSrc"), dGuide.named(s.Guide.GradName()), dDst.named("dDst"), src.named("src")
	sizes, err := check.SampleGrad(c.Guide, dSrc.Array, dGuide.Array, dDst.Array, src.Array, c.guide.Array)
	if err := c.validate(cmp.Or(err, c.fillsFit(sizes)), dSrc, dGuide, dDst, src); err != nil || dSrc.Absent() && dGuide.Absent() {
		return err
	}
	family := c.family(sizes, src.Elem)
	// A thread adds up the guide's gradient over all samples of its pixels, and float32 stalls on very many.
	if family == "mix" || c.averages() && !dGuide.Absent() && pixels(sizes.In) > 1024*pixels(sizes.Out) {
		family = "f64"
	}
	backward := func(dSrc, dGuide layout) error {
		return c.byChannels(sizes, func(c call, sizes check.Sizes) error {
			return c.sample(q, family, sizes, c.channelsOf(dSrc), dGuide, c.channelsOf(imageOf(dDst)), c.channelsOf(imageOf(src)))
		})
	}
	return check.Named(c.Op, c.sumGradients(q, sizes, backward, imageOf(dSrc), c.guideOf(dGuide)))
}

// sumGradients is [Queue.sum], but for an item's own grid. That gets one term for each
// element, which the kernel stores.
func (c call) sumGradients(q Queue, sizes check.Sizes, launch func(dSrc, dGuide layout) error, dSrc, dGuide layout) error {
	if !guides[c.kind()].perPixel || c.guide.Shape[0] != sizes.Batch {
		return q.sum(launch, dSrc, dGuide)
	}
	return q.sum(func(dSrc, _ layout) error {
		if dSrc.Elem == measured32 || dSrc.Elem == measured64 { // another pass follows
			return launch(dSrc, layout{})
		}
		return launch(dSrc, dGuide)
	}, dSrc, layout{})
}

const mostPixels = 1 << 30 // that 32 bits count, with room past the edge

// family picks the kernels, as in elements.cuh, for images of the given types.
func (c call) family(sizes check.Sizes, images ...Elem) string {
	// A thread computes its position from its own pixel's number, so that must fit too.
	long := sizes.NeedsDouble() || c.numbersPixels() && slices.Max(sizes.Out[:]) > check.SingleLength
	rare := slices.ContainsFunc(images, func(e Elem) bool { return e.Size() == 2 })
	switch {
	case c.guide.Elem == Float64, slices.Contains(images, Float64), rare, long, pixels(sizes.Out) > mostPixels:
		return "f64"
	case slices.Contains(images, Uint8):
		return "mix"
	}
	return "f32"
}

func pixels(size [3]int) float64 { return float64(size[0]) * float64(size[1]) * float64(size[2]) }

func (c call) inPixels() bool { return c.Options.Pixels || guides[c.kind()].magnifies }

// pass is the part of a kernel's name that follows its op.
func (c call) pass() string {
	if c.backward {
		return "_grad"
	}
	return ""
}

func (c call) generalKernel(rank int, family string) string {
	name, taps := guides[c.kind()].kernels, "linear"
	if c.averages() {
		name = "antialias"
	}
	if c.Options.Mode == kernels.Bicubic {
		taps = "cubic"
	}
	if family == "f32" && !c.backward && (c.averages() || taps == "linear") { // too rare, or too little faster, to have kernels of its own
		family = "mix"
	}
	return fmt.Sprintf("%s%s_%s%d_%s", name, c.pass(), taps, rank, family)
}

// sample launches a sampler's fast kernel if it has one, and else the general one.
func (c call) sample(q Queue, family string, sizes check.Sizes, arrays ...layout) error {
	extent, arrays := c.withGuide(sizes, arrays)
	args := c.arguments(sizes, arrays)
	if kernel := c.fastKernel(family, extent, sizes.Rank, arrays); kernel != "" {
		sumsChannels := c.backward && guides[c.kind()].perPixel && arrays[1].Ptr != 0
		return launchFast(q, kernel, c.tile(extent, sumsChannels), args, c.floats(sizes))
	}
	return q.Over(c.generalKernel(sizes.Rank, family), extent, args...)
}

// launch runs a kernel that takes EXTENT, the arrays, the guide and SAMPLING. The last
// of a sampler's arrays is its source.
func (c call) launch(q Queue, kernel string, sizes check.Sizes, arrays ...layout) error {
	extent, arrays := c.withGuide(sizes, arrays)
	return q.Over(kernel, extent, c.arguments(sizes, arrays)...)
}

// withGuide returns what a launch covers, and its arrays followed by the guide.
func (c call) withGuide(sizes check.Sizes, arrays []layout) (Extent, []layout) {
	extent := Extent{Batch: sizes.Batch, Channels: sizes.Channels, Length: sizes.Out}
	oneSource := arrays[len(arrays)-1].Batch == 1
	arrays = append(arrays, c.guideOf(c.guide))
	if !c.numbersPixels() && oneSource {
		joinItems(&extent, sizes.Rank, arrays)
	}
	return extent, arrays
}

// arguments are the arrays and SAMPLING.
func (c call) arguments(sizes check.Sizes, arrays []layout) (args []any) {
	for _, a := range arrays {
		args = append(args, a.Array)
	}
	s, patchScale := c.Options, float64(sizes.Out[0])/cmp.Or(c.Magnification, 1)
	return append(args, c.kind(), sizes.Projective, slices.Index(modes, s.Mode), slices.Index(paddings, s.Padding), s.AlignCorners,
		c.inPixels(), c.fillArgs(), patchScale, sizes.In)
}

// joinItems lays a batch of small items along an axis of length 1, since a block
// takes one item at a time and most of its threads would idle.
func joinItems(e *Extent, rank int, arrays []layout) {
	axis := slices.Index(e.Length[:rank], 1)
	if axis < 0 || e.Batch < 2 || pixels(e.Length) >= Threads || pixels(e.Length)*float64(e.Batch) > mostPixels {
		return
	}
	for i := range arrays {
		if a := &arrays[i]; a.Batch == e.Batch {
			a.Step[axis], a.N = a.N, 0
			a.Length[axis], a.Batch = a.Batch, 1
		}
	}
	e.Length[axis], e.Batch = e.Batch, 1
}
