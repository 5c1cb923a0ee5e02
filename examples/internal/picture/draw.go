package picture

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// Point is a position on a picture. Pixel (0,0) covers [0,1]×[0,1].
type Point struct{ X, Y float64 }

// Colour returns the i-th of a series of bright colours that are easy to tell apart.
func Colour(i int) color.RGBA {
	hue := 2 * math.Pi * float64(i) * (math.Phi - 1)
	channel := func(phase float64) uint8 { return uint8(165 + 90*math.Cos(hue-phase*2*math.Pi/3)) }
	return color.RGBA{R: channel(0), G: channel(1), B: channel(2), A: 255}
}

// Line draws a smooth line of the given width. What falls outside dst is left
// out, and so is a line whose ends are not finite.
func Line(dst draw.Image, a, b Point, width float64, c color.Color) {
	dx, dy := b.X-a.X, b.Y-a.Y
	squared := dx*dx + dy*dy
	if !(squared <= math.MaxFloat64) {
		return
	}
	bounds, ink, reach := dst.Bounds(), image.NewUniform(c), width/2+0.5
	span := func(p, q float64, low, high int) (from, to int) {
		clip := func(v float64) int { return int(min(max(v, float64(low)), float64(high))) }
		return clip(min(p, q) - reach), clip(max(p, q) + reach + 1)
	}
	left, right := span(a.X, b.X, bounds.Min.X, bounds.Max.X)
	top, bottom := span(a.Y, b.Y, bounds.Min.Y, bounds.Max.Y)
	mask := image.NewAlpha(image.Rect(left, top, right, bottom))
	for y := top; y < bottom; y++ {
		for x := left; x < right; x++ {
			px, py := float64(x)+0.5-a.X, float64(y)+0.5-a.Y
			along := min(max((px*dx+py*dy)/max(squared, 1e-12), 0), 1)
			if cover := reach - math.Hypot(px-along*dx, py-along*dy); cover > 0 {
				mask.SetAlpha(x, y, color.Alpha{A: uint8(255 * min(cover, 1))})
			}
		}
	}
	draw.DrawMask(dst, mask.Rect, ink, image.Point{}, mask, mask.Rect.Min, draw.Over)
}

// Polygon draws the closed outline through corners.
func Polygon(dst draw.Image, corners []Point, width float64, c color.Color) {
	for i, corner := range corners {
		Line(dst, corner, corners[(i+1)%len(corners)], width, c)
	}
}

// Box draws the outline of the box x1, y1, x2, y2.
func Box(dst draw.Image, box [4]float64, width float64, c color.Color) {
	Polygon(dst, []Point{{box[0], box[1]}, {box[2], box[1]}, {box[2], box[3]}, {box[0], box[3]}}, width, c)
}

var typeface = sync.OnceValues(func() (*opentype.Font, error) { return opentype.Parse(gomedium.TTF) })

// Label writes black text, size pixels high, on a plate of the given colour.
// The plate's lower left corner is at, or as near as keeps the plate inside dst.
func Label(dst draw.Image, at Point, text string, size float64, plate color.Color) error {
	parsed, err := typeface()
	if err != nil {
		return err
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: size, DPI: 72})
	if err != nil {
		return err
	}
	margin, metrics, bounds := int(size/4), face.Metrics(), dst.Bounds()
	w, h := font.MeasureString(face, text).Ceil()+2*margin, (metrics.Ascent + metrics.Descent).Ceil()
	x := max(min(int(at.X), bounds.Max.X-w), bounds.Min.X)
	y := max(min(int(at.Y), bounds.Max.Y)-h, bounds.Min.Y)
	draw.Draw(dst, image.Rect(x, y, x+w, y+h), image.NewUniform(plate), image.Point{}, draw.Over)
	pen := font.Drawer{Dst: dst, Src: image.Black, Face: face, Dot: fixed.P(x+margin, y+metrics.Ascent.Round())}
	pen.DrawString(text)
	return face.Close()
}
