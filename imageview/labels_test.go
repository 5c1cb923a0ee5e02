package imageview_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/png"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/transform"
)

func ExampleLabels() {
	mask := &image.Gray16{Pix: []uint8{0, 7, 3, 232}, Stride: 4, Rect: image.Rect(0, 0, 2, 1)}
	v, err := imageview.Labels[float32](mask)
	fmt.Println(v.Data, err)
	// Output: [7 1000] <nil>
}

func ExampleLabelImage() {
	mask := image.NewPaletted(image.Rect(0, 0, 3, 1), color.Palette{color.Black, color.White, color.White})
	copy(mask.Pix, []uint8{0, 1, 2})

	src, _ := imageview.Labels[uint8](mask)
	dst := kernels.ViewOf(make([]uint8, 3), 1, 1, 1, 3)
	mirror := transform.Theta2D[float32](transform.Scale2D(-1, 1))
	_ = kernels.Warp(dst, src, mirror, kernels.Sampling{Mode: kernels.NearestHalfUp})
	mirrored, err := imageview.LabelImage(dst, 0, mask.ColorModel())
	fmt.Printf("%v %v\n", mirrored.(*image.Paletted).Pix, err)
	// Output: [2 1 0] <nil>
}

func TestLabelsOfSubImagesComeBackExactly(t *testing.T) {
	for _, img := range []draw.Image{
		image.NewGray(whole), image.NewGray16(whole), image.NewAlpha(whole), image.NewAlpha16(whole), image.NewPaletted(whole, palette.Plan9),
	} {
		sub := painted(img)
		v, err := imageview.Labels[float32](sub)
		require.NoError(t, err)
		got, err := imageview.LabelImage(v, 0, sub.ColorModel())
		require.NoError(t, err)
		assert.IsType(t, img, got)
		requireSame(t, sub, got, sub.ColorModel())
	}
}

func TestLabelsShareIndices(t *testing.T) {
	mask := image.NewPaletted(whole, color.Palette{color.Black, color.White})
	v, err := imageview.Labels[uint8](mask.SubImage(part))
	require.NoError(t, err)
	mask.SetColorIndex(part.Min.X+1, part.Min.Y+2, 255)

	got, err := imageview.LabelImage(v, 0, mask.Palette)
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, got))
	saved, err := png.Decode(&file)
	require.NoError(t, err)
	assert.EqualValues(t, 255, saved.(*image.Paletted).ColorIndexAt(1, 2), "the palette has grown to hold it")
	assert.Len(t, mask.Palette, 2)
}

func TestLabelsAreNeverRounded(t *testing.T) {
	for _, img := range []image.Image{image.NewGray16(whole), image.NewRGBA(whole), nil} {
		_, err := imageview.Labels[uint8](img)
		assert.ErrorIs(t, err, kernels.ErrType)
	}
	for _, label := range []float64{0.5, -1, 256, math.NaN()} {
		_, err := imageview.LabelImage(kernels.ViewOf([]float64{0, label}, 1, 1, 1, 2), 0, nil)
		assert.ErrorContains(t, err, fmt.Sprint(label, " at (1,0), want whole numbers from 0 to 255"))
	}
	_, err := imageview.LabelImage(kernels.ViewOf([]uint8{1, 2, 3}, 1, 3, 1, 1), 0, nil)
	assert.ErrorIs(t, err, kernels.ErrShape)
	_, err = imageview.LabelImage(kernels.ViewOf([]uint8{1}, 1, 1, 1, 1), 0, color.RGBAModel)
	assert.ErrorIs(t, err, kernels.ErrOption)
}
