package yolo

import (
	"image"
	"math"
)

// resizeAsOpenCV draws src into a window of three planes of some size, as levels from 0 to 1. It rounds as
// OpenCV's bilinear resize of bytes does. imageview.Prepare is more exact, but a level's
// difference can decide which of two boxes wins, and these are to be the ones that ultralytics finds.
func resizeAsOpenCV(planes []float32, size image.Point, window image.Rectangle, src *image.RGBA) {
	columns := fixedTaps(src.Rect.Dx(), window.Dx(), true)
	for y, row := range fixedTaps(src.Rect.Dy(), window.Dy(), false) {
		upper, lower := src.Pix[row.first*src.Stride:], src.Pix[row.second*src.Stride:]
		for c := range 3 {
			out := planes[(c*size.Y+window.Min.Y+y)*size.X+window.Min.X:]
			for x, t := range columns {
				across := func(line []uint8) int { return (int(line[4*t.first+c])*t.near + int(line[4*t.second+c])*t.far) >> 4 }
				out[x] = float32((row.near*across(upper)>>16+row.far*across(lower)>>16+2)>>2) / 255
			}
		}
	}
}

// A tap is two neighbouring pixels, with weights in 2048ths.
type tap struct{ first, second, near, far int }

// fixedTaps returns one for each of the result's pixels. Beyond an edge, columns put all the weight on one pixel, and rows do not.
func fixedTaps(in, out int, columns bool) []tap {
	taps := make([]tap, out)
	for i := range taps {
		position := float32((float64(i)+0.5)*(float64(in)/float64(out)) - 0.5)
		if columns {
			position = min(max(position, 0), float32(in-1))
		}
		first := int(math.Floor(float64(position)))
		share := position - float32(first)
		taps[i] = tap{max(first, 0), min(first+1, in-1), int(math.RoundToEven(float64(2048 * (1 - share)))), int(math.RoundToEven(float64(2048 * share)))}
	}
	return taps
}
