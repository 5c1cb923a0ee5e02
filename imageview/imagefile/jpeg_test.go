package imagefile

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview/imagefile/internal/lenientjpeg"
)

func noiseJPEG(t *testing.T, img image.Image, pix []uint8) []byte {
	_, _ = rand.NewChaCha8([32]byte{}).Read(pix)
	var file bytes.Buffer
	require.NoError(t, jpeg.Encode(&file, img, nil))
	return file.Bytes()
}

func TestJPEGDecodersAgree(t *testing.T) {
	colour, grey := image.NewRGBA(image.Rect(0, 0, 43, 37)), image.NewGray(image.Rect(0, 0, 9, 50))
	files := samples(t)
	for i, data := range [][]byte{noiseJPEG(t, colour, colour.Pix), noiseJPEG(t, grey, grey.Pix), files["colour-progressive.jpg"], files["colour-inks.jpg"]} {
		want, err := jpeg.Decode(bytes.NewReader(data))
		require.NoError(t, err)
		frame, err := lenientjpeg.Decode(data, func(_, _ int) error { return nil })
		require.NoError(t, err)
		assert.LessOrEqual(t, distance(t, want, frame.Image()), 3, i) // each of Y, Cb and Cr may round the other way
	}
	assert.LessOrEqual(t, distance(t, sound(t, files["colour-progressive.jpg"]), sound(t, files["colour-restarts.jpg"])), 3)
}

func TestJPEGIsReadPastHarmlessFaults(t *testing.T) {
	noise := image.NewRGBA(image.Rect(0, 0, 43, 37))
	whole := noiseJPEG(t, noise, noise.Pix)
	at := bytes.Index(whole, []byte("\xff\xc4"))
	webcam := slices.Concat(whole[:at], whole[at+2+int(binary.BigEndian.Uint16(whole[at+2:])):])
	assert.Equal(t, sound(t, whole), sound(t, webcam))
	for _, file := range [][]byte{whole[:len(whole)-2], webcam[:len(webcam)-2], slices.Concat(whole[:at], []byte("junk"), whole[at:], []byte("junk"))} {
		assert.LessOrEqual(t, distance(t, sound(t, whole), sound(t, file)), 3)
	}
}

func TestJPEGKeepsWhatSurvivesDamage(t *testing.T) {
	whole := samples(t)["colour-thirds.jpg"] // two rows of blocks, with a restart between
	restart, top, bottom := bytes.LastIndex(whole, []byte("\xff\xd0")), image.Pt(3, 3), image.Pt(3, 11)
	for _, c := range []struct {
		file       []byte
		damage     string
		kept, lost image.Point
	}{
		{whole[:restart], "truncated", top, bottom},
		{slices.Concat(whole[:bytes.LastIndex(whole, []byte("\xff\xda"))+14], whole[restart:]), "missing", bottom, top},
	} {
		f, err := Decode(c.file)
		require.NoError(t, err)
		assert.Contains(t, f.Damage, c.damage)
		assert.Equal(t, sound(t, whole).At(c.kept.X, c.kept.Y), f.Image.At(c.kept.X, c.kept.Y))
		assert.EqualValues(t, 128, f.Image.(*image.RGBA).RGBAAt(c.lost.X, c.lost.Y).G)
	}
}
