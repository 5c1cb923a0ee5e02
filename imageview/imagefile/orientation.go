package imagefile

import "image"

// An Orientation is Exif's number, from 1 to 8, for how stored pixels are to be shown.
type Orientation int

// Upright is the orientation of pixels that are shown as they are stored.
const Upright Orientation = 1

// Transposes reports whether stored rows are shown as columns.
func (o Orientation) Transposes() bool { return o >= 5 }

// mirrors tells which axes are reversed, after any transposition.
func (o Orientation) mirrors() (x, y bool) {
	kind := (o - 1) % 4
	return kind == 1 || kind == 2, kind == 2 || kind == 3
}

// Box moves the box x1, y1, x2, y2 from stored pixels to those of the upright
// picture, which is w×h.
func (o Orientation) Box(box [4]float64, w, h int) [4]float64 {
	if o.Transposes() {
		box = [4]float64{box[1], box[0], box[3], box[2]}
	}
	mirrorX, mirrorY := o.mirrors()
	if mirrorX {
		box[0], box[2] = float64(w)-box[2], float64(w)-box[0]
	}
	if mirrorY {
		box[1], box[3] = float64(h)-box[3], float64(h)-box[1]
	}
	return box
}

// turn makes img upright. It is one of the types that a [File] holds.
func (o Orientation) turn(img image.Image) image.Image {
	if o == Upright {
		return img
	}
	turn := func(pix *[]uint8, stride *int, rect *image.Rectangle, pixelBytes int) {
		w, h, stepX, stepY := rect.Dx(), rect.Dy(), pixelBytes, *stride
		if o.Transposes() {
			w, h, stepX, stepY = h, w, stepY, stepX
		}
		origin := 0
		mirrorX, mirrorY := o.mirrors()
		if mirrorX {
			origin, stepX = origin+(w-1)*stepX, -stepX
		}
		if mirrorY {
			origin, stepY = origin+(h-1)*stepY, -stepY
		}
		turned := make([]uint8, 0, w*h*pixelBytes)
		for y := range h {
			for x := range w {
				turned = append(turned, (*pix)[origin+y*stepY+x*stepX:][:pixelBytes]...)
			}
		}
		*pix, *stride, *rect = turned, w*pixelBytes, image.Rect(0, 0, w, h)
	}
	switch m := img.(type) {
	case *image.Gray:
		turn(&m.Pix, &m.Stride, &m.Rect, 1)
	case *image.Paletted:
		turn(&m.Pix, &m.Stride, &m.Rect, 1)
	case *image.Gray16:
		turn(&m.Pix, &m.Stride, &m.Rect, 2)
	case *image.RGBA:
		turn(&m.Pix, &m.Stride, &m.Rect, 4)
	case *image.NRGBA:
		turn(&m.Pix, &m.Stride, &m.Rect, 4)
	case *image.RGBA64:
		turn(&m.Pix, &m.Stride, &m.Rect, 8)
	case *image.NRGBA64:
		turn(&m.Pix, &m.Stride, &m.Rect, 8)
	}
	return img
}
