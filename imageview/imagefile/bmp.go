package imagefile

import (
	"bytes"
	"image"
	"image/color"
	"io"

	"github.com/jsummers/gobmp"
	"golang.org/x/image/bmp"
)

func decodeBMP(data []byte) (File, error) {
	const longestRun = 128 // pixels in a byte
	library := decoder{bmp.DecodeConfig, bmp.Decode}
	// x/image is several times as fast, but has neither run lengths nor bit masks.
	if _, err := bmp.DecodeConfig(bytes.NewReader(data)); err != nil {
		library = decoder{gobmp.DecodeConfig, func(r io.Reader) (image.Image, error) { return gobmp.Decode(io.MultiReader(r, cutShort{})) }}
	}
	img, _, err := library.read(data, longestRun)
	switch m := img.(type) {
	case *image.NRGBA:
		showIfAllHidden(m)
	case *image.Paletted:
		if isGreyRamp(m.Palette) { // BMP's only way to store grey
			img = &image.Gray{Pix: m.Pix, Stride: m.Stride, Rect: m.Rect}
		}
	}
	return File{Image: opaqueIfItIs(img)}, err
}

// cutShort follows the data, because gobmp would take io.EOF for the end of the runs.
type cutShort struct{}

func (cutShort) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }

// showIfAllHidden takes an alpha channel of zeros for unused, as viewers do.
func showIfAllHidden(img *image.NRGBA) {
	for i := 3; i < len(img.Pix); i += 4 {
		if img.Pix[i] != 0 {
			return
		}
	}
	for i := 3; i < len(img.Pix); i += 4 {
		img.Pix[i] = 255
	}
}

func isGreyRamp(palette color.Palette) bool {
	for i, c := range palette {
		if c != (color.RGBA{R: uint8(i), G: uint8(i), B: uint8(i), A: 255}) {
			return false
		}
	}
	return len(palette) == 256
}
