package imageview_test

import (
	"image"
	"image/color"
	"image/draw"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/transform"
)

// halved returns the mean of a picture's two pixels.
func halved[T kernels.Element](t *testing.T, img image.Image, model color.Model) color.Color {
	dst := kernels.ViewOf(make([]T, 4), 1, 4, 1, 1)
	require.NoError(t, kernels.Warp(dst, imageview.From[T](img), transform.Theta2D[float32](transform.Scale2D(1, 1)), kernels.Sampling{}))
	out, err := imageview.Image(dst, 0, model)
	require.NoError(t, err)
	return color.NRGBAModel.Convert(out.At(0, 0))
}

func TestHiddenColoursDoNotBleed(t *testing.T) {
	r, red, hidden := image.Rect(3, 1, 5, 2), color.NRGBA{R: 255, A: 255}, color.NRGBA{G: 255}
	for _, img := range []image.Image{
		&image.NRGBA{Pix: []uint8{255, 0, 0, 255, 0, 255, 0, 0}, Stride: 8, Rect: r},
		&image.NRGBA64{Pix: []uint8{255, 255, 0, 0, 0, 0, 255, 255, 0, 0, 255, 255, 0, 0, 0, 0}, Stride: 16, Rect: r},
		&image.Paletted{Pix: []uint8{0, 1}, Stride: 2, Rect: r, Palette: color.Palette{red, hidden}},
		struct{ image.Image }{&image.NRGBA{Pix: []uint8{255, 0, 0, 255, 0, 255, 0, 0}, Stride: 8, Rect: r}},
	} {
		for _, model := range []color.Model{nil, img.ColorModel()} {
			for _, got := range []color.Color{halved[uint8](t, img, model), halved[float32](t, img, model), halved[float64](t, img, model)} {
				assert.Equal(t, color.NRGBA{R: 255, A: 128}, got, "%T", img)
			}
		}
	}
}

func TestNRGBAIsSharedOnlyWhereItsBytesArePremultiplied(t *testing.T) {
	img := image.NewNRGBA(image.Rect(0, 0, 2, 1))
	assert.Same(t, &img.Pix[0], &imageview.From[uint8](img).Data[0])
	_, err := imageview.Share(img)
	require.ErrorIs(t, err, kernels.ErrType, "what is drawn into it would be too dark")

	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	assert.Same(t, &img.Pix[0], &imageview.From[uint8](img).Data[0])
	_, err = imageview.Share(img)
	require.NoError(t, err)

	img.Pix[7] = 51
	v := imageview.From[uint8](img)
	back, err := imageview.Image(v, 0, color.NRGBAModel)
	require.NoError(t, err)
	assert.Equal(t, []uint8{255, 255, 255, 255, 51, 51, 51, 51}, v.Data)
	assert.Equal(t, []uint8{255, 255, 255, 255, 255, 255, 255, 51}, img.Pix)
	assert.Equal(t, img, back)
}

func TestFromFindsOneHiddenPixelAnywhere(t *testing.T) {
	img := image.NewNRGBA(image.Rect(0, 0, 19, 2))
	for i := 0; i < len(img.Pix); i += 4 {
		draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
		img.Pix[i+3] = 0
		assert.Equal(t, []uint8{0, 0, 0, 0}, imageview.From[uint8](img).Data[i:][:4], i)
	}
}
