package imagefile

import (
	"errors"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"runtime"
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

func sound(t *testing.T, data []byte) image.Image {
	t.Helper()
	f, err := Decode(data)
	require.NoError(t, err)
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

func TestDecodeRefusesTruncatedFiles(t *testing.T) {
	for name, data := range samples(t) {
		whole, wholeErr := Decode(data)
		for n := range data {
			// A file may end in bytes that hold nothing of its first picture.
			if f, err := Decode(data[:n]); err == nil {
				require.NoError(t, wholeErr, "%s cut at %d of %d", name, n, len(data))
				require.Equal(t, whole, f, "%s cut at %d of %d", name, n, len(data))
			}
		}
	}
}

func TestDecodeRefusesFalseSizesBeforeTakingMemory(t *testing.T) {
	const side = 1 << 13
	huge := func(more entries) string {
		return string(tiffFile(entries{imageWidth: {side}, imageLength: {side}}.with(more), "\xff\xff\xff\xff"))
	}
	for data, message := range map[string]string{
		"":                                   "not a PNG, JPEG, BMP, TIFF, WebP or GIF",
		"GIF89a\xff\xff\xff\xff\x00\x00\x00": "picture is 65535×65535",
		"GIF89a\x00\x20\x00\x20\x00\x00\x00": "header claims 8192×8192",

		"\xff\xd8\xff\xc2\x00\x0b\x08\x20\x00\x20\x00\x01\x01\x11\x00\xff\xda\x00\x08":              "header claims 8192×8192",
		"\x89PNG\r\n\x1a\n" + chunk("IHDR", "\x00\x00\x20\x00\x00\x00\x20\x00\x08\x02\x00\x00\x00"): "header claims 8192×8192",

		string(bitmap(40, 1<<24, 24, bmpPlain, "", "")):          "header claims 3×16777216",
		string(bitmap(40, 1<<15, 8, bmpRuns8, blackRedBlue, "")): "header claims 3×32768",
		huge(nil):                         "header claims 8192×8192",
		huge(entries{compression: {lzw}}): "header claims 8192×8192",
		huge(entries{compression: {deflate}, photometric: {rgb}, samplesPerPixel: {3}, bitsPerSample: {16, 16, 16}}): "header claims 8192×8192",
		huge(entries{compression: {group4}, samplesPerPixel: {8}, bitsPerSample: {16}}):                              "16 bits a sample",
		huge(entries{compression: {group4}, samplesPerPixel: {8}, bitsPerSample: {1}}):                               "8 samples a pixel",
		huge(entries{compression: {group4}, bitsPerSample: {1}}):                                                     "header claims 8192×8192",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Decode([]byte(data))
		runtime.ReadMemStats(&after)
		assert.ErrorContains(t, err, message)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20), message)
	}
}

func FuzzDecode(f *testing.F) {
	for _, data := range samples(f) {
		f.Add(data)
	}
	for _, c := range bitmaps {
		f.Add(c.file)
	}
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
