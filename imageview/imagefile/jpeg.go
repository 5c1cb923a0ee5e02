package imagefile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"iter"
	"sync"
)

// The markers of a JPEG's segments.
const (
	baselineFrame, progressiveFrame, lastFrame = 0xc0, 0xc2, 0xcf
	huffmanTables                              = 0xc4
	firstRestart, endOfImage                   = 0xd0, 0xd9
	startOfScan, restartInterval, exifData     = 0xda, 0xdd, 0xe1
)

const (
	// jpegPixelsPerByte allows for one bit for each block.
	jpegPixelsPerByte = 8 * 64
	// maxScans limits the time, since a few bytes can ask for a pass over the whole picture.
	maxScans = 256
)

func decodeJPEG(data []byte) (f File, err error) {
	scans, restarts, subsampled := 0, false, false
	for marker, segment := range jpegSegments(data) {
		switch {
		case marker == exifData && f.Orientation == 0 && bytes.HasPrefix(segment, []byte(exifPrefix)):
			f.Orientation = exifOrientation(segment)
		case marker >= baselineFrame && marker <= progressiveFrame:
			subsampled = len(segment) > 7 && segment[7] != 0x11
		case marker > progressiveFrame && marker <= lastFrame && marker != huffmanTables:
			return f, unsupported("arithmetic, lossless or hierarchical coding")
		case marker == restartInterval:
			restarts = restarts || !bytes.Equal(segment, []byte{0, 0})
		case marker == startOfScan:
			scans++
		}
	}
	if scans > maxScans {
		return f, unsupported(fmt.Sprintf("%d scans, more than %d", scans, maxScans))
	}
	f.Image, _, err = decoder{jpeg.DecodeConfig, decodeWithUsualTables}.read(data, jpegPixelsPerByte)
	// Package jpeg miscounts the blocks between restarts in such a file, and calls it broken.
	if _, broken := err.(jpeg.FormatError); broken && scans > 1 && restarts && subsampled { //nolint:errorlint // never wrapped
		err = unsupported("progressive scans with both restart markers and subsampled colour")
	}
	return f, err
}

// jpegSegments yields the marker and the contents of each whole segment of the first picture.
func jpegSegments(data []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for rest := data; ; {
			if _, rest, _ = bytes.Cut(rest, []byte{0xff}); len(rest) < 3 || rest[0] == endOfImage {
				return
			}
			marker, end := rest[0], 1+max(int(binary.BigEndian.Uint16(rest[1:])), 2)
			if marker < baselineFrame || marker == 0xff || marker >= firstRestart && marker < endOfImage {
				continue // coded data, padding, or a marker without contents
			}
			if end > len(rest) || !yield(marker, rest[3:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// Webcams leave out the standard's Huffman tables. A file's own come later, and replace these.
func decodeWithUsualTables(r io.Reader) (image.Image, error) {
	return jpeg.Decode(io.MultiReader(io.LimitReader(r, 2), bytes.NewReader(usualTables()), r))
}

// usualTables takes that segment from package jpeg's encoder.
var usualTables = sync.OnceValue(func() []byte {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // a buffer takes every write
	data := file.Bytes()
	return data[bytes.Index(data, []byte{0xff, huffmanTables}):bytes.Index(data, []byte{0xff, startOfScan})]
})
