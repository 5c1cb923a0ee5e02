package imageview_test

import (
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/transform"
)

func ExampleShare() {
	src := &image.Gray{Pix: []uint8{10, 20, 30, 40}, Stride: 2, Rect: image.Rect(0, 0, 2, 2)}
	canvas := image.NewGray(image.Rect(0, 0, 4, 2))

	// Mirror src into the right half of the canvas. Nothing is converted or copied.
	dst, err := imageview.Share(canvas.SubImage(image.Rect(2, 0, 4, 2)))
	if err == nil {
		mirror := transform.Theta2D[float32](transform.Scale2D(-1, 1))
		err = kernels.Warp(dst, imageview.From[uint8](src), mirror, kernels.Sampling{})
	}
	fmt.Printf("%v %v\n", canvas.Pix, err)
	// Output: [0 0 20 10 0 0 40 30] <nil>
}

var whole, part = image.Rect(-2, 3, 6, 9), image.Rect(1, 5, 6, 9)

// painted returns the part of img, after giving every pixel its own colour.
func painted(img draw.Image) image.Image {
	for y := whole.Min.Y; y < whole.Max.Y; y++ {
		for x := whole.Min.X; x < whole.Max.X; x++ {
			img.Set(x, y, color.NRGBA64{R: uint16(x * 7001), G: uint16(y * 5003), B: uint16(x * y * 901), A: uint16(65535 - x*x*1001)})
		}
	}
	return img.(interface {
		SubImage(image.Rectangle) image.Image
	}).SubImage(part)
}

func requireSame(t *testing.T, want, got image.Image, model color.Model) {
	t.Helper()
	require.Equal(t, image.Rectangle{Max: part.Size()}, got.Bounds())
	for y := range part.Dy() {
		for x := range part.Dx() {
			require.Equal(t, model.Convert(want.At(part.Min.X+x, part.Min.Y+y)), got.At(x, y), "%T at %d, %d", want, x, y)
		}
	}
}

func TestImageUndoesFromForEverySubImage(t *testing.T) {
	for _, img := range []draw.Image{
		image.NewGray(whole), image.NewGray16(whole), image.NewAlpha(whole), image.NewAlpha16(whole),
		image.NewRGBA(whole), image.NewRGBA64(whole), image.NewNRGBA(whole), image.NewNRGBA64(whole),
	} {
		sub := painted(img)
		got, err := imageview.Image(imageview.From[float32](sub), 0, sub.ColorModel())
		require.NoError(t, err)
		requireSame(t, sub, got, sub.ColorModel())
	}
	for _, img := range []draw.Image{image.NewPaletted(whole, palette.Plan9), image.NewCMYK(whole)} {
		sub := painted(img)
		got, err := imageview.Image(imageview.From[uint8](sub), 0, sub.ColorModel())
		require.NoError(t, err)
		requireSame(t, sub, got, color.RGBAModel)
		_, err = imageview.Share(sub)
		assert.ErrorIs(t, err, kernels.ErrType)
	}
}

func TestFromAndImageShareBytes(t *testing.T) {
	for _, img := range []draw.Image{image.NewGray(whole), image.NewAlpha(whole), image.NewRGBA(whole)} {
		sub := painted(img)
		got, err := imageview.Image(imageview.From[uint8](sub), 0, sub.ColorModel())
		require.NoError(t, err)
		img.Set(5, 8, color.Transparent)
		requireSame(t, sub, got, sub.ColorModel())
	}
}

func TestImageCopiesBytesInAnotherLayout(t *testing.T) {
	data := []uint8{1, 2, 3, 4, 5, 6, 7, 8}
	for _, c := range []struct {
		shape, strides []int
		want           []uint8
	}{
		{[]int{1, 1, 1, 3}, []int{0, 0, 0, 2}, []uint8{1, 3, 5}},
		{[]int{1, 1, 2, 2}, []int{0, 0, 0, 1}, []uint8{1, 2, 1, 2}},
		{[]int{1, 4, 1, 1}, []int{0, 2, 0, 0}, []uint8{1, 3, 5, 7}},
	} {
		got, err := imageview.Image(kernels.View[uint8]{Data: data, Shape: c.shape, Strides: c.strides}, 0, nil)
		require.NoError(t, err)
		back, err := imageview.Share(got)
		require.NoError(t, err)
		assert.Equal(t, c.want, back.Data)
	}
}

func TestFromRoundsSixteenBitsToBytes(t *testing.T) {
	img := &image.Gray16{Pix: []uint8{0, 128, 0, 129, 255, 255}, Stride: 6, Rect: image.Rect(0, 0, 3, 1)}
	assert.Equal(t, []uint8{0, 1, 255}, imageview.From[uint8](img).Data)
	_, err := imageview.Share(img)
	assert.ErrorIs(t, err, kernels.ErrType)
}

func TestImageRoundsAndSaturates(t *testing.T) {
	planar := kernels.ViewOf([]float64{0, 0, 0, 0, 0, 0, -4, 1.6, 300, math.NaN(), 2.5, math.Inf(1)}, 2, 3, 1, 2)
	got, err := imageview.Image(planar, 1, nil)
	require.NoError(t, err)
	assert.Equal(t, []uint8{0, 255, 2, 255, 2, 0, 255, 255}, got.(*image.RGBA).Pix)

	got, err = imageview.Image(kernels.ViewOf([]float32{90, 20, 0, 50}, 1, 4, 1, 1), 0, nil)
	require.NoError(t, err)
	assert.Equal(t, []uint8{50, 20, 0, 50}, got.(*image.RGBA).Pix, "a premultiplied colour never exceeds alpha")
}

func TestRGBDropsAlphaAndRepeatsGrey(t *testing.T) {
	for want, v := range map[string]kernels.View[uint8]{
		"\x01\x01\x01\xff\x02\x02\x02\xff": kernels.ViewOf([]uint8{1, 2}, 1, 1, 1, 2),
		"\x01\x03\x05\xff\x02\x04\x06\xff": kernels.ViewOf([]uint8{1, 2, 3, 4, 5, 6, 7, 8}, 1, 4, 1, 2),
	} {
		got, err := imageview.Image(imageview.RGB(v), 0, nil)
		require.NoError(t, err)
		assert.Equal(t, []uint8(want), got.(*image.RGBA).Pix)
	}
}

func TestImageRefusesWhatIsNoPicture(t *testing.T) {
	data, tooLarge := make([]uint8, 8), "pixels in a"
	if math.MaxInt == math.MaxInt32 {
		tooLarge = "elements" // the limit on any array is the lower one
	}
	for message, v := range map[string]kernels.View[uint8]{
		"C of 1, 3 or 4":   kernels.ViewOf(data, 2, 2, 1, 1),
		"want (N,C,H,W)":   kernels.ViewOf(data, 8),
		"no empty axis":    kernels.ViewOf(data, 2, 1, 0, 1),
		"data of length 8": kernels.ViewOf(data, 2, 1, 3, 3),
		"n is 1":           kernels.ViewOf(data, 1, 1, 2, 2),
		tooLarge:           {Data: data, Shape: []int{2, 1, 1 << 20, 1 << 20}, Strides: []int{0, 0, 0, 0}},
	} {
		_, err := imageview.Image(v, 1, nil)
		assert.ErrorContains(t, err, message)
	}
}
