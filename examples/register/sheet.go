package main

import (
	"image"
	"image/color"
	"slices"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
)

// differences draws the two pictures in the first columns, and in the others how they differ at each
// stage: red where the moving one is brighter, blue where it is darker, and grey where it has no pixel.
// A volume gets a row for each of its middle slices.
func differences(fixed volume, matches [3]*match) (image.Image, error) {
	type column struct {
		name   string
		colour func(i int) color.RGBA
	}
	first, last := matches[0], matches[2] // at first the two cover each other
	shades := func(v volume, inside []float32) func(int) color.RGBA {
		return func(i int) color.RGBA {
			level := func(c int) uint8 { return uint8(255 * inside[i] * min(max(v.channel(c)[i], 0), 1)) }
			if v.channels() == 3 {
				return color.RGBA{level(0), level(1), level(2), 255}
			}
			return color.RGBA{level(0), level(0), level(0), 255}
		}
	}
	columns := []column{{"fixed", shades(fixed, first.inside)}, {"moving", shades(first.moved, first.inside)}, {"moved", shades(last.moved, last.inside)}}
	own := fixed.standardised(last.fixed).grey().Data
	for stage, m := range matches {
		moved := m.moved.standardised(last.moving).grey().Data
		columns = append(columns, column{[]string{"difference before", "with the matrix", "after"}[stage], func(i int) color.RGBA {
			d := min(max(moved[i]-own[i], -1), 1) // in standard deviations
			if m.inside[i] == 0 {
				return color.RGBA{200, 200, 200, 255}
			}
			return color.RGBA{uint8(255 * (1 + min(d, 0))), uint8(255 * (1 - max(d, -d))), uint8(255 * (1 - max(d, 0))), 255}
		}})
	}

	s := fixed.size()
	planes, longest, across := [][3]int{{0, 1, 2}}, 400, 3
	if len(s) == 3 {
		planes, longest, across = append(planes, [3]int{0, 2, 1}, [3]int{1, 2, 0}), 288, len(columns)
	}
	var tiles []image.Image
	for row, plane := range planes {
		w, h, start := s[plane[0]], s[plane[1]], 0
		if len(s) == 3 {
			start = s[plane[2]] / 2 * s.stride(plane[2])
		}
		for _, c := range columns {
			skip := max(1, slices.Max(s)/longest/2) // a large picture has more pixels than a tile can show
			drawn := size{(w-1)/skip + 1, (h-1)/skip + 1}
			slice := image.NewRGBA(image.Rect(0, 0, drawn[0], drawn[1]))
			for _, p := range drawn.pixels {
				slice.SetRGBA(p[0], p[1], c.colour(start+skip*(p[0]*s.stride(plane[0])+p[1]*s.stride(plane[1]))))
			}
			scale := float64(longest) / float64(slices.Max(s))
			tile := picture.Resize(slice, int(scale*float64(w)), int(scale*float64(h)))
			if row == 0 {
				if err := picture.Label(tile, picture.Point{}, c.name, 14, color.White); err != nil {
					return nil, err
				}
			}
			tiles = append(tiles, tile)
		}
	}
	return picture.Sheet(tiles, across, 6), nil
}
