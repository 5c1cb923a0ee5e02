// Package picture loads, saves and draws on the examples' pictures.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gorgonia-spatial/spatial/internal/atomicfile"
)

const (
	// MaxPixels limits the pictures that are loaded or made.
	MaxPixels = 1 << 28
	// maxFileBytes limits a picture's file.
	maxFileBytes = 1 << 30
	// maxPixelsPerByte is deflate's best, at one bit a pixel. JPEG does worse.
	maxPixelsPerByte = 1032 * 8
)

// Load reads the PNG or JPEG file at path, as Decode does. Its errors name the file.
func Load(path string) (image.Image, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: not a regular file", path)
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s: file has %d bytes, want at most %d", path, info.Size(), maxFileBytes)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	img, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return img, nil
}

// LoadAndWarn is Load for a program that has a log for warnings.
func LoadAndWarn(path string, _ io.Writer) (image.Image, error) { return Load(path) }

// Decode decodes a PNG or JPEG and turns it upright by its EXIF orientation.
// The result starts at (0,0) and keeps the file's depth and transparency: it is
// a *image.Gray, Gray16, RGBA or RGBA64 (all opaque), or an NRGBA or NRGBA64.
func Decode(data []byte) (image.Image, error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if errors.Is(err, image.ErrFormat) {
		return nil, errors.New("not a PNG or JPEG picture")
	}
	if err != nil {
		return nil, fmt.Errorf("broken picture: %w", err)
	}
	switch pixels := int64(config.Width) * int64(config.Height); {
	case pixels < 1 || pixels > MaxPixels:
		return nil, fmt.Errorf("picture is %d×%d, want 1 to %d pixels", config.Width, config.Height, MaxPixels)
	case pixels > int64(len(data))*maxPixelsPerByte:
		return nil, fmt.Errorf("header claims %d×%d pixels, more than %d bytes can hold", config.Width, config.Height, len(data))
	}
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil && jpegSegment(data, progressiveFrame, "") != nil && jpegSegment(data, restartInterval, "") != nil {
		return nil, fmt.Errorf("progressive JPEG with restart markers, which Go reads only if the colour is not subsampled; "+
			"save it again without them: %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("broken or truncated picture: %w", err)
	}
	return upright(unpack(img), orientation(data)), nil
}

// unpack converts palettes, YCbCr and CMYK to plain channels.
func unpack(img image.Image) image.Image {
	switch img := img.(type) {
	case *image.Paletted:
		if !img.Opaque() {
			return straight(img)
		}
		return Canvas(img)
	case *image.YCbCr, *image.CMYK:
		return Canvas(img)
	}
	return img
}

// straight converts img to 8 bits without premultiplying, which would lose the
// colour of transparent pixels.
func straight(img image.Image) *image.NRGBA {
	b := img.Bounds()
	out := image.NewNRGBA(image.Rectangle{Max: b.Size()})
	for y := range b.Dy() {
		for x := range b.Dx() {
			c := img.At(b.Min.X+x, b.Min.Y+y)
			if deep, ok := c.(color.NRGBA64); ok {
				c = color.NRGBA{R: uint8(deep.R >> 8), G: uint8(deep.G >> 8), B: uint8(deep.B >> 8), A: uint8(deep.A >> 8)}
			}
			out.Set(x, y, c)
		}
	}
	return out
}

// Canvas returns an opaque 8-bit copy of img that starts at (0,0), to draw on
// or to feed to a network. Alpha is dropped, as OpenCV's imread drops it.
func Canvas(img image.Image) *image.RGBA {
	if o, ok := img.(interface{ Opaque() bool }); ok && o.Opaque() {
		out := image.NewRGBA(image.Rectangle{Max: img.Bounds().Size()})
		draw.Draw(out, out.Rect, img, img.Bounds().Min, draw.Src)
		return out
	}
	out := straight(img)
	for i := 3; i < len(out.Pix); i += 4 {
		out.Pix[i] = 255
	}
	return &image.RGBA{Pix: out.Pix, Stride: out.Stride, Rect: out.Rect}
}

// Save writes img to path, whole or not at all: as a JPEG if the name ends in
// .jpg or .jpeg, and otherwise as a PNG.
func Save(path string, img image.Image) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		switch strings.ToLower(filepath.Ext(path)) {
		case ".jpg", ".jpeg":
			return jpeg.Encode(w, img, &jpeg.Options{Quality: 90})
		}
		return png.Encode(w, img)
	})
}

// Stems returns each path's base name without its extension, for naming
// outputs. A stem that is already taken, in either case, gets -2, -3 and so on.
func Stems(paths []string) []string {
	stems := make([]string, len(paths))
	taken := make(map[string]bool)
	for i, path := range paths {
		base := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		stems[i] = base
		for n := 2; taken[strings.ToLower(stems[i])]; n++ {
			stems[i] = fmt.Sprintf("%s-%d", base, n)
		}
		taken[strings.ToLower(stems[i])] = true
	}
	return stems
}
