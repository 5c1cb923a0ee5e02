package imagefile

import (
	"errors"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ramps is the picture that the files in testdata show. Its argument picks the channels.
func ramps(kind string) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, 19, 13))
	for y := range uint8(13) {
		for x := range uint8(19) {
			c := color.NRGBA{R: 20 + 5*x, G: 230 - 6*y, B: 60 + 2*x + 3*y, A: 255}
			if strings.HasSuffix(kind, "alpha") {
				c.A -= 9 * x
			}
			if kind == "bits" {
				c.R = c.R % 2 * 255
			}
			if kind == "bits" || strings.HasPrefix(kind, "grey") {
				c.G, c.B = c.R, c.R
			}
			img.SetNRGBA(int(x), int(y), c)
		}
	}
	return img
}

// distance returns the largest difference between two pictures' 8-bit levels.
func distance(t *testing.T, want, got image.Image) (most int) {
	t.Helper()
	require.Equal(t, want.Bounds(), got.Bounds())
	for y := range want.Bounds().Dy() {
		for x := range want.Bounds().Dx() {
			a, b := color.NRGBAModel.Convert(want.At(x, y)).(color.NRGBA), color.NRGBAModel.Convert(got.At(x, y)).(color.NRGBA)
			for _, pair := range [][2]uint8{{a.R, b.R}, {a.G, b.G}, {a.B, b.B}, {a.A, b.A}} {
				most = max(most, int(max(pair[0], pair[1])-min(pair[0], pair[1])))
			}
		}
	}
	return most
}

// sound decodes a file that has lost nothing.
func sound(t *testing.T, data []byte) image.Image {
	t.Helper()
	f, err := Decode(data)
	require.NoError(t, err)
	assert.Empty(t, f.Damage)
	return f.Image
}

func samples(t testing.TB) map[string][]byte {
	paths, err := filepath.Glob("testdata/[a-z]*")
	require.NoError(t, err)
	files := map[string][]byte{}
	for _, path := range paths {
		if filepath.Ext(path) != ".py" {
			files[filepath.Base(path)], err = os.ReadFile(path)
			require.NoError(t, err)
		}
	}
	require.NotEmpty(t, files)
	return files
}

func TestDecodeReadsWhatOtherProgramsWrite(t *testing.T) {
	for name, data := range samples(t) {
		t.Run(name, func(t *testing.T) {
			kind, tolerance := name[:strings.IndexAny(name, "-.")], 0
			switch {
			case kind == "unsupported":
				_, err := Decode(data)
				require.ErrorIs(t, err, errors.ErrUnsupported)
				assert.Regexp(t, "^valid .*, but unsupported: .*; save it again as a PNG", err.Error())
				return
			case strings.HasSuffix(name, ".jpg"):
				tolerance = 11 // a colour sample stands for up to 4 pixels of a ramp of 6 levels a pixel
			case strings.Contains(name, "lossy"):
				tolerance = 6
			}
			assert.LessOrEqual(t, distance(t, ramps(kind), sound(t, data)), tolerance)
		})
	}
}

func TestDecodeKeepsTheKindOfPixels(t *testing.T) {
	files := samples(t)
	for name, want := range map[string]image.Image{
		"grey.bmp": &image.Gray{}, "colour.gif": &image.Paletted{}, "colour-palette.tif": &image.Paletted{},
		"colour-sideways.webp": &image.RGBA{}, "alpha-lossy.webp": &image.NRGBA{}, "colour-inks.jpg": &image.RGBA{},
	} {
		assert.IsType(t, want, sound(t, files[name]), name)
	}
}

// A file that is cut short is refused, or is called damaged, or has lost no pixel.
func TestDecodeNeverHidesTruncation(t *testing.T) {
	for name, data := range samples(t) {
		whole, err := Decode(data)
		if err != nil {
			continue
		}
		for n := 0; n < len(data); n += 7 {
			// Where Exif data comes last, its loss cannot be told.
			if f, err := Decode(data[:n]); err == nil && f.Damage == "" && f.Orientation == whole.Orientation {
				require.LessOrEqual(t, distance(t, whole.Image, f.Image), 3, "%s cut at %d of %d", name, n, len(data))
			}
		}
	}
}

func TestDecodeRefusesFalseSizes(t *testing.T) {
	for data, message := range map[string]string{
		"":                                   "not a PNG, JPEG, BMP, TIFF, WebP, GIF or PNM",
		"\x00\x00\x00\x18ftypheic":           "valid HEIC, but unsupported",
		"P5 32768 32768 255 ":                "picture is 32768×32768",
		"P5 8192 8192 255 ":                  "header claims 8192×8192",
		"P2 2 1 255 7":                       "broken or truncated PNM",
		"GIF89a\x00\x20\x00\x20\x00\x00\x00": "header claims 8192×8192",
		"\xff\xd8\xff\xc0\x00\x0b\x08\x20\x00\x20\x00\x01\x01\x11\x00":                       "header claims 8192×8192",
		pngSignature + chunk("IHDR", "\x00\x00\x20\x00\x00\x00\x20\x00\x08\x00\x00\x00\x00"): "header claims 8192×8192",
	} {
		_, err := Decode([]byte(data))
		assert.ErrorContains(t, err, message)
	}
}

func TestPNMKeepsItsNumbers(t *testing.T) {
	r := image.Rect(0, 0, 2, 1)
	for data, want := range map[string]image.Image{
		"P1 2 1 10":                      &image.Gray{Pix: []uint8{0, 255}, Stride: 2, Rect: r},
		"P2\n# labels\n2 1\n20\n3\r\n17": &image.Gray{Pix: []uint8{3, 17}, Stride: 2, Rect: r},
		"P5 2 1 1023\n\x03\xe8\x00\x0a":  &image.Gray16{Pix: []uint8{3, 232, 0, 10}, Stride: 4, Rect: r},
	} {
		assert.Equal(t, want, sound(t, []byte(data)))
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	for _, c := range bitmaps {
		f.Add(c.file)
	}
	f.Add([]byte(greyHeader + chunk("IDAT", deflate(greyRows+"more"))))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Decode(data)
		if err != nil {
			return
		}
		bounds := file.Image.Bounds()
		require.True(t, bounds.Min == image.Point{} && !bounds.Empty() && file.Orientation >= 1 && file.Orientation <= 8)
		require.NotNil(t, file.Image.At(bounds.Max.X-1, bounds.Max.Y-1))
	})
}
