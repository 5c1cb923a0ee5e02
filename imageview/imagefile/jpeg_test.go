package imagefile

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func jpegOf(t *testing.T, img image.Image) []byte {
	var file bytes.Buffer
	require.NoError(t, jpeg.Encode(&file, img, nil))
	return file.Bytes()
}

func TestJPEGIsReadAsCamerasWriteIt(t *testing.T) {
	whole := jpegOf(t, ramps("colour"))
	at := bytes.Index(whole, []byte("\xff\xc4"))
	for name, file := range map[string][]byte{
		"without tables": slices.Concat(whole[:at], whole[at+2+int(binary.BigEndian.Uint16(whole[at+2:])):]),
		"with padding":   slices.Concat(whole[:at], []byte("junk\xff\xff"), whole[at:]),
		"before a film":  slices.Concat(whole, bytes.Repeat([]byte("\xff\xc9\x00\x02\xff\xda\x00\x02"), 2*maxScans)),
	} {
		assert.Equal(t, sound(t, whole), sound(t, file), name)
	}
}

func TestJPEGRefusesLostPixelsBeforeItsEndMarker(t *testing.T) {
	for _, name := range []string{"colour-restarts.jpg", "colour-progressive.jpg", "colour-sideways.jpg"} {
		whole := samples(t)[name]
		_, err := Decode(slices.Concat(whole[:len(whole)-8], []byte("\xff\xd9")))
		assert.ErrorContains(t, err, "broken or truncated JPEG", name)
	}
}

func TestJPEGRefusesEndlessScans(t *testing.T) {
	whole := samples(t)["colour-progressive.jpg"]
	last := bytes.LastIndex(whole, []byte("\xff\xda"))
	_, err := Decode(slices.Concat(whole[:last], bytes.Repeat(whole[last:len(whole)-2], maxScans), []byte("\xff\xd9")))
	assert.ErrorContains(t, err, "scans, more than 256")
}
