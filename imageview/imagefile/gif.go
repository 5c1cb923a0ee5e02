package imagefile

import (
	"image"
	"image/color"
	"image/gif"
	"slices"
)

func decodeGIF(data []byte) (File, error) {
	const longestCode = 4096 // pixels, in more than a byte
	img, config, err := decoder{gif.DecodeConfig, gif.Decode}.read(data, longestCode)
	if err != nil {
		return File{}, err
	}
	frame, screen := img.(*image.Paletted), image.Rect(0, 0, config.Width, config.Height)
	if frame.Rect == screen {
		return File{Image: frame}, nil
	}

	// The first frame covers only a part of the screen. The rest is clear, or the background.
	const backgroundAt = 11
	whole := image.NewPaletted(screen, frame.Palette)
	outside := slices.Index(frame.Palette, color.Color(color.RGBA{}))
	if global, _ := config.ColorModel.(color.Palette); outside < 0 && int(data[backgroundAt]) < len(global) {
		outside = frame.Palette.Index(global[data[backgroundAt]])
	}
	for i := range whole.Pix {
		whole.Pix[i] = uint8(max(outside, 0))
	}
	for y := frame.Rect.Min.Y; y < frame.Rect.Max.Y; y++ {
		copy(whole.Pix[whole.PixOffset(frame.Rect.Min.X, y):], frame.Pix[frame.PixOffset(frame.Rect.Min.X, y):][:frame.Rect.Dx()])
	}
	return File{Image: whole}, nil
}
