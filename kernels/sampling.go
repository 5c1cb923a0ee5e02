package kernels

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/sampler"
)

// Mode is the way to interpolate between pixels.
type Mode int

const (
	// Bilinear weighs the 2 nearest pixels along each axis, of volumes too.
	Bilinear Mode = iota
	// Nearest takes one pixel, rounding halves to even.
	Nearest
	// Bicubic weighs 4 pixels along each axis by Keys' kernel with A = -0.75,
	// and pads each of them by itself.
	Bicubic
	// NearestHalfUp takes one pixel, rounding halves up, as Pillow and OpenCV 4 do.
	// Unlike Nearest it keeps every pixel under a shift of half a pixel, so it
	// suits label maps. It rounds before it pads.
	NearestHalfUp
)

// Padding is what lies outside the source.
type Padding int

const (
	// Zeros surrounds the source with [Sampling.Fill].
	Zeros Padding = iota
	// Border repeats the outer pixels.
	Border
	// Reflection mirrors the source about its outer pixel centres with
	// [Sampling.AlignCorners], and about its outer edges without.
	Reflection
	// Wrap tiles the source.
	Wrap
)

var (
	modeNames    = []string{"Bilinear", "Nearest", "Bicubic", "NearestHalfUp"}
	paddingNames = []string{"Zeros", "Border", "Reflection", "Wrap"}
)

// String returns the name of the constant.
func (m Mode) String() string { return nameOf("Mode", int(m), modeNames) }

// String returns the name of the constant.
func (p Padding) String() string { return nameOf("Padding", int(p), paddingNames) }

func nameOf(kind string, value int, names []string) string {
	if value < 0 || value >= len(names) {
		return fmt.Sprintf("%s(%d)", kind, value)
	}
	return names[value]
}

// Sampling holds the options of every sampler. The zero value is PyTorch's
// default. Fields may be added, so name them in literals.
type Sampling struct {
	Mode    Mode
	Padding Padding

	// Fill is the value outside the source under Zeros.
	Fill float64

	// AlignCorners puts -1 and 1 on the centres of the outer pixels instead of
	// on their outer edges.
	AlignCorners bool

	// Pixels takes coordinates in pixels instead of in [-1, 1]. The centre of
	// the first pixel is 0, in the output and in the source. Displace is
	// always in pixels.
	Pixels bool

	// Antialias makes Warp and Patches average where they shrink. An output
	// pixel that spans s source pixels along an axis becomes the mean of
	// ⌈s - 1/16⌉ evenly spread samples along it, so the result jumps a little
	// where that number changes. For a homography s is the greatest at the
	// output's corners.
	//
	// Under Zeros and Border, a map that is not turned, or only by quarters,
	// takes them all, up to an s of 2³⁰. So does any map whose output about fits
	// the source. Where a turned or repeating source is shrunk over 16 times onto
	// a much larger canvas, a pixel may take only 16 along an axis (8 in a
	// volume), which bounds the work. docs/warping.md has the exact rule.
	//
	// Nearest and NearestHalfUp ignore it, so that labels are never mixed.
	Antialias bool

	// Threads is the most goroutines that a call on the CPU may use, and 0 means
	// GOMAXPROCS. It changes no bit of any result.
	Threads int

	// Fills, if it holds any values, takes the place of Fill with one for each
	// channel of the source, such as FillsOf(124, 116, 104).
	Fills Fills
}

// Validate reports an unknown Mode or Padding, or negative Threads. Every sampler calls it.
func (s Sampling) Validate() error {
	if s.Mode < 0 || int(s.Mode) >= len(modeNames) {
		return fmt.Errorf("%w: Mode is %d, want one of %v", ErrOption, s.Mode, modeNames)
	}
	if s.Padding < 0 || int(s.Padding) >= len(paddingNames) {
		return fmt.Errorf("%w: Padding is %d, want one of %v", ErrOption, s.Padding, paddingNames)
	}
	return check.Threads(s.Threads)
}

// call returns a call as the engine takes it. The engine's constants have our values.
func (s Sampling) call(sizes check.Sizes) sampler.Call {
	return sampler.Call{Sizes: sizes, Options: sampler.Options{
		Mode: sampler.Mode(s.Mode), Padding: coord.Padding(s.Padding), Fill: s.Fill, Fills: s.Fills.Values(),
		Units: s.units(), Antialias: s.Antialias, Threads: s.Threads,
	}}
}

func (s Sampling) units() coord.Units {
	return coord.Units{Pixels: s.Pixels, AlignCorners: s.AlignCorners}
}
