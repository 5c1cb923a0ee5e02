package imageview

import (
	"image"

	"github.com/gorgonia-spatial/spatial/transform"
)

// A Frame says where [Prepare] put a picture in a network's input.
//
// Its points and boxes are measured along the pixels' edges, as detectors, annotations and
// [image.Rectangle] have them: pixel (x, y) is the box from (x, y) to (x+1, y+1). In the
// picture they are its own coordinates, so those of a sub-image hold in its parent too.
// Nothing is clipped.
type Frame struct {
	// Picture is the picture's bounds, and Window is the part of the input that they fill.
	Picture, Window image.Rectangle
}

// ToPicture returns where a point of the input lies in the picture.
func (f Frame) ToPicture(x, y float64) (float64, float64) { return between(f.Window, f.Picture, x, y) }

// ToInput is the opposite of [Frame.ToPicture].
func (f Frame) ToInput(x, y float64) (float64, float64) { return between(f.Picture, f.Window, x, y) }

// BoxToPicture returns where a box of the input, x1, y1, x2, y2, lies in the picture.
func (f Frame) BoxToPicture(box [4]float64) [4]float64 { return mapCorners(box, f.ToPicture) }

// BoxToInput is the opposite of [Frame.BoxToPicture].
func (f Frame) BoxToInput(box [4]float64) [4]float64 { return mapCorners(box, f.ToInput) }

// Matrix returns the move from the picture to the input. Like every matrix of package
// transform it maps the pixels' centres, which are whole numbers, as OpenCV's keypoints are.
func (f Frame) Matrix() transform.Matrix2D {
	x, y := f.ToInput(0.5, 0.5)
	return transform.Affine2D(
		float64(f.Window.Dx())/float64(f.Picture.Dx()), 0, x-0.5,
		0, float64(f.Window.Dy())/float64(f.Picture.Dy()), y-0.5)
}

// between multiplies before it divides, so that corners go exactly to corners.
func between(from, to image.Rectangle, x, y float64) (float64, float64) {
	return (x-float64(from.Min.X))*float64(to.Dx())/float64(from.Dx()) + float64(to.Min.X),
		(y-float64(from.Min.Y))*float64(to.Dy())/float64(from.Dy()) + float64(to.Min.Y)
}

func mapCorners(box [4]float64, move func(x, y float64) (float64, float64)) [4]float64 {
	box[0], box[1] = move(box[0], box[1])
	box[2], box[3] = move(box[2], box[3])
	return box
}
