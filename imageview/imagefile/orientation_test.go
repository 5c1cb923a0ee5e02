package imagefile

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/png"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func chunk(name, data string) string {
	framed := append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), name+data...)
	return string(binary.BigEndian.AppendUint32(framed, crc32.ChecksumIEEE(framed[4:])))
}

func TestDecodeTurnsPixelsUpright(t *testing.T) {
	// The stored rows are abc and def. The numbers 0 and 9 mean nothing.
	for o, want := range []string{"abcdef", "abcdef", "cbafed", "fedcba", "defabc", "adbecf", "daebfc", "fcebda", "cfbead", "abcdef"} {
		img := sound(t, tiffFile(entries{orientation: {uint16(o)}}, "abcdef")).(*image.Gray)
		assert.Equal(t, want, string(img.Pix), o)
		assert.Equal(t, o >= 5 && o <= 8, img.Rect.Dx() == 2, o)
	}
}

func TestDecodeFindsTheOrientationInEachFormat(t *testing.T) {
	var plain bytes.Buffer
	require.NoError(t, png.Encode(&plain, ramps("colour")))
	const afterHeader = 33
	pngFile, jpegFile, webpFile := plain.Bytes(), jpegOf(t, ramps("colour")), samples(t)["alpha-lossy.webp"]
	webpWith := func(exif string) []byte {
		chunks := string(webpFile[8:]) + "EXIF" + longs(int32(len(exif))) + exif
		return []byte("RIFF" + longs(int32(len(chunks))) + chunks)
	}
	for o := Upright; o <= 8; o++ {
		exif := string(tiffFile(entries{orientation: {uint16(o)}}, ""))
		segment := "\xff\xe1\x00" + string([]byte{byte(2 + len(exifPrefix+exif))}) + exifPrefix + exif
		for name, file := range map[string][]byte{
			"PNG":              slices.Insert(slices.Clone(pngFile), afterHeader, []byte(chunk("eXIf", exif))...),
			"JPEG":             slices.Insert(slices.Clone(jpegFile), 2, []byte(segment)...),
			"JPEG, after XMP":  slices.Insert(slices.Clone(jpegFile), 2, []byte("\xff\xe1\x00\x06http\xff"+segment)...),
			"WebP":             webpWith(exif),
			"WebP with prefix": webpWith(exifPrefix + exif),
		} {
			f, err := Decode(file)
			require.NoError(t, err, name)
			assert.Equal(t, o, f.Orientation, name)
			assert.Equal(t, o.Transposes(), f.Image.Bounds().Dx() == 13, name)
		}
	}
}
