package main

import (
	"image"
	"image/color"
	"strconv"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/transform"
)

const (
	sheetColumns, sheetRows = 4, 3
	tileSide                = 100 // in pixels, roughly
)

var green, red = color.RGBA{70, 220, 110, 255}, color.RGBA{255, 90, 80, 255}

// sheet draws the first test pictures, each beside what the classifier sees of it.
func (e *experiment) sheet() (image.Image, error) {
	stream := e.task.Fixed(e.data.Test)
	var cells []image.Image
	for count := min(sheetColumns*sheetRows, len(e.data.Test.Labels)); len(cells) < count; {
		if err := stream.Next(e.batch.images, e.batch.labels); err != nil {
			return nil, err
		}
		predictions, err := e.predict()
		if err != nil {
			return nil, err
		}
		classes := predictions[0]
		for k, class := range classes[:min(len(classes), count-len(cells))] {
			cell, err := e.cell(k, class)
			if err != nil {
				return nil, err
			}
			cells = append(cells, cell)
		}
	}
	return picture.Sheet(cells, sheetColumns, 6), nil
}

// cell draws picture k of the batch with its window, and the window's contents with
// the class given to them: in green if that is right, and in red if not.
func (e *experiment) cell(k, class int) (image.Image, error) {
	colour := green
	if class != e.batch.labels[k] {
		colour = red
	}
	side, window := e.batch.side, e.stn.transformer.Output.Shape()[2]
	input := picture.Enlarge(grey(e.batch.images, k, side), (tileSide-1)/side+1)
	size := input.Bounds().Dx()
	picture.Polygon(input, e.corners(k, float64(size)), 1.5, colour)

	seen := picture.Resize(picture.Enlarge(grey(e.windows.Data().([]float32), k, window), (size-1)/window+1), size, size)
	err := picture.Label(seen, picture.Point{Y: float64(size)}, strconv.Itoa(class), 14, colour)
	return picture.Sheet([]image.Image{input, seen}, 2, 1), err
}

// corners returns those of window k, on a drawing of its picture that is size wide.
func (e *experiment) corners(k int, size float64) []picture.Point {
	m, entries := transform.Scale2D(1, 1), 3*e.stn.transformer.Theta.Shape()[1]
	for i, v := range e.theta.Data().([]float32)[k*entries:][:entries] {
		m[i/3][i%3] = float64(v)
	}
	var corners []picture.Point
	for _, c := range [][2]float64{{-1, -1}, {1, -1}, {1, 1}, {-1, 1}} {
		x, y := m.Apply(c[0], c[1])
		corners = append(corners, picture.Point{X: (x + 1) / 2 * size, Y: (y + 1) / 2 * size})
	}
	return corners
}

func grey(batch []float32, k, side int) image.Image {
	return picture.Grey(batch[k*side*side:][:side*side], side, side, 0, 1)
}
