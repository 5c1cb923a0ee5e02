// Package imagefile reads the picture files that people have: PNG, JPEG, BMP, TIFF, WebP
// and GIF. It adds to Go's decoders what [image.Decode] leaves out: a photograph comes out
// upright, a false size is refused before memory is taken, and so is a variant of a format
// that its decoder would misread.
package imagefile

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"slices"
)

const (
	// MaxPixels limits a picture, so that even a 32-bit program can count its bytes.
	MaxPixels = min(1<<28, math.MaxInt/16)
	// maxFileBytes limits a picture's file.
	maxFileBytes = 1 << 30
)

// A File is a decoded picture file. Of several frames or pages it is the first.
type File struct {
	// Image is upright, starts at (0,0), and keeps the file's depth, palette and
	// transparency. It is an *image.Gray, Gray16, Paletted, RGBA or RGBA64 (the last
	// two opaque), NRGBA or NRGBA64.
	Image image.Image
	// Orientation is how the stored pixels were turned to give Image.
	Orientation Orientation
	// Damage is always empty: a file that has lost pixels is an error.
	Damage string
}

type format struct {
	name       string
	signatures []string                   // first bytes, in which ? is any
	decode     func([]byte) (File, error) // leaves the pixels as they are stored
}

// A format without a decoder is listed so that its refusal can name it.
var formats = []format{
	{"CgBI, Apple's variant of PNG", []string{"\x89PNG????????CgBI"}, nil},
	{"PNG", []string{"\x89PNG"}, decodePNG},
	{"JPEG", []string{"\xff\xd8"}, decodeJPEG},
	{"BMP", []string{"BM"}, decodeBMP},
	{"TIFF", []string{"II*\x00", "MM\x00*"}, decodeTIFF},
	{"WebP", []string{"RIFF????WEBP"}, decodeWebP},
	{"GIF", []string{"GIF87a", "GIF89a"}, decodeGIF},
	{"BigTIFF", []string{"II+\x00", "MM\x00+"}, nil},
	{"PNM", []string{"P1", "P2", "P3", "P4", "P5", "P6"}, nil},
	{"AVIF", []string{"????ftypavi"}, nil},
	{"HEIC", []string{"????ftyphei", "????ftypmif1"}, nil},
	{"JPEG 2000", []string{"????jP  ", "\xff\x4f\xff\x51"}, nil},
	{"JPEG XL", []string{"????JXL ", "\xff\x0a"}, nil},
	{"OpenEXR", []string{"v/1\x01"}, nil},
}

// Load decodes the file at path, which has at most 1 GiB. Its errors name the file.
func Load(path string) (File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return File{}, err
	case !info.Mode().IsRegular():
		return File{}, fmt.Errorf("%s: not a regular file", path)
	case info.Size() > maxFileBytes:
		return File{}, fmt.Errorf("%s: file has %d bytes, want at most %d", path, info.Size(), maxFileBytes)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return File{}, err
	}
	f, err := Decode(data)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Decode decodes a picture, whose format it tells from the first bytes. A valid file
// of a kind that is not read gives an error that is [errors.ErrUnsupported].
func Decode(data []byte) (File, error) {
	i := slices.IndexFunc(formats, func(f format) bool { return f.holds(data) })
	if i < 0 {
		return File{}, errors.New("not a PNG, JPEG, BMP, TIFF, WebP or GIF picture")
	}
	if formats[i].decode == nil {
		return File{}, refusal(formats[i].name, unsupported("this format"))
	}
	f, err := formats[i].decode(data)
	if err != nil {
		return File{}, refusal(formats[i].name, err)
	}
	f.Orientation = max(f.Orientation, Upright)
	f.Image = f.Orientation.turn(standard(f.Image))
	return f, nil
}

func (f format) holds(data []byte) bool {
	return slices.ContainsFunc(f.signatures, func(signature string) bool {
		start := data[:min(len(data), len(signature))]
		return slices.EqualFunc([]byte(signature), start, func(want, got byte) bool { return want == '?' || want == got })
	})
}

// A decoder is a library's pair of functions for a format.
type decoder struct {
	config func(io.Reader) (image.Config, error)
	decode func(io.Reader) (image.Image, error)
}

// read decodes data, unless the size that it states is over the limit, or is more than it
// can hold at the format's best compression.
func (d decoder) read(data []byte, pixelsPerByte float64) (image.Image, image.Config, error) {
	c, err := d.config(bytes.NewReader(data))
	if err == nil {
		err = checkSize(c, pixelsPerByte*float64(len(data)))
	}
	if err != nil {
		return nil, c, err
	}
	img, err := d.decode(bytes.NewReader(data))
	return img, c, err
}

func checkSize(c image.Config, room float64) error {
	switch pixels := float64(c.Width) * float64(c.Height); {
	case c.Width < 1 || c.Height < 1 || pixels > MaxPixels:
		return sizeError{fmt.Errorf("picture is %d×%d, want 1 to %d pixels", c.Width, c.Height, MaxPixels)}
	case pixels > room:
		return sizeError{fmt.Errorf("header claims %d×%d pixels, more than the file can hold: it is truncated or broken", c.Width, c.Height)}
	}
	return nil
}
