// Package imagefile reads the picture files that people have: PNG, JPEG, BMP, TIFF, WebP,
// GIF and PNM. A photograph comes out upright, as a viewer shows it, which [image.Decode]
// does not see to.
//
// The decoders of the standard library and of x/image do the work. They are
// stricter than OpenCV, though, and leave out some variants of each format. So a
// file that they refuse is mended and offered again, or read by a plainer and more
// lenient decoder here.
package imagefile

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"math"
	"os"
)

const (
	// MaxPixels limits a picture, so that even a 32-bit program can count its bytes.
	MaxPixels = min(1<<28, math.MaxInt/16)
	// maxFileBytes limits a picture's file.
	maxFileBytes = 1 << 30
	// deflateRatio is the most bytes that deflate makes of one.
	deflateRatio = 1032
	// unbounded stands for the pixels that a byte holds in a format that packs a blank picture into nothing.
	unbounded = math.MaxInt32
)

// A File is a decoded picture file. Of several frames or pages it is the first.
type File struct {
	// Image is upright, starts at (0,0), and keeps the file's depth, palette and
	// transparency. It is an *image.Gray, Gray16, Paletted, RGBA or RGBA64 (the last
	// two opaque), NRGBA or NRGBA64.
	Image image.Image
	// Orientation is how the stored pixels were turned to give Image.
	Orientation Orientation
	// Damage says why some of the pixels are lost or wrong. It is empty if none are.
	Damage string
}

var formats = []struct {
	name       string
	signatures []string
	decode     func([]byte) (File, error) // leaves the pixels as they are stored
}{
	{"PNG", []string{pngSignature}, decodePNG},
	{"JPEG", []string{"\xff\xd8"}, decodeJPEG},
	{"BMP", []string{"BM"}, decodeBMP},
	{"TIFF", []string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, decodeTIFF},
	{"WebP", []string{"RIFF????WEBP"}, decodeWebP},
	{"GIF", []string{"GIF87a", "GIF89a"}, decodeGIF},
	{"PNM", []string{"P1", "P2", "P3", "P4", "P5", "P6"}, decodePNM},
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
	for _, format := range formats {
		if !beginsWith(data, format.signatures) {
			continue
		}
		f, err := File{}, unsupported("this format")
		if format.decode != nil {
			f, err = format.decode(data)
		}
		switch {
		case errors.Is(err, errors.ErrUnsupported):
			return File{}, fmt.Errorf("valid %s, but %w; save it again as a PNG", format.name, err)
		case errors.As(err, new(sizeError)):
			return File{}, err
		case err != nil:
			return File{}, fmt.Errorf("broken or truncated %s: %w", format.name, err)
		}
		f.Orientation = max(f.Orientation, Upright)
		f.Image = f.Orientation.turn(standard(f.Image))
		return f, nil
	}
	return File{}, errors.New("not a PNG, JPEG, BMP, TIFF, WebP, GIF or PNM picture")
}

// beginsWith reports whether data starts with one of the signatures, in which ? is any byte.
func beginsWith(data []byte, signatures []string) bool {
	for _, signature := range signatures {
		start := bytes.Clone(data[:min(len(data), len(signature))])
		for i := range start {
			if signature[i] == '?' {
				start[i] = '?'
			}
		}
		if string(start) == signature {
			return true
		}
	}
	return false
}

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errUnsupported{}, fmt.Sprintf(format, args...))
}

// errUnsupported is errors.ErrUnsupported in a word that fits the message.
type errUnsupported struct{}

func (errUnsupported) Error() string { return "unsupported" }
func (errUnsupported) Unwrap() error { return errors.ErrUnsupported }

type sizeError struct{ error }

// checkSize refuses, before memory is taken, a size that is over the limit or that
// data cannot hold at the format's best compression.
func checkSize(w, h int, data []byte, pixelsPerByte float64) error {
	switch pixels := float64(w) * float64(h); {
	case w < 1 || h < 1 || pixels > MaxPixels:
		return sizeError{fmt.Errorf("picture is %d×%d, want 1 to %d pixels", w, h, MaxPixels)}
	case pixels > float64(len(data))*pixelsPerByte:
		return sizeError{fmt.Errorf("header claims %d×%d pixels, more than %d bytes can hold: the file is truncated or broken", w, h, len(data))}
	}
	return nil
}

// from returns what follows offset in data: nothing, if that is outside.
func from(data []byte, offset uint64) []byte { return data[min(offset, uint64(len(data))):] }

// upTo returns the first n bytes of data, or as many as there are.
func upTo(data []byte, n uint64) []byte { return data[:min(n, uint64(len(data)))] }

// bitsAt returns number i of a row of numbers that are width bits each, the highest bit first.
func bitsAt(row []byte, i, width int) (v uint16) {
	if width == 8 {
		return uint16(row[i])
	}
	for bit := int64(i) * int64(width); bit < int64(i+1)*int64(width); bit++ {
		v = v<<1 | uint16(row[bit/8]>>(7-bit%8)&1)
	}
	return v
}
