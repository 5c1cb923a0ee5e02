package main

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func noise(img image.Image) image.Image {
	_, _ = rand.NewChaCha8([32]byte{}).Read(rasterOf(img).pix)
	return img
}

// premultiplied returns img's levels, from 0 to 255, in floats.
func premultiplied(img image.Image) kernels.View[float64] {
	deep := image.NewRGBA64(img.Bounds())
	draw.Draw(deep, deep.Rect, img, image.Point{}, draw.Src)
	return imageview.From[float64](deep)
}

func TestBandsEqualOneWarpInFloats(t *testing.T) {
	r := image.Rect(0, 0, 60, 50)
	for _, args := range []string{
		"-rotate 33 -scale 7 -size 400x400 -fill 100",
		"-matrix 6,1,0,0,7,9,0.001,0.002,1 -size 300x500 -padding wrap",
		"-matrix 2,0,0,0,2,0,0,0.004,1 -inverse -size 300x300 -padding wrap -antialias",
	} {
		j, _, err := parse(strings.Fields(args))
		require.NoError(t, err)
		shape, theta, err := plan(j.move, []int{1, 4, 50, 60}, math.MaxInt32)
		require.NoError(t, err)
		// Colour and alpha each round by half a level. 16 bits round again on the way to the comparison.
		for img, tolerance := range map[image.Image]float64{noise(image.NewNRGBA(r)): 1.02, noise(image.NewNRGBA64(r)): 4.0 / 257} {
			want := kernels.ViewOf(make([]float64, 4*shape[2]*shape[3]), shape...)
			require.NoError(t, kernels.Warp(want, premultiplied(img), theta, j.sampling))
			got, err := j.warpImage(noise(rasterOf(img).blank(60, 50).Image))
			require.NoError(t, err)
			var worst float64
			for i, level := range premultiplied(got).Data {
				worst = max(worst, math.Abs(level-want.Data[i]))
			}
			assert.LessOrEqual(t, worst, tolerance, "%T %s", img, args)
		}
	}
}

func TestFaintPixelsKeepTheirColour(t *testing.T) {
	j, _, err := parse([]string{"-rotate", "10", "-padding", "border"})
	require.NoError(t, err)
	faint := &image.NRGBA{Pix: []uint8{200, 101, 7, 1}, Stride: 4, Rect: image.Rect(0, 0, 1, 1)}
	got, err := j.warpImage(faint)
	require.NoError(t, err)
	assert.Equal(t, color.NRGBA{R: 200, G: 101, B: 7, A: 1}, got.At(0, 0))
}

// BenchmarkWarpImage reports the memory that a warp takes beside its source.
func BenchmarkWarpImage(b *testing.B) {
	r := image.Rect(0, 0, 2000, 2000)
	j, _, err := parse(nil)
	require.NoError(b, err)
	for name, img := range map[string]image.Image{
		"grey": image.NewGray(r), "grey16": image.NewGray16(r), "colour": image.NewRGBA(r),
		"alpha": image.NewNRGBA(r), "alpha16": image.NewNRGBA64(r),
	} {
		b.Run(name, func(b *testing.B) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				_, err := j.warpImage(img)
				require.NoError(b, err)
			}
			runtime.ReadMemStats(&after)
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N)/4e6, "B/pixel")
		})
	}
}
