package picture

import (
	"image"
	"image/color"

	"golang.org/x/image/draw"
)

// Sheet lays tiles out in rows of the given number of columns, on white, gap
// pixels apart. Each is centred in a cell as wide as its column's widest tile
// and as high as its row's highest.
func Sheet(tiles []image.Image, columns, gap int) *image.RGBA {
	columns = max(min(columns, len(tiles)), 1)
	widths, heights := make([]int, columns), make([]int, (len(tiles)+columns-1)/columns)
	for i, tile := range tiles {
		widths[i%columns] = max(widths[i%columns], tile.Bounds().Dx())
		heights[i/columns] = max(heights[i/columns], tile.Bounds().Dy())
	}
	starts := func(lengths []int) []int {
		at := []int{gap}
		for i, n := range lengths {
			at = append(at, at[i]+n+gap)
		}
		return at
	}
	xs, ys := starts(widths), starts(heights)
	sheet := image.NewRGBA(image.Rect(0, 0, xs[len(widths)], ys[len(heights)]))
	draw.Draw(sheet, sheet.Rect, image.White, image.Point{}, draw.Src)
	for i, tile := range tiles {
		column, row, size := i%columns, i/columns, tile.Bounds().Size()
		corner := image.Pt(xs[column]+(widths[column]-size.X)/2, ys[row]+(heights[row]-size.Y)/2)
		draw.Draw(sheet, image.Rectangle{Min: corner, Max: corner.Add(size)}, tile, tile.Bounds().Min, draw.Over)
	}
	return sheet
}

// Enlarge returns img with each pixel as a block of factor×factor.
func Enlarge(img image.Image, factor int) *image.RGBA {
	out := image.NewRGBA(image.Rectangle{Max: img.Bounds().Size().Mul(factor)})
	draw.NearestNeighbor.Scale(out, out.Rect, img, img.Bounds(), draw.Src, nil)
	return out
}

// Resize returns img smoothly scaled to w×h, for display.
func Resize(img image.Image, w, h int) *image.RGBA {
	out := image.NewRGBA(image.Rect(0, 0, max(w, 1), max(h, 1)))
	draw.BiLinear.Scale(out, out.Rect, img, img.Bounds(), draw.Src, nil)
	return out
}

// Grey draws h rows of w values, with black at low and white at high. NaN is black.
func Grey[T float32 | float64](values []T, w, h int, low, high float64) *image.Gray {
	out := image.NewGray(image.Rect(0, 0, w, h))
	for i, v := range values[:w*h] {
		if level := (float64(v) - low) / (high - low); level > 0 {
			out.SetGray(i%w, i/w, color.Gray{Y: uint8(255*min(level, 1) + 0.5)})
		}
	}
	return out
}
