package main

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// longest is the side of a preview's largest panel, in pixels.
const longest = 416

// A panel is a picture with the width and height that it stands for.
type panel struct {
	name          string
	img           image.Image
	width, height float64
}

// whole keeps only a small copy of img: the means of square blocks of its pixels.
func whole(img image.Image) panel {
	w, h, src := img.Bounds().Dx(), img.Bounds().Dy(), img.(image.RGBA64Image)
	side := (max(w, h)-1)/longest + 1
	small := image.NewRGBA(image.Rect(0, 0, (w-1)/side+1, (h-1)/side+1))
	for i := range len(small.Pix) / 4 {
		corner := image.Pt(i%small.Rect.Dx(), i/small.Rect.Dx()).Mul(side)
		block := image.Rect(0, 0, side, side).Add(corner).Intersect(img.Bounds())
		var r, g, b, a uint64
		for y := block.Min.Y; y < block.Max.Y; y++ {
			for x := block.Min.X; x < block.Max.X; x++ {
				c := src.RGBA64At(x, y)
				r, g, b, a = r+uint64(c.R), g+uint64(c.G), b+uint64(c.B), a+uint64(c.A)
			}
		}
		n := 257 * uint64(block.Dx()*block.Dy())
		copy(small.Pix[4*i:], []uint8{uint8(r / n), uint8(g / n), uint8(b / n), uint8(a / n)})
	}
	return panel{"", small, float64(w), float64(h)}
}

// panelsOf shows the first item of an array: an image, or a volume's three middle slices.
func panelsOf[E npy.Number](v kernels.View[E], low, high float64, voxel [3]float64) []panel {
	last := len(v.Shape) - 1
	// Here x, y and z are 0, 1 and 2.
	slice := func(name string, across, down, start int) panel {
		w, h := v.Shape[last-across], v.Shape[last-down]
		img := image.NewRGBA(image.Rect(0, 0, w, h))
		for i := range img.Pix {
			channel, x, y := i%4, i/4%w, i/4/w
			at := start + x*v.Strides[last-across] + y*v.Strides[last-down]
			if v.Shape[1] == 3 || v.Shape[1] == 4 {
				at += min(channel, 2) * v.Strides[1]
			}
			if level := (float64(v.Data[at]) - low) / (high - low); channel == 3 {
				img.Pix[i] = 255
			} else if level > 0 {
				img.Pix[i] = uint8(255 * min(level, 1))
			}
		}
		return panel{name, img, float64(w) * voxel[across], float64(h) * voxel[down]}
	}
	if len(v.Shape) == 4 {
		return []panel{slice("", 0, 1, 0)}
	}
	middle := func(axis int) int { return v.Shape[last-axis] / 2 * v.Strides[last-axis] }
	return []panel{slice(", x-y", 0, 1, middle(2)), slice(", x-z", 0, 2, middle(1)), slice(", y-z", 1, 2, middle(0))}
}

func finiteRange[E npy.Number](data []E) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, e := range data {
		if v := float64(e); math.Abs(v) <= math.MaxFloat64 {
			low, high = min(low, v), max(high, v)
		}
	}
	return low, high
}

// savePreview draws all the panels to one scale: side by side, or for a volume in two rows.
func savePreview(path string, before, after []panel) error {
	panels := slices.Concat(before, after)
	var extent float64
	for _, p := range panels {
		extent = max(extent, p.width, p.height)
	}
	var tiles []image.Image
	for i, p := range panels {
		tile := picture.Resize(p.img, int(p.width/extent*longest), int(p.height/extent*longest))
		if err := picture.Label(tile, picture.Point{}, []string{"before", "after"}[i/len(before)]+p.name, 14, color.White); err != nil {
			return err
		}
		tiles = append(tiles, tile)
	}
	return picture.Save(path, picture.Sheet(tiles, max(len(before), 2), 6))
}
