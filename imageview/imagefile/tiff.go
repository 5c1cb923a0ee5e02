package imagefile

import (
	"fmt"
	"image"
	"image/color"
	"slices"

	"github.com/bep/imagemeta"
	"golang.org/x/image/tiff"
)

// Values of the tags Compression and PhotometricInterpretation.
const (
	uncompressed, group3, group4, lzw, deflate, oldDeflate, packBits = 1, 3, 4, 5, 8, 32946, 32773

	whiteIsZero, blackIsZero, rgb, paletted = 0, 1, 2, 3
)

// bytesPerByte is the most that each compression makes of one. A fax takes a bit for a row,
// and is allowed rows of 65,536 pixels.
var bytesPerByte = map[int]float64{
	uncompressed: 1, packBits: 64, deflate: deflateRatio, oldDeflate: deflateRatio, lzw: 4096, group3: 1 << 16, group4: 1 << 16,
}

// A tiffKind is how a TIFF stores its pixels.
type tiffKind struct {
	tags
	compression, colours, bits, samples int
}

func decodeTIFF(data []byte) (File, error) {
	t := readTags(data, imagemeta.TIFF, "Orientation", "Compression", "PhotometricInterpretation", "BitsPerSample",
		"SamplesPerPixel", "ExtraSamples", "SampleFormat", "PlanarConfiguration", "FillOrder", "Predictor", "T4Options")
	k := tiffKind{t, t.first("Compression", uncompressed), t.first("PhotometricInterpretation", -1), t.first("BitsPerSample", 1), t.first("SamplesPerPixel", 1)}
	if k.colours < 0 {
		return File{}, tiff.FormatError("no directory that says what the samples mean")
	}
	if kind := k.unreadable(); kind != "" {
		return File{}, kind
	}
	img, _, err := decoder{tiff.DecodeConfig, tiff.Decode}.read(data, 8*bytesPerByte[k.compression]/float64(k.bits*k.samples))
	if err != nil {
		return File{}, err
	}
	if m, ok := img.(*image.Paletted); ok && !slices.ContainsFunc(m.Palette, exceedsByte) {
		return File{}, unsupported("a palette of 8-bit levels in place of 16-bit ones")
	}
	if m, ok := img.(*image.Gray); ok && k.isFax() && k.colours == blackIsZero {
		for i := range m.Pix { // x/image takes every fax for black on white
			m.Pix[i] ^= 0xff
		}
	}
	return File{Image: img, Orientation: t.orientation()}, nil
}

func (k tiffKind) isFax() bool { return k.compression == group3 || k.compression == group4 }

// unreadable names what x/image would misread, or refuse in words that tell a user nothing.
func (k tiffKind) unreadable() unsupported {
	predictor := k.first("Predictor", 1)
	switch {
	case bytesPerByte[k.compression] == 0:
		return unsupported(fmt.Sprintf("compression %d, which is not LZW, Deflate, PackBits or fax", k.compression))
	case k.first("SampleFormat", 1) != 1:
		return "signed or floating-point samples"
	case k.colours > paletted:
		return "CMYK, YCbCr or Lab colours"
	case k.bits != 1 && k.bits != 8 && k.bits != 16, k.colours == paletted && k.bits == 16, k.isFax() && k.bits != 1:
		return unsupported(fmt.Sprintf("%d bits a sample", k.bits))
	case k.colours != rgb && k.samples != 1, k.samples > 4, k.samples != max(len(k.tags["BitsPerSample"]), 1):
		return unsupported(fmt.Sprintf("%d samples a pixel, which are not plain grey, RGB or RGBA", k.samples))
	case k.samples == 4 && k.first("ExtraSamples", 0) == 0:
		return "a fourth channel that is not marked as alpha"
	case k.samples > 1 && k.first("PlanarConfiguration", 1) != 1:
		return "a plane for each channel"
	case k.isFax() && k.colours == paletted:
		return "fax coding with a palette"
	case k.compression == group3 && k.first("T4Options", 0) != 0:
		return "Group 3 coding in two dimensions, or with fill bits"
	case !k.isFax() && k.first("FillOrder", 1) != 1:
		return "bytes stored lowest bit first"
	case predictor > 2, predictor == 2 && !slices.Contains([]int{lzw, deflate, oldDeflate}, k.compression):
		return unsupported(fmt.Sprintf("predictor %d with compression %d", predictor, k.compression))
	}
	return ""
}

func exceedsByte(c color.Color) bool {
	r, g, b, _ := c.RGBA()
	return r|g|b > 0xff
}
