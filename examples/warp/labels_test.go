package main

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/imageview/imagefile"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

func warpedArray(t *testing.T, a npy.Array, args string) npy.Array {
	t.Helper()
	require.NoError(t, npy.Save("a.npy", a))
	require.NoError(t, command("a.npy "+args), args)
	got, err := npy.Load("out/warp/a.npy")
	require.NoError(t, err)
	return got
}

func TestQuarterTurnsKeepEveryLabelOnce(t *testing.T) {
	for _, size := range [][2]int{{4, 5}, {5, 4}, {1, 2}, {6, 6}, {7, 3}, {200, 131}} {
		h, w := size[0], size[1]
		labels := make([]int32, h*w)
		for i := range labels {
			labels[i] = int32(i + 1)
		}
		for args, kept := range map[string]int{
			"-rotate 90": min(h, w) * min(h, w), "-rotate -90": min(h, w) * min(h, w), "-rotate 270 -spacing 0.7,0.7": min(h, w) * min(h, w),
			"-rotate 180 -antialias": h * w, fmt.Sprintf("-rotate 450 -size %dx%d", h+1, w+3): h * w,
		} {
			j, _, err := parse(append(strings.Fields(args), "-mode", "nearest"))
			require.NoError(t, err)
			out, _, _, err := j.warpElements(npy.Of(labels, h, w), "HW")
			require.NoError(t, err)
			got := slices.DeleteFunc(out.Data.([]int32), func(label int32) bool { return label == 0 })
			require.Len(t, got, kept, "%v %s", size, args)
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(got))), kept, "%v %s", size, args)
		}
	}
}

func TestIntegersOfEveryTypeStayExact(t *testing.T) {
	t.Chdir(t.TempDir())
	movesExactly[int8](t, math.MinInt8, math.MaxInt8)
	movesExactly[int16](t, math.MinInt16, math.MaxInt16)
	movesExactly[int32](t, math.MinInt32+1, math.MaxInt32)
	movesExactly[int64](t, math.MinInt64+1, 1<<53+1)
	movesExactly[uint16](t, 257, math.MaxUint16)
	movesExactly[uint32](t, 1<<24+1, math.MaxUint32)
	movesExactly[uint64](t, 1<<53+1, math.MaxUint64-1)

	assert.ErrorContains(t, command("a.npy -rotate 10"), "9007199254740993, too large to interpolate exactly; -mode nearest")
	assert.Equal(t, []int64{-1000, 5}, warpedArray(t, npy.Of([]int64{5, 6}, 1, 2), "-shift 1,0 -fill -1000 -mode nearest").Data)

	truths := npy.Array{Shape: []int{1, 3}, Data: []uint8{0, 1, 1}, Bool: true}
	got := warpedArray(t, truths, "-shift 1,0 -fill 255 -mode nearest")
	truths.Data = []uint8{1, 0, 1}
	assert.Equal(t, truths, got)
}

func movesExactly[E npy.Number](t *testing.T, a, b E) {
	t.Helper()
	for _, args := range []string{"-rotate 180", "-rotate 175 -mode nearest"} {
		assert.Equal(t, npy.Of([]E{b - 1, b, a + 1, a}, 2, 2), warpedArray(t, npy.Of([]E{a, a + 1, b, b - 1}, 2, 2), args), args)
	}
}

func TestMasksKeepTheirLabels(t *testing.T) {
	t.Chdir(t.TempDir())
	warped := func(img image.Image, args string) image.Image {
		require.NoError(t, picture.Save("a.png", img))
		require.NoError(t, command("a.png "+args))
		file, err := imagefile.Load("out/warp/a.png")
		require.NoError(t, err)
		return file.Image
	}
	r, red := image.Rect(0, 0, 2, 2), color.NRGBA{R: 255, A: 255}
	mask := &image.Paletted{Pix: []uint8{0, 1, 2, 2}, Stride: 2, Rect: r, Palette: color.Palette{color.NRGBA{}, red, red}}
	got := warped(mask, "-rotate 180 -mode nearest").(*image.Paletted)
	assert.Equal(t, []uint8{2, 2, 1, 0}, got.Pix)
	assert.Equal(t, mask.Palette, got.Palette)
	assert.Equal(t, []uint8{255, 0, 255, 2}, warped(mask, "-shift 1,0 -fill 255 -mode nearest").(*image.Paletted).Pix)
	assert.IsType(t, &image.NRGBA{}, warped(mask, "-rotate 10"))

	deep := &image.Gray16{Pix: []uint8{0, 1, 1, 0, 3, 232, 255, 254}, Stride: 4, Rect: r}
	assert.Equal(t, []uint8{255, 254, 3, 232, 1, 0, 0, 1}, warped(deep, "-rotate 175 -mode nearest").(*image.Gray16).Pix)

	faint := &image.NRGBA{Pix: []uint8{1, 2, 3, 0, 4, 5, 6, 1}, Stride: 8, Rect: image.Rect(0, 0, 2, 1)}
	assert.Equal(t, []uint8{4, 5, 6, 1, 1, 2, 3, 0}, warped(faint, "-rotate 175 -mode nearest").(*image.NRGBA).Pix)
}
