// Package picture loads, saves and draws on the examples' pictures.
package picture

import (
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"io"
	"path/filepath"
	"strings"

	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
	"github.com/gorgonia-spatial/spatial/imageview/imagefile"
)

// MaxPixels limits the pictures that are loaded or made.
const MaxPixels = imagefile.MaxPixels

// Load decodes the file at path, with colours in place of a palette's indices. Its errors name the file.
func Load(path string) (image.Image, error) {
	f, err := imagefile.Load(path)
	return WithoutPalette(f.Image), err
}

// WithoutPalette returns a paletted picture as an opaque *image.RGBA or an NRGBA, and any other as it is.
func WithoutPalette(img image.Image) image.Image {
	switch m, ok := img.(*image.Paletted); {
	case !ok:
		return img
	case m.Opaque():
		return Canvas(m)
	}
	out := image.NewNRGBA(image.Rectangle{Max: img.Bounds().Size()})
	draw.Draw(out, out.Rect, img, img.Bounds().Min, draw.Src)
	return out
}

// Canvas returns an 8-bit copy of img that starts at (0,0), to draw on. What is transparent stays so.
func Canvas(img image.Image) *image.RGBA {
	out := image.NewRGBA(image.Rectangle{Max: img.Bounds().Size()})
	draw.Draw(out, out.Rect, img, img.Bounds().Min, draw.Src)
	return out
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
