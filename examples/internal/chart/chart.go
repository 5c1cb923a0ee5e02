// Package chart draws training curves.
package chart

import (
	"image"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// A Curve is a named series of values, one for each step of a chart.
type Curve struct {
	Name   string
	Values []float64
}

// Draw returns a chart of curves over training steps. Its axis of values is
// logarithmic unless one of them is 0 or less.
func Draw(title string, steps []int, curves ...Curve) (image.Image, error) {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Legend.Top = title, "step", true
	p.Add(plotter.NewGrid())
	for i, c := range curves {
		points := make(plotter.XYs, len(steps))
		for k, step := range steps {
			points[k] = plotter.XY{X: float64(step), Y: c.Values[k]}
		}
		line, dots, err := plotter.NewLinePoints(points)
		if err != nil {
			return nil, err
		}
		line.Color, line.Width = plotutil.DarkColors[(2+4*i)%len(plotutil.DarkColors)], vg.Points(1.5)
		dots.Color, dots.Shape, dots.Radius = line.Color, draw.CircleGlyph{}, vg.Points(1.5)
		p.Add(line, dots)
		p.Legend.Add(c.Name, line)
	}
	p.X.Min = 0
	if p.Y.Min > 0 {
		p.Y.Min, p.Y.Max = p.Y.Min/1.5, p.Y.Max*1.5
		p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	}
	canvas := vgimg.New(5*vg.Inch, 3.5*vg.Inch)
	p.Draw(draw.Crop(draw.New(canvas), 0, -vg.Inch/5, 0, 0))
	return canvas.Image(), nil
}

// logTicks labels 1, 2 and 5 times each power of ten, since curves often span less than one.
func logTicks(low, high float64) []plot.Tick {
	var ticks []plot.Tick
	for power := int(math.Floor(math.Log10(low))); math.Pow10(power) <= high; power++ {
		for _, digit := range []float64{1, 2, 5} {
			if v := digit * math.Pow10(power); low <= v && v <= high {
				ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'g', 4, 64)})
			}
		}
	}
	return ticks
}
