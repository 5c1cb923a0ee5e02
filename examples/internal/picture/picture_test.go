package picture

import (
	"image"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCanvasHidesTheColourOfTransparentPixels(t *testing.T) {
	r, hidden := image.Rect(0, 0, 1, 1), color.NRGBA{R: 200, G: 100, B: 50}
	path := filepath.Join(t.TempDir(), "a.png")
	for _, stored := range []image.Image{
		&image.NRGBA{Pix: []uint8{200, 100, 50, 0}, Stride: 4, Rect: r},
		&image.NRGBA64{Pix: []uint8{200, 9, 100, 9, 50, 9, 0, 0}, Stride: 8, Rect: r},
		image.NewPaletted(r, color.Palette{hidden}),
	} {
		require.NoError(t, Save(path, stored))
		img, err := Load(path)
		require.NoError(t, err)
		_, _, _, alpha := img.At(0, 0).RGBA()
		assert.Zero(t, alpha, "%T", stored)
		assert.Equal(t, []uint8{0, 0, 0, 0}, Canvas(img).Pix, "%T", stored)
	}
}

func TestLoadNamesWhatIsBroken(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.jpg")
	require.NoError(t, Save(path, image.NewGray(image.Rect(0, 0, 400, 400))))
	require.NoError(t, os.Truncate(path, 1000))
	_, err := Load(path)
	assert.ErrorContains(t, err, path+": broken or truncated JPEG")
}

func TestStemsNeverCollide(t *testing.T) {
	assert.Equal(t, []string{"a", "A-2", "a-2-2", "b.c"}, Stems([]string{"x/a.png", "y/A.jpg", "a-2.png", "b.c.npy"}))
}

func TestDrawingStaysOnThePicture(t *testing.T) {
	img := image.NewGray(image.Rect(0, 0, 4, 3))
	Line(img, Point{-1e9, 1.5}, Point{1e9, 1.5}, 1, color.White)
	Line(img, Point{math.NaN(), 0}, Point{2, 2}, 1, color.White)
	Box(img, [4]float64{50, 50, 60, math.Inf(1)}, 1, color.White)
	assert.InDeltaSlice(t, []uint8{0, 0, 0, 0, 255, 255, 255, 255, 0, 0, 0, 0}, img.Pix, 1)

	wide := image.NewGray(image.Rect(0, 0, 80, 40))
	require.NoError(t, Label(wide, Point{500, -20}, "dog", 12, color.White))
	assert.EqualValues(t, 255, wide.GrayAt(79, 0).Y)
	assert.Zero(t, wide.GrayAt(0, 39).Y)
}

func TestSheetPlacesTiles(t *testing.T) {
	tile := Grey([]float64{0, 1}, 2, 1, 0, 2)
	sheet := Sheet([]image.Image{tile, Enlarge(tile, 3), tile}, 2, 1)
	assert.Equal(t, image.Rect(0, 0, 11, 7), sheet.Rect)
	assert.Equal(t, []uint8{255, 0, 128, 255}, []uint8{sheet.RGBAAt(1, 1).R, sheet.RGBAAt(1, 2).R, sheet.RGBAAt(2, 5).R, sheet.RGBAAt(5, 5).R})
}
