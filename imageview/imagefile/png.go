package imagefile

import (
	"image/png"

	"github.com/bep/imagemeta"
)

// deflateRatio is the most bytes that deflate makes of one.
const deflateRatio = 1032

func decodePNG(data []byte) (File, error) {
	img, _, err := decoder{png.DecodeConfig, png.Decode}.read(data, 8*deflateRatio)
	return File{Image: img, Orientation: readTags(data, imagemeta.PNG, "Orientation").orientation()}, err
}
