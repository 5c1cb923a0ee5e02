package main

import (
	"image"
	"image/color"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/examples/internal/axes"
	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

// command writes in out/warp every time, unless args say otherwise.
func command(args string) error {
	return run(strings.Fields("-out out/warp "+args), io.Discard, io.Discard)
}

func TestWarpRunsWithoutArguments(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, run(nil, io.Discard, io.Discard))
	assert.FileExists(t, "out/warp/dog_416x416.png")
	assert.FileExists(t, "out/warp/preview/dog_416x416.png")
}

func TestWarpKeepsTheResultsOfFilesOfOneName(t *testing.T) {
	t.Chdir(t.TempDir())
	a, b := npy.Of([]uint8{1}, 1, 1), npy.Of([]uint8{2}, 1, 1)
	require.NoError(t, npy.Save("a/scan.npy", a))
	require.NoError(t, npy.Save("b/scan.npy", b))
	for _, files := range []string{"a/scan.npy", "b/scan.npy a/scan.npy"} {
		require.NoError(t, run(strings.Fields("-scale 1 "+files), io.Discard, io.Discard))
	}
	for path, want := range map[string]npy.Array{"out/warp/scan.npy": a, "out/warp-2/scan.npy": b, "out/warp-2/scan-2.npy": a} {
		got, err := npy.Load(path)
		require.NoError(t, err)
		assert.Equal(t, want, got, path)
	}
}

func TestArraysKeepTheirTypeAndAxes(t *testing.T) {
	t.Chdir(t.TempDir())
	six := []int16{1, 2, 3, 4, 5, -6}
	for args, c := range map[string]struct{ in, want npy.Array }{
		"-rotate 90 -size 2x3":                      {npy.Of(six, 2, 3), npy.Of([]int16{3, -6, 2, 5, 1, 4}, 3, 2)},
		"-matrix 1,0,1,0,1,0 -fill 9":               {npy.Of(six, 2, 3), npy.Of([]int16{9, 1, 2, 9, 4, 5}, 2, 3)},
		"-matrix 2,0,2,0,2,0,0,0,2 -inverse":        {npy.Of(six, 2, 3), npy.Of([]int16{2, 3, 0, 5, -6, 0}, 2, 3)},
		"-scale -1,1 -axes hwc":                     {npy.Of([]uint8{1, 2, 3, 4, 5, 6}, 1, 2, 3), npy.Of([]uint8{4, 5, 6, 1, 2, 3}, 1, 2, 3)},
		"-shift 0,0,1 -axes NCDHW":                  {npy.Of([]float32{1, 2, 3, 4, 5}, 1, 1, 5, 1, 1), npy.Of([]float32{0, 1, 2, 3, 4}, 1, 1, 5, 1, 1)},
		"-rotate 0,90,0 -size 1x1x3 -axes DHW":      {npy.Of([]float64{1, 2, 3}, 1, 1, 3), npy.Of([]float64{1, 2, 3}, 3, 1, 1)},
		"-rotate 90 -spacing 2,1 -size 1x3":         {npy.Of([]float64{0, 4, 8}, 1, 3), npy.Of([]float64{6, 4, 2}, 3, 1)},
		"-scale 0.25,1 -size 1x1 -antialias":        {npy.Of([]uint32{0, 0, 0, 4}, 1, 4), npy.Of([]uint32{1}, 1, 1)},
		"-matrix 1,0,0,1,0,1,0,0,0,0,1,0 -axes WHD": {npy.Of(six, 3, 1, 2), npy.Of([]int16{0, 0, 1, 2, 3, 4}, 3, 1, 2)},
	} {
		require.NoError(t, npy.Save("a.npy", c.in))
		require.NoError(t, command("a.npy "+args), args)
		got, err := npy.Load("out/warp/a.npy")
		require.NoError(t, err)
		assert.Equal(t, c.want, got, args)
	}
}

func TestAxesAreInferredOnlyWherePlain(t *testing.T) {
	for want, shape := range map[axes.Order][]int{
		"HW": {3, 3}, "HWC": {9, 9, 3}, "CHW": {1, 9, 9}, "DHW": {24, 96, 128}, "NCHW": {8, 3, 9, 9}, "NCDHW": {1, 2, 9, 9, 9},
	} {
		got, err := axes.Of(shape, "")
		assert.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, shape := range [][]int{{3, 9, 9}, {8, 9, 9, 3}, {2, 9, 9, 9}} {
		_, err := axes.Of(shape, "")
		assert.ErrorContains(t, err, "ambiguous")
	}
	for _, given := range []string{"HW", "HHW", "XHW", "NCH"} {
		_, err := axes.Of([]int{2, 2, 2}, given)
		assert.ErrorContains(t, err, "different letters")
	}
}

func TestPreviewShowsAVolumesMiddleSlices(t *testing.T) {
	data := make([]uint8, 3*5*7)
	data[len(data)/2] = 1
	panels := panelsOf(axes.View(data, []int{3, 5, 7}, "DHW"), 0, 1, [3]float64{1, 1, 2})
	for i, size := range []image.Point{{7, 5}, {7, 3}, {5, 3}} {
		require.Equal(t, size, panels[i].img.Bounds().Size())
		assert.Equal(t, color.RGBA{255, 255, 255, 255}, panels[i].img.At(size.X/2, size.Y/2))
	}
	assert.Equal(t, 6.0, panels[2].height)
}

func TestPicturesKeepTheirDepthAndTransparency(t *testing.T) {
	t.Chdir(t.TempDir())
	r := image.Rect(0, 0, 2, 1)
	for _, c := range []struct{ in, want image.Image }{
		{&image.Gray{Pix: []uint8{10, 30}, Stride: 2, Rect: r}, &image.Gray{Pix: []uint8{5, 20}, Stride: 2, Rect: r}},
		{&image.Gray16{Pix: []uint8{2, 2, 2, 4}, Stride: 4, Rect: r}, &image.Gray16{Pix: []uint8{1, 1, 2, 3}, Stride: 4, Rect: r}},
		{
			&image.RGBA{Pix: []uint8{2, 4, 6, 255, 4, 6, 8, 255}, Stride: 8, Rect: r},
			&image.RGBA{Pix: []uint8{1, 2, 3, 255, 3, 5, 7, 255}, Stride: 8, Rect: r},
		},
		{ // The hidden green must not show.
			&image.NRGBA{Pix: []uint8{255, 0, 0, 200, 0, 255, 0, 0}, Stride: 8, Rect: r},
			&image.NRGBA{Pix: []uint8{255, 0, 0, 100, 255, 0, 0, 100}, Stride: 8, Rect: r},
		},
	} {
		require.NoError(t, picture.Save("a.png", c.in))
		require.NoError(t, command("-shift 0.5,0 a.png"))
		got, err := picture.Load("out/warp/a.png")
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
	}
}

func TestWarpWritesNothingWhenItRefuses(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, npy.Save("a.npy", npy.Of(make([]uint8, 4), 2, 2)))
	for args, message := range map[string]string{
		"-out .":                        "would overwrite the input a.npy",
		"-out a.npy/below":              "cannot write a.npy",
		"-scale 0":                      "singular matrix",
		"-rotate 1,2,3":                 "a.npy: -rotate has 3 numbers, want 1 for an image",
		"-matrix 1,2":                   "want 6 or 9",
		"-matrix 1,0,0,0,1,0 -rotate 3": "leave out -rotate",
		"-size 2000000000x2000000000":   "want at most",
		"-size 2.5x2":                   "whole numbers",
	} {
		assert.ErrorContains(t, command("a.npy "+args), message)
	}
	files, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Len(t, files, 1)

	assert.ErrorContains(t, command("missing.png a.npy"), "missing.png")
	assert.FileExists(t, "out/warp/a.npy", "the other files are still done")
}
