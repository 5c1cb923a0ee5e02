package picture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var jpegs = []string{"testdata/progressive.jpg", "testdata/cmyk.jpg", "testdata/sideways.jpg"}

func encode(t testing.TB, img image.Image) []byte {
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, img))
	return file.Bytes()
}

func chunk(name, data string) []byte {
	framed := append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), name+data...)
	return binary.BigEndian.AppendUint32(framed, crc32.ChecksumIEEE(framed[4:]))
}

// oriented adds a little-endian EXIF orientation to a PNG, after its header.
func oriented(file []byte, orientation byte) []byte {
	exif := "II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00" + string([]byte{orientation, 0, 0, 0})
	return slices.Concat(file[:33], chunk("eXIf", exif), file[33:])
}

func TestJPEGsComeUprightAndInColour(t *testing.T) {
	for _, path := range jpegs {
		img, err := Load(path)
		require.NoError(t, err)
		require.Equal(t, image.Rect(0, 0, 32, 16), img.Bounds(), path)
		for i, want := range [][]uint8{{255, 0, 0}, {0, 255, 0}, {0, 0, 255}, {255, 255, 255}} {
			got := img.(*image.RGBA).RGBAAt(8+i%2*16, 4+i/2*8)
			assert.InDeltaSlice(t, want, []uint8{got.R, got.G, got.B}, 4, "%s, quarter %d", path, i)
		}
	}
}

func TestEveryOrientationOfEveryDepth(t *testing.T) {
	// The rows 1 2 3 and 4 5 6, as the EXIF standard has each tag displayed.
	shown := [][]uint8{
		{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1}, {4, 5, 6, 1, 2, 3},
		{1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3}, {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4},
	}
	r := image.Rect(0, 0, 3, 2)
	var greys color.Palette
	for y := range uint8(7) {
		greys = append(greys, color.Gray{Y: y})
	}
	for _, stored := range []draw.Image{image.NewGray(r), image.NewGray16(r), image.NewRGBA(r), image.NewRGBA64(r), image.NewPaletted(r, greys)} {
		draw.Draw(stored, r, &image.Gray{Pix: shown[0], Stride: 3, Rect: r}, image.Point{}, draw.Src)
		for i, want := range shown {
			img, err := Decode(oriented(encode(t, stored), byte(i+1)))
			require.NoError(t, err)
			got := image.NewGray(img.Bounds())
			draw.Draw(got, got.Rect, img, image.Point{}, draw.Src)
			assert.Equal(t, want, got.Pix, "%T, orientation %d", stored, i+1)
			assert.Equal(t, 3-i/4, got.Rect.Dx())
		}
	}
}

func TestDamagedExifMeansUpright(t *testing.T) {
	file := encode(t, image.NewGray(image.Rect(0, 0, 3, 2)))
	assert.Equal(t, 1, orientation(oriented(file, 9)))
	exif := "II*\x00\x08\x00\x00\x00\x05\x00\x12\x01\x03\x00\x01\x00\x00\x00\x06\x00\x00"
	for n := range len(exif) + 1 {
		assert.Equal(t, 1, orientation(slices.Concat(file[:33], chunk("eXIf", exif[:n]))))
	}
}

func TestTransparentPixelsKeepTheirColour(t *testing.T) {
	r, hidden := image.Rect(0, 0, 1, 1), color.NRGBA{R: 200, G: 100, B: 50}
	for _, stored := range []image.Image{
		&image.NRGBA{Pix: []uint8{200, 100, 50, 0}, Stride: 4, Rect: r},
		&image.NRGBA64{Pix: []uint8{200, 9, 100, 9, 50, 9, 0, 0}, Stride: 8, Rect: r},
		image.NewPaletted(r, color.Palette{hidden}),
	} {
		img, err := Decode(oriented(encode(t, stored), 3))
		require.NoError(t, err)
		_, _, _, alpha := img.At(0, 0).RGBA()
		assert.Zero(t, alpha, "%T", stored)
		assert.Equal(t, []uint8{200, 100, 50, 255}, Canvas(img).Pix, "%T", stored)
	}
}

func TestBrokenFilesAreNamed(t *testing.T) {
	sound := encode(t, image.NewGray(image.Rect(0, 0, 40, 40)))
	claiming := func(side string) []byte {
		return slices.Concat(sound[:8], chunk("IHDR", side+side+"\x08\x00\x00\x00\x00"), sound[33:])
	}
	path := filepath.Join(t.TempDir(), "a.png")
	for message, file := range map[string][]byte{
		"not a PNG or JPEG":         nil,
		"broken or truncated":       sound[:len(sound)-20],
		"picture is 32768×32768":    claiming("\x00\x00\x80\x00"),
		"header claims 16384×16384": claiming("\x00\x00\x40\x00"),
	} {
		require.NoError(t, os.WriteFile(path, file, 0o600))
		_, err := Load(path)
		assert.ErrorContains(t, err, path+": "+message)
	}
}

// The standard decoder miscounts such a file's blocks. It may learn; it must not be silently wrong.
func TestRestartsInAProgressiveJPEGAreReadOrExplained(t *testing.T) {
	img, err := Load("testdata/restarts.jpg")
	if err != nil {
		assert.ErrorContains(t, err, "save it again")
		return
	}
	assert.InDelta(t, 255, Canvas(img).RGBAAt(24, 2).G, 16)
}

func TestStemsNeverCollide(t *testing.T) {
	assert.Equal(t, []string{"a", "A-2", "a-2-2", "b.c"}, Stems([]string{"x/a.png", "y/A.jpg", "a-2.png", "b.c.npy"}))
}

func TestDrawingStaysOnThePicture(t *testing.T) {
	img := image.NewGray(image.Rect(0, 0, 4, 3))
	Line(img, Point{-1e9, 1.5}, Point{1e9, 1.5}, 1, color.White)
	Line(img, Point{math.NaN(), 0}, Point{2, 2}, 1, color.White)
	Box(img, [4]float64{50, 50, 60, math.Inf(1)}, 1, color.White)
	assert.InDeltaSlice(t, []uint8{0, 0, 0, 0, 255, 255, 255, 255, 0, 0, 0, 0}, img.Pix, 1)

	wide := image.NewGray(image.Rect(0, 0, 80, 40))
	require.NoError(t, Label(wide, Point{500, -20}, "dog", 12, color.White))
	assert.EqualValues(t, 255, wide.GrayAt(79, 0).Y)
	assert.Zero(t, wide.GrayAt(0, 39).Y)
}

func TestSheetPlacesTiles(t *testing.T) {
	tile := Grey([]float64{0, 1}, 2, 1, 0, 2)
	sheet := Sheet([]image.Image{tile, Enlarge(tile, 3), tile}, 2, 1)
	assert.Equal(t, image.Rect(0, 0, 11, 7), sheet.Rect)
	assert.Equal(t, []uint8{255, 0, 128, 255}, []uint8{sheet.RGBAAt(1, 1).R, sheet.RGBAAt(1, 2).R, sheet.RGBAAt(2, 5).R, sheet.RGBAAt(5, 5).R})
}

func FuzzDecode(f *testing.F) {
	for _, path := range jpegs {
		file, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(file)
	}
	f.Add(oriented(encode(f, image.NewNRGBA64(image.Rect(0, 0, 3, 2))), 7))
	f.Fuzz(func(t *testing.T, file []byte) {
		turn := orientation(file)
		require.True(t, turn >= 1 && turn <= 8)
		if img, err := Decode(file); err == nil {
			require.Equal(t, img.Bounds(), Canvas(img).Rect)
		}
	})
}
