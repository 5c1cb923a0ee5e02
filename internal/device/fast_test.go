package device

import (
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// imageAt describes two items of 4×8 pixels, whose last element is the view's last.
func imageAt[E any](ptr Ptr, channels int, strides ...int) Arg {
	a := ArgOf(reflect.TypeFor[E](), ptr, 0, []int{2, channels, 4, 8}, strides)
	a.Len = imageOf(a).reach()
	return a
}

func TestWarpTakesAFastKernelOnlyWhereThatIsSafe(t *testing.T) {
	const from, to = 1 << 12, 1 << 8
	theta := ArgOf(reflect.TypeFor[float32](), 16, 12, []int{2, 2, 3}, nil)
	rgb := func(ptr Ptr) Arg { return imageAt[uint8](ptr, 3, 96, 1, 24, 3) }
	planes := func(ptr Ptr, channels int) Arg { return imageAt[float32](ptr, channels) }
	type choice struct {
		want     string
		dst, src Arg
		s        kernels.Sampling
	}
	choices := []choice{
		{want: "fast2_few_pairs", dst: planes(to, 3), src: planes(from, 3), s: kernels.Sampling{Mode: kernels.Nearest, Antialias: true}},
		{want: "fast2_pairs", dst: planes(to, 4), src: planes(from, 4)},
		{want: "fast2_floats", dst: planes(to, 3), src: imageAt[float32](from, 3, 96, 1, 24, 3)},
		{want: "linear2_mix", dst: planes(to, 3), src: planes(from, 3), s: kernels.Sampling{Fill: math.NaN()}},
		{want: "linear2_mix", dst: planes(to, 3), src: planes(from, 3), s: kernels.Sampling{Fills: kernels.FillsOf(0, 0, 1e39)}},
		{want: "linear2_mix", dst: rgb(to), src: planes(from, 3)},
		{want: "fast2_words", dst: rgb(to), src: rgb(from)},
		{want: "fast2_words", dst: planes(to, 3), src: rgb(from)},
		{want: "fast2_bytes", dst: rgb(to), src: rgb(from + 1)},
		{want: "fast2_bytes", dst: rgb(to + 2), src: rgb(from)},
		{want: "fast2_bytes", dst: imageAt[uint8](to, 3, 100, 1, 25, 3), src: rgb(from)}, // rows that start within a word
		{want: "fast2_bytes", dst: imageAt[uint8](to, 3, 97, 1, 24, 3), src: rgb(from)},
		{want: "fast2_bytes", dst: imageAt[uint8](to, 3, 128, 1, 32, 4), src: rgb(from)}, // a word would overwrite the gaps
		{want: "fast2_bytes", dst: rgb(to), src: imageAt[uint8](from, 3, 128, 1, 32, 4)},
		{want: "fast2_bytes", dst: rgb(to), src: imageAt[uint8](from, 3, 101, 1, 25, 3)},
		{want: "fast2_bytes", dst: rgb(to), src: imageAt[uint8](from, 3, 100, 1, 25, 3)}, // the last word is not all in the view
	}
	if far := math.MaxInt >> 32; far > 0 {
		choices = append(choices,
			choice{want: "linear2_mix", dst: planes(to, 2), src: imageAt[float32](from, 2, 32, far, 8, 1)},
			choice{want: "fast2_few_pairs", dst: planes(to, 2), src: imageAt[float32](from, 2, far+far, 32, 8, 1)})
	}
	for i, c := range choices {
		var launches Launches
		require.NoError(t, Queue{Launcher: &launches}.Sample(Warp(c.s), c.dst, c.src, theta), i)
		assert.Equal(t, "warp_"+c.want, launches[0].Kernel, i)
	}
}
