package imagefile

import (
	"bytes"
	"compress/zlib"
	"image"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func chunk(name, data string) string { return string(appendChunk(nil, name, []byte(data))) }

func deflate(data string) string {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	_, _ = w.Write([]byte(data))
	_ = w.Close()
	return out.String()
}

func spoilt(data string) string { return data[:len(data)-1] + string([]byte{^data[len(data)-1]}) }

// The rows 1 2 3 and 4 5 6, in grey.
const greyRows = "\x00\x01\x02\x03\x00\x04\x05\x06"

var (
	greyHeader = pngSignature + chunk("IHDR", "\x00\x00\x00\x03\x00\x00\x00\x02\x08\x00\x00\x00\x00")
	greyPixels = chunk("IDAT", deflate(greyRows))
	pngEnd     = chunk("IEND", "")
)

func TestPNGIsReadPastHarmlessFaults(t *testing.T) {
	interlaced := pngSignature + chunk("IHDR", "\x00\x00\x00\x03\x00\x00\x00\x02\x08\x00\x00\x00\x01")
	for name, file := range map[string]string{
		"more rows":             greyHeader + chunk("IDAT", deflate(greyRows+greyRows)) + pngEnd,
		"interlaced, more rows": interlaced + chunk("IDAT", deflate("\x00\x01\x00\x03\x00\x02\x00\x04\x05\x06more")) + pngEnd,
		"bytes after the rows":  greyHeader + chunk("IDAT", deflate(greyRows)+"more") + pngEnd,
		"no end":                greyHeader + greyPixels,
		"damaged text":          greyHeader + spoilt(chunk("tEXt", "a\x00b")) + greyPixels + pngEnd,
		"a needless palette":    greyHeader + chunk("PLTE", "abcd") + greyPixels + pngEnd,
		"wrong transparency":    greyHeader + chunk("tRNS", "abc") + greyPixels + pngEnd,
	} {
		assert.Equal(t, []uint8{1, 2, 3, 4, 5, 6}, sound(t, []byte(file)).(*image.Gray).Pix, name)
	}
}

func TestPNGWithDamagedPixelsSaysSo(t *testing.T) {
	f, err := Decode([]byte(greyHeader + chunk("IDAT", spoilt(deflate(greyRows))) + pngEnd))
	require.NoError(t, err)
	assert.Contains(t, f.Damage, "checksum")
	for _, pixels := range []string{spoilt(greyPixels), chunk("IDAT", deflate(greyRows[:7])), greyPixels[:15], ""} {
		_, err := Decode([]byte(greyHeader + pixels + pngEnd))
		assert.ErrorContains(t, err, "broken or truncated PNG")
	}
}

func exifOf(o Orientation) string {
	return "II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00" + string([]byte{byte(o), 0, 0, 0})
}

func TestOrientationTurnsPixelsAndBoxesAlike(t *testing.T) {
	// How the Exif standard has each orientation displayed.
	for i, want := range []string{"123456", "321654", "654321", "456123", "142536", "415263", "635241", "362514"} {
		o := Orientation(i + 1)
		img := sound(t, []byte(greyHeader+chunk("eXIf", exifOf(o))+greyPixels+pngEnd)).(*image.Gray)
		assert.Equal(t, want, strings.Map(func(r rune) rune { return '0' + r }, string(img.Pix)), o)
		assert.Equal(t, 3-i/4, img.Rect.Dx())

		box := o.Box([4]float64{2, 0, 3, 1}, img.Rect.Dx(), img.Rect.Dy())
		assert.EqualValues(t, 3, img.GrayAt(int(box[0]), int(box[1])).Y, o)
		assert.Equal(t, []float64{1, 1}, []float64{box[2] - box[0], box[3] - box[1]}, o)
	}
}

func TestOrientationTurnsEveryType(t *testing.T) {
	r := image.Rect(0, 0, 19, 13)
	for _, stored := range []image.Image{
		copyTo(image.NewGray16(r), ramps("grey")), copyTo(image.NewRGBA64(r), ramps("colour")),
		copyTo(image.NewNRGBA64(r), ramps("alpha")), ramps("alpha"), sound(t, samples(t)["colour.gif"]),
	} {
		corner := stored.At(18, 0)
		assert.Equal(t, corner, Orientation(6).turn(stored).At(12, 18), "%T", stored)
	}
}

func TestOrientationOfDamagedExifIsUpright(t *testing.T) {
	assert.Equal(t, Upright, exifOrientation([]byte(exifOf(9))))
	for n := range len(exifOf(6)) {
		assert.Equal(t, Upright, exifOrientation([]byte(exifOf(6)[:n])))
	}
}
