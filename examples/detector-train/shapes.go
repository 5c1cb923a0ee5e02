package main

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/examples/internal/voc"
	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
)

// outlines holds the corners of each shape, within a square from -1 to 1.
var outlines = []struct {
	label   string
	corners []picture.Point
}{
	{"triangle", []picture.Point{{X: 0, Y: -1}, {X: 1, Y: 1}, {X: -1, Y: 1}}},
	{"square", []picture.Point{{X: -1, Y: -1}, {X: 1, Y: -1}, {X: 1, Y: 1}, {X: -1, Y: 1}}},
	{"diamond", []picture.Point{{X: 0, Y: -1}, {X: 1, Y: 0}, {X: 0, Y: 1}, {X: -1, Y: 0}}},
}

// drawShapes writes a data set in VOC's layout, the same each time.
func drawShapes(dir string, trainPictures, testPictures int) error {
	rng := rand.New(rand.NewPCG(0, 0))
	for i, split := range []string{"trainval", "test"} {
		var list strings.Builder
		for n := range []int{trainPictures, testPictures}[i] {
			id := fmt.Sprint(split, "-", n)
			img, annotation := drawScene(rng)
			if err := cmp.Or(
				picture.Save(filepath.Join(dir, "JPEGImages", id+".jpg"), img),
				writeText(filepath.Join(dir, "Annotations", id+".xml"), annotation),
			); err != nil {
				return err
			}
			list.WriteString(id + "\n")
		}
		if err := writeText(voc.ListPath(dir, split), list.String()); err != nil {
			return err
		}
	}
	return nil
}

// drawScene puts a shape somewhere in each sixth of a picture.
func drawScene(rng *rand.Rand) (image.Image, string) {
	const columns, rows, cell = 3, 2, 160
	img := image.NewRGBA(image.Rect(0, 0, columns*cell, rows*cell))
	draw.Draw(img, img.Rect, image.NewUniform(color.Gray{Y: uint8(rng.IntN(90))}), image.Point{}, draw.Src)
	annotation := "<annotation>\n"
	for i := range columns * rows {
		shape, radius := outlines[rng.IntN(len(outlines))], float64(20+rng.IntN(45))
		place := func(n int) float64 { return float64(n*cell) + radius + 4 + math.Floor(rng.Float64()*(cell-2*radius-8)) }
		x, y := place(i%columns), place(i/columns)
		var corners []picture.Point
		for _, p := range shape.corners {
			corners = append(corners, picture.Point{X: x + radius*p.X, Y: y + radius*p.Y})
		}
		picture.Polygon(img, corners, 5, picture.Colour(rng.IntN(12)))
		annotation += fmt.Sprintf("<object><name>%s</name><bndbox><xmin>%v</xmin><ymin>%v</ymin><xmax>%v</xmax><ymax>%v</ymax></bndbox></object>\n",
			shape.label, x-radius, y-radius, x+radius, y+radius)
	}
	return img, annotation + "</annotation>\n"
}

func writeText(path, text string) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}
