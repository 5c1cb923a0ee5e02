package main

import (
	"errors"
	"fmt"
	"image/color"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
)

// drawChart writes a PNG with a bar for each ratio, on a logarithmic scale.
func drawChart(path string, results []result) error {
	var names []string
	var lengths plotter.Values
	var figures plotter.XYLabels
	for _, res := range slices.Backward(results) {
		factor := res.factor()
		length := math.Log10(factor)
		figures.XYs = append(figures.XYs, plotter.XY{X: max(length, 0), Y: float64(len(names))})
		figures.Labels = append(figures.Labels, fmt.Sprintf("  %s× %s  ", rounded(factor), res.peer))
		names, lengths = append(names, "  "+res.title+"  "), append(lengths, length)
	}
	bars, barsErr := plotter.NewBarChart(lengths, vg.Points(14))
	labels, labelsErr := plotter.NewLabels(figures)
	if err := errors.Join(barsErr, labelsErr); err != nil {
		return err
	}
	bars.Horizontal, bars.Color, bars.LineStyle.Width = true, color.RGBA{R: 0, G: 125, B: 156, A: 255}, 0

	p := plot.New()
	p.Add(bars, labels)
	p.NominalY(names...)
	p.X.Label.Text = "Times as fast as the peer (logarithmic)"
	p.X.Min, p.Y.Min, p.Y.Max = min(p.X.Min, 0), -0.6, float64(len(names))-0.4
	var ticks plot.ConstantTicks
	for _, factor := range []float64{0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000} {
		ticks = append(ticks, plot.Tick{Value: math.Log10(factor), Label: fmt.Sprintf("%v×", factor)})
	}
	p.X.Tick.Marker = ticks
	styles := []*text.Style{&p.X.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label}
	for i := range labels.TextStyle {
		labels.TextStyle[i].YAlign = text.YCenter
		styles = append(styles, &labels.TextStyle[i])
	}
	for _, style := range styles {
		style.Font.Variant, style.Font.Size = "Sans", 11
	}
	canvas, err := p.WriterTo(9*vg.Inch, vg.Points(float64(22*len(names)+50)), "png")
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := canvas.WriteTo(w)
		return err
	})
}
