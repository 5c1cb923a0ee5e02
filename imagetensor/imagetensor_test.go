package imagetensor_test

import (
	"fmt"
	"image"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/imagetensor"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func ExampleFrom() {
	img := &image.RGBA{Pix: []uint8{1, 2, 3, 255, 4, 5, 6, 255}, Stride: 8, Rect: image.Rect(0, 0, 2, 1)}
	t, err := imagetensor.From[float32](img, 3)
	fmt.Println(t.Shape(), t.Data(), err)
	// Output: (1, 3, 1, 2) [1 4 2 5 3 6] <nil>
}

func counting() *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, 3, 3))
	for i := range img.Pix {
		img.Pix[i] = uint8(i)
	}
	return img
}

func TestFromSharesASubImagesBytes(t *testing.T) {
	img := counting()
	shared, err := imagetensor.From[uint8](img.SubImage(image.Rect(1, 1, 3, 3)), 4)
	require.NoError(t, err)
	img.Pix[16] = 99
	assert.Equal(t, []uint8{99, 20, 28, 32, 17, 21, 29, 33, 18, 22, 30, 34, 19, 23, 31, 35}, shared.Materialize().Data())

	back, err := imagetensor.Image(shared, 0, img.ColorModel())
	require.NoError(t, err)
	img.Pix[35] = 77
	assert.Equal(t, img.At(2, 2), back.At(1, 1))
}

func TestFromTakesEveryPartAndChannelCount(t *testing.T) {
	colour := counting()
	grey := &image.Gray{Pix: colour.Pix, Stride: 12, Rect: colour.Rect}
	for _, r := range []image.Rectangle{image.Rect(1, 1, 3, 3), image.Rect(1, 0, 2, 3), image.Rect(0, 2, 3, 3), image.Rect(2, 2, 3, 3), image.Rect(0, 0, 1, 1)} {
		for img, counts := range map[image.Image][]int{colour.SubImage(r): {3, 4}, grey.SubImage(r): {1, 3}} {
			for _, channels := range counts {
				bytes, err := imagetensor.From[uint8](img, channels)
				require.NoError(t, err)
				floats, err := imagetensor.From[float64](img, channels)
				require.NoError(t, err)
				require.Equal(t, []int{1, channels, r.Dy(), r.Dx()}, []int(bytes.Shape()))
				want, err := imagetensor.Image(floats, 0, img.ColorModel())
				require.NoError(t, err)
				got, err := imagetensor.Image(bytes.Materialize().(*tensor.Dense), 0, img.ColorModel())
				require.NoError(t, err)
				assert.Equal(t, want, got, "%T %v, %d channels", img, r, channels)
			}
		}
	}
}

func TestImageOfATransposedTensor(t *testing.T) {
	interleaved := tensor.New(tensor.WithShape(1, 1, 2, 3), tensor.WithBacking([]float32{1, 2, 3, 4, 5, 6}))
	require.NoError(t, interleaved.T(0, 3, 1, 2))
	img, err := imagetensor.Image(interleaved, 0, nil)
	require.NoError(t, err)
	assert.Equal(t, []uint8{1, 2, 3, 255, 4, 5, 6, 255}, img.(*image.RGBA).Pix)
}

func TestFromHidesTheColourOfTransparentPixels(t *testing.T) {
	img := &image.NRGBA{Pix: []uint8{255, 0, 0, 51, 0, 255, 0, 0}, Stride: 8, Rect: image.Rect(0, 0, 2, 1)}
	bytes, err := imagetensor.From[uint8](img, 3)
	require.NoError(t, err)
	assert.Equal(t, []uint8{51, 0, 0, 0, 0, 0}, bytes.Materialize().Data())
	floats, err := imagetensor.From[float32](img, 3)
	require.NoError(t, err)
	assert.Equal(t, []float32{51, 0, 0, 0, 0, 0}, floats.Data())
}

func TestFromAndImageRefuseBadArguments(t *testing.T) {
	_, err := imagetensor.From[float32](counting(), 1)
	assert.ErrorIs(t, err, kernels.ErrOption)
	_, err = imagetensor.From[float32](image.NewGray(image.Rectangle{}), 1)
	assert.ErrorIs(t, err, kernels.ErrShape)
	_, err = imagetensor.Image(nil, 0, nil)
	assert.ErrorIs(t, err, kernels.ErrShape)
	_, err = imagetensor.Image(tensor.New(tensor.WithShape(1, 1, 2, 2), tensor.Of(tensor.Int)), 0, nil)
	assert.ErrorIs(t, err, kernels.ErrType)
}
