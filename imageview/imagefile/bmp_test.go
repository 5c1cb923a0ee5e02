package imagefile

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/gif"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func longs(values ...int32) string {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return string(data)
}

// bitmap returns a file that is 3 pixels wide. The masks or the palette follow the usual 40 bytes of header.
func bitmap(header, height, bits, coding int32, table, pixels string) []byte {
	var colours int32
	if bits <= 8 {
		colours = int32(len(table) / 4)
	}
	info := longs(header, 3, height, 1|bits<<16, coding, 0, 0, 0, colours, 0) + table
	info += string(make([]byte, max(int(header)-len(info), 0)))
	return []byte("BM" + longs(0, 0, int32(14+len(info))) + info + pixels)
}

// How a BMP's pixels are coded.
const bmpPlain, bmpRuns8, bmpRuns4, bmpMasks = 0, 1, 2, 3

const blackRedBlue = "\x00\x00\x00\x00\x00\x00\xff\x00\xff\x00\x00\x00"

// bitmaps holds files and their pixels: black, red, blue, and t for transparent red.
var bitmaps = map[string]struct {
	file []byte
	want string
}{
	"555":              {bitmap(40, 1, 16, bmpPlain, "", "\x00\x00\x00\x7c\x1f\x00\x00\x00"), "krb"},
	"565":              {bitmap(40, 1, 16, bmpMasks, longs(0xf800, 0x7e0, 0x1f), "\x00\x00\x00\xf8\x1f\x00\x00\x00"), "krb"},
	"padding as alpha": {bitmap(124, 1, 32, bmpPlain, "", blackRedBlue), "krb"},
	"masks with alpha": {bitmap(56, 1, 32, bmpMasks, longs(0xff00, 0xff0000, -1<<24, 0xff), longs(0xff, 0xff00, -1<<24|0xff)), "ktb"},
	"alpha of zeros":   {bitmap(108, 1, 32, bmpMasks, longs(0xff0000, 0xff00, 0xff, -1<<24), blackRedBlue), "krb"},
	"a gap":            {bitmap(40, 1, 24, bmpPlain, "gap", "\x00\x00\x00\x00\x00\xff\xff\x00\x00   "), "krb"},
	"top down":         {bitmap(40, -2, 4, bmpPlain, blackRedBlue, "\x01\x20\x00\x00\x22\x10\x00\x00"), "krbbbr"},
	"runs of bytes":    {bitmap(40, 2, 8, bmpRuns8, blackRedBlue, "\x00\x03\x02\x01\x02\x00\x00\x00\x00\x02\x01\x00\x02\x01\x00\x01"), "krrbrb"},
	"runs of halves":   {bitmap(40, 1, 4, bmpRuns4, blackRedBlue, "\x03\x12\x00\x01"), "rbr"},
	"OS/2":             {[]byte("BM" + longs(0, 0, 32, 12, 3|1<<16, 1|1<<16) + "\x00\x00\xff\xff\x00\x00" + "\x40\x00\x00\x00"), "rbr"},
}

func TestBMPOfEveryCoding(t *testing.T) {
	colours := map[rune][]uint8{'k': {0, 0, 0, 255}, 'r': {255, 0, 0, 255}, 'b': {0, 0, 255, 255}, 't': {255, 0, 0, 0}}
	for name, c := range bitmaps {
		want := image.NewNRGBA(image.Rect(0, 0, 3, len(c.want)/3))
		for i, letter := range c.want {
			copy(want.Pix[4*i:], colours[letter])
		}
		assert.Zero(t, distance(t, want, sound(t, c.file)), name)
		_, err := Decode(c.file[:len(c.file)-4])
		assert.Error(t, err, name)
	}
}

func TestGIFFrameIsPlacedOnItsScreen(t *testing.T) {
	palette := color.Palette{color.Black, color.White, color.Gray{Y: 99}}
	frame := &image.Paletted{Pix: []uint8{0, 1}, Stride: 2, Rect: image.Rect(1, 1, 3, 2), Palette: palette}
	var file bytes.Buffer
	require.NoError(t, gif.EncodeAll(&file, &gif.GIF{
		Image: slices.Repeat([]*image.Paletted{frame}, 2), Delay: []int{0, 0},
		Config: image.Config{ColorModel: palette, Width: 3, Height: 2}, BackgroundIndex: 2,
	}))
	assert.Equal(t, []uint8{2, 2, 2, 2, 0, 1}, sound(t, file.Bytes()).(*image.Paletted).Pix)
}
