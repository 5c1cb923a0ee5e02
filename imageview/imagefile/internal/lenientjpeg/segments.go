package lenientjpeg

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"iter"
	"sync"
)

// The markers that a caller of [Segments] may look for.
const (
	Scan            = 0xda
	RestartInterval = 0xdd
	Exif            = 0xe1
)

const (
	baselineFrame, extendedFrame, progressiveFrame, lastFrame = 0xc0, 0xc1, 0xc2, 0xcf
	huffmanTables, reserved, arithmeticTables                 = 0xc4, 0xc8, 0xcc
	firstRestart, lastRestart, startOfImage, endOfImage       = 0xd0, 0xd7, 0xd8, 0xd9
	quantTables, jfif, adobe                                  = 0xdb, 0xe0, 0xee
)

// A Segment is a marker and what belongs to it.
type Segment struct {
	Marker byte
	Data   []byte
	coded  []byte // the blocks that follow a scan's header, with their restart markers
}

// IsFrame reports whether s gives the picture's size and coding.
func (s Segment) IsFrame() bool {
	return s.Marker >= baselineFrame && s.Marker <= lastFrame &&
		s.Marker != huffmanTables && s.Marker != reserved && s.Marker != arithmeticTables
}

// Segments yields the whole segments of a file's first picture, and skips any bytes between them.
func Segments(file []byte) iter.Seq[Segment] {
	return func(yield func(Segment) bool) {
		for rest := file[beforeSegment(file):]; len(rest) >= 2; rest = rest[beforeSegment(rest):] {
			s := Segment{Marker: rest[1]}
			if rest = rest[2:]; s.Marker == endOfImage {
				yield(s)
				return
			}
			if s.Marker == startOfImage {
				continue
			}
			if len(rest) < 2 || int(binary.BigEndian.Uint16(rest)) > len(rest) {
				return
			}
			length := max(binary.BigEndian.Uint16(rest), 2)
			s.Data, rest = rest[2:length], rest[length:]
			if s.Marker == Scan {
				n := beforeSegment(rest)
				s.coded, rest = rest[:n], rest[n:]
			}
			if !yield(s) {
				return
			}
		}
	}
}

func isRestart(marker byte) bool { return marker >= firstRestart && marker <= lastRestart }

func beforeSegment(data []byte) int {
	return before(data, func(marker byte) bool { return marker >= baselineFrame && marker != 0xff && !isRestart(marker) })
}

// before returns how many bytes come before the first marker that is wanted.
func before(data []byte, wanted func(marker byte) bool) int {
	for at := 0; ; at++ {
		i := bytes.IndexByte(data[at:], 0xff)
		if at += i; i < 0 || at+1 == len(data) {
			return len(data)
		}
		if wanted(data[at+1]) {
			return at
		}
	}
}

// UsualTables returns a segment with the Huffman tables that the JPEG standard
// suggests and Motion JPEG takes for granted. Go's encoder writes those very ones.
var UsualTables = sync.OnceValue(func() (tables []byte) {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // a buffer cannot fail
	for s := range Segments(file.Bytes()) {
		if s.Marker == huffmanTables {
			tables = append(binary.BigEndian.AppendUint16(append(tables, 0xff, huffmanTables), uint16(2+len(s.Data))), s.Data...)
		}
	}
	return tables
})
