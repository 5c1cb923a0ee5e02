package main

import (
	"image"
	"image/color"
	"strconv"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/kernels"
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
	outline, err := e.outline(k)
	if err != nil {
		return nil, err
	}
	for i, p := range outline {
		outline[i] = picture.Point{X: (p.X + 1) / 2 * float64(size), Y: (p.Y + 1) / 2 * float64(size)}
	}
	picture.Polygon(input, outline, 1.5, colour)

	seen := picture.Resize(picture.Enlarge(grey(e.windows.Data().([]float32), k, window), (size-1)/window+1), size, size)
	err = picture.Label(seen, picture.Point{Y: float64(size)}, strconv.Itoa(class), 14, colour)
	return picture.Sheet([]image.Image{input, seen}, 2, 1), err
}

// outline returns the edge of window k, in coordinates from -1 to 1.
func (e *experiment) outline(k int) (outline []picture.Point, err error) {
	entries := e.warps.Size() / len(e.batch.labels)
	warp := e.warps.Data().([]float32)[k*entries:][:entries]
	if controls := e.stn.transformer.Controls; controls != nil {
		return splineOutline(controls, warp)
	}
	m := transform.Scale2D(1, 1)
	for i, v := range warp {
		m[i/3][i%3] = float64(v)
	}
	for _, c := range [][2]float64{{-1, -1}, {1, -1}, {1, 1}, {-1, 1}} {
		x, y := m.Apply(c[0], c[1])
		outline = append(outline, picture.Point{X: x, Y: y})
	}
	return outline, nil
}

// splineOutline walks round the edge of a small grid.
func splineOutline(controls [][]float64, points []float32) (outline []picture.Point, err error) {
	const side = 13
	solved, err := kernels.NewSpline(controls, []int{side, side}, kernels.Sampling{AlignCorners: true})
	if err != nil {
		return nil, err
	}
	grid, at := make([]float32, side*side*2), 0
	err = kernels.SplineGrid(kernels.ViewOf(grid, 1, side, side, 2), kernels.ViewOf(points, 1, len(controls), 2), solved)
	for _, step := range []int{1, side, -1, -side} {
		for range side - 1 {
			outline, at = append(outline, picture.Point{X: float64(grid[2*at]), Y: float64(grid[2*at+1])}), at+step
		}
	}
	return outline, err
}

func grey(batch []float32, k, side int) image.Image {
	return picture.Grey(batch[k*side*side:][:side*side], side, side, 0, 1)
}
