package imagefile

import (
	"encoding/binary"
	"errors"
	"image"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The numbers of TIFF's tags.
const (
	imageWidth, imageLength, bitsPerSample, compression, photometric = 256, 257, 258, 259, 262
	fillOrder, stripOffsets, orientation, samplesPerPixel            = 266, 273, 274, 277
	stripByteCounts, planar, predictor, colourMap, sampleFormat      = 279, 284, 317, 320, 339
)

type entries map[uint16][]uint16

func (e entries) with(more entries) entries {
	e = maps.Clone(e)
	maps.Copy(e, more)
	return e
}

// tiffFile returns a file of one strip, by default of 3×2 grey bytes.
func tiffFile(given entries, pixels string) []byte {
	const header = 8
	all := entries{
		imageWidth: {3}, imageLength: {2}, bitsPerSample: {8}, photometric: {blackIsZero},
		stripOffsets: {header}, stripByteCounts: {uint16(len(pixels))},
	}.with(given)
	order := binary.LittleEndian
	body, directory := []byte(pixels), order.AppendUint16(nil, uint16(len(all)))
	for _, tag := range slices.Sorted(maps.Keys(all)) {
		value, _ := binary.Append(nil, order, all[tag])
		if len(value) > 4 {
			value, body = order.AppendUint32(nil, uint32(header+len(body))), append(body, value...)
		}
		directory, _ = binary.Append(directory, order, []uint16{tag, 3, uint16(len(all[tag])), 0})
		directory = append(directory, append(value, 0, 0)[:4]...)
	}
	return slices.Concat(order.AppendUint32([]byte("II*\x00"), uint32(header+len(body))), body, directory, make([]byte, 4))
}

func TestTIFFKeepsSixteenBits(t *testing.T) {
	want := &image.Gray16{Pix: []uint8("badcfehgjilk"), Stride: 6, Rect: image.Rect(0, 0, 3, 2)}
	assert.Equal(t, want, sound(t, tiffFile(entries{bitsPerSample: {16}}, "abcdefghijkl")))
}

func TestTIFFRefusesWhatItsDecoderWouldMisread(t *testing.T) {
	for cause, kind := range map[string]entries{
		"a plane for each channel": {photometric: {rgb}, samplesPerPixel: {3}, bitsPerSample: {8, 8, 8}, planar: {2}},
		"not marked as alpha":      {photometric: {rgb}, samplesPerPixel: {4}, bitsPerSample: {8, 8, 8, 8}},
		"4 samples":                {photometric: {rgb}, samplesPerPixel: {4}, bitsPerSample: {8, 8, 8}},
		"2 samples":                {samplesPerPixel: {2}},
		"lowest bit first":         {fillOrder: {2}},
		"predictor 2":              {predictor: {2}},
		"predictor 3":              {predictor: {3}, compression: {lzw}},
		"signed":                   {sampleFormat: {2}},
		"16 bits":                  {photometric: {paletted}, bitsPerSample: {16}, colourMap: {0, 1 << 15, 0}},
		"8-bit levels":             {photometric: {paletted}, colourMap: {0, 255, 0}},
	} {
		_, err := Decode(tiffFile(kind, string(make([]byte, 24))))
		assert.ErrorIs(t, err, errors.ErrUnsupported, cause)
		assert.ErrorContains(t, err, cause)
	}
}
