package yolo

import (
	"fmt"
	"image"
	"slices"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
)

// Draw outlines and labels objects on their picture, the best on top.
func Draw(img *image.RGBA, objects []Object) error {
	unit := max(1, float64(min(img.Rect.Dx(), img.Rect.Dy()))/Side)
	for _, o := range objects {
		picture.Box(img, o.Box, 2*unit, picture.Colour(o.Class))
	}
	// A box of several classes gets their labels one under another.
	lines, corners := map[[4]float64]float64{}, make([]picture.Point, len(objects))
	for i, o := range objects {
		corners[i] = picture.Point{X: o.Box[0] - unit, Y: o.Box[1] + 14*unit*lines[o.Box]}
		lines[o.Box]++
	}
	for i, o := range slices.Backward(objects) {
		if err := picture.Label(img, corners[i], fmt.Sprintf("%s %.2f", o.Label, o.Score), 11*unit, picture.Colour(o.Class)); err != nil {
			return err
		}
	}
	return nil
}
