package imageview_test

import (
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// deepPictures are sub-images of noise, of which a third is opaque.
func deepPictures() (all []image.Image) {
	rng, whole := rand.New(rand.NewPCG(3, 4)), image.Rect(-3, 2, 40, 41)
	for _, img := range []draw.Image{
		image.NewGray16(whole), image.NewAlpha16(whole), image.NewRGBA64(whole), image.NewNRGBA64(whole), image.NewGray(whole), image.NewNRGBA(whole),
	} {
		level := func() uint16 { return uint16(rng.Uint32()) }
		for y := whole.Min.Y; y < whole.Max.Y; y++ {
			for x := whole.Min.X; x < whole.Max.X; x++ {
				img.Set(x, y, color.NRGBA64{level(), level(), level(), uint16(min(rng.IntN(99000), 0xffff))})
			}
		}
		all = append(all, img.(interface {
			SubImage(image.Rectangle) image.Image
		}).SubImage(image.Rect(1, 3, 38, 38)))
	}
	return all
}

func requireSameColours(t *testing.T, want, got image.Image, levels float64) {
	t.Helper()
	corner, worst := want.Bounds().Min, 0.0
	require.Equal(t, want.Bounds().Sub(corner), got.Bounds())
	for y := range got.Bounds().Dy() {
		for x := range got.Bounds().Dx() {
			var w, g [4]uint32
			w[0], w[1], w[2], w[3] = want.At(corner.X+x, corner.Y+y).RGBA()
			g[0], g[1], g[2], g[3] = got.At(x, y).RGBA()
			for c := range w {
				worst = max(worst, float64(max(w[c], g[c])-min(w[c], g[c])))
			}
		}
	}
	require.LessOrEqual(t, worst, levels, "%T as %T", want, got)
}

func TestWordsKeepAPicturesColours(t *testing.T) {
	for _, img := range deepPictures() {
		model, rounding := img.ColorModel(), 0.0
		if model == color.NRGBAModel || model == color.NRGBA64Model {
			rounding = 1 // package color rounds down
		}
		words := imageview.From[uint16](img)
		back, err := imageview.Image(words, 0, model)
		require.NoError(t, err)
		require.IsType(t, img, back)
		requireSameColours(t, img, back, rounding)
		if model == color.Alpha16Model {
			continue
		}

		planar := kernels.ViewOf(make([]uint16, len(words.Data)), words.Shape...)
		require.NoError(t, kernels.Warp(planar, words, kernels.ViewOf([]float32{1, 0, 0, 0, 1, 0}, 1, 2, 3), kernels.Sampling{Pixels: true}))
		back, err = imageview.Image(planar, 0, nil)
		require.NoError(t, err)
		requireSameColours(t, img, back, rounding)

		back, err = imageview.Image(imageview.From[int16](img), 0, nil)
		require.NoError(t, err)
		requireSameColours(t, img, back, rounding+2)
		back, err = imageview.Image(imageview.From[kernels.Float16](img), 0, color.RGBA64Model)
		require.NoError(t, err)
		requireSameColours(t, img, back, rounding+17)
	}
}

func TestImageSettlesTheColoursOfWords(t *testing.T) {
	v := kernels.ViewOf([]uint16{500, 200, 0, 400}, 1, 4, 1, 1)
	img, err := imageview.Image(v, 0, color.NRGBA64Model)
	require.NoError(t, err)
	require.Equal(t, color.NRGBA64{0xffff, 0x8000, 0, 400}, img.At(0, 0))
	img, err = imageview.Image(imageview.RGB(v), 0, nil)
	require.NoError(t, err)
	require.Equal(t, color.RGBA64{500, 200, 0, 0xffff}, img.At(0, 0))
}

func TestLabelsRefuseATypeThatCannotHoldThem(t *testing.T) {
	img := image.NewGray16(image.Rect(0, 0, 2, 1))
	img.SetGray16(1, 0, color.Gray16{Y: 40001})
	words, err := imageview.Labels[uint16](img)
	require.NoError(t, err)
	require.Equal(t, []uint16{0, 40001}, words.Data)
	back, err := imageview.LabelImage(words, 0, color.Gray16Model)
	require.NoError(t, err)
	require.Equal(t, img, back)

	_, err = imageview.Labels[int16](img)
	require.ErrorIs(t, err, kernels.ErrType)
	_, err = imageview.Labels[kernels.Float16](img)
	require.ErrorIs(t, err, kernels.ErrType)
}
