package ops

import "github.com/gorgonia-spatial/spatial/kernels"

type (
	// Sampling holds the options of every sampler. The zero value is PyTorch's default.
	Sampling = kernels.Sampling
	// Mode is the way to interpolate between pixels.
	Mode = kernels.Mode
	// Padding is what lies outside the source.
	Padding = kernels.Padding
	// Fills holds a value outside the source for each channel.
	Fills = kernels.Fills
)

// FillsOf is [kernels.FillsOf].
func FillsOf(values ...float64) Fills { return kernels.FillsOf(values...) }

// The modes. See [kernels.Mode].
const (
	Bilinear      = kernels.Bilinear
	Nearest       = kernels.Nearest
	Bicubic       = kernels.Bicubic
	NearestHalfUp = kernels.NearestHalfUp
)

// The paddings. See [kernels.Padding].
const (
	Zeros      = kernels.Zeros
	Border     = kernels.Border
	Reflection = kernels.Reflection
	Wrap       = kernels.Wrap
)
