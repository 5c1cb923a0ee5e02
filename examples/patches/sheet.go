package main

import (
	"image"
	"math"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/transform"
)

const (
	mostShown = 144 // patches on a sheet, spread evenly over the keypoints
	sheetSide = 512 // pixels
)

// saveSheet draws a row for each cutting: the picture with its windows, and the patches.
func (j job) saveSheet(path string, cuttings ...cutting) error {
	var panels []image.Image
	for _, c := range cuttings {
		size, count := c.img.Bounds().Size(), c.patches.Shape[0]
		zoom := sheetSide / float64(max(size.X, size.Y))
		overview := picture.Resize(picture.Canvas(c.img), int(zoom*float64(size.X)), int(zoom*float64(size.Y)))
		tiles := make([]image.Image, min(count, mostShown))
		columns := int(math.Ceil(math.Sqrt(float64(len(tiles)))))
		for i := range tiles {
			k := i * count / len(tiles)
			patch, err := imageview.Image(c.patches, k, nil)
			if err != nil {
				return err
			}
			tiles[i] = picture.Resize(patch, sheetSide/columns-2, sheetSide/columns-2)
			corners := j.window(c.points[4*k:])
			for n, p := range corners {
				corners[n] = picture.Point{X: p.X * zoom, Y: p.Y * zoom}
			}
			picture.Polygon(overview, corners, 1, picture.Colour(i))
			picture.Line(overview, corners[0], corners[1], 2.5, picture.Colour(i)) // the patch's top
		}
		panels = append(panels, overview, picture.Sheet(tiles, columns, 2))
	}
	return picture.Save(path, picture.Sheet(panels, 2, 6))
}

// window returns the corners of a keypoint's patch on the picture, from the top left, clockwise.
func (j job) window(keypoint []float32) []picture.Point {
	half := j.magnification * float64(keypoint[2]) / 2
	place := transform.Rotate2D(-float64(keypoint[3])).Then(transform.Shift2D(float64(keypoint[0])+0.5, float64(keypoint[1])+0.5))
	corners := []picture.Point{{X: -half, Y: -half}, {X: half, Y: -half}, {X: half, Y: half}, {X: -half, Y: half}}
	for i, p := range corners {
		corners[i].X, corners[i].Y = place.Apply(p.X, p.Y)
	}
	return corners
}
