// Package picture hands any [image.Image] to the resizer of package separable, line by line.
// Only the lines that have a weight are read, and nothing larger than a few is ever held.
package picture

import (
	"image"
	"sync"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/cpu/separable"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// Planes are red, green and blue, with strides in elements.
type Planes struct {
	Data                 []float32
	Size                 image.Point
	Channel, Row, Column int
}

// Options say where the picture goes and what becomes of its values.
type Options struct {
	Window        image.Rectangle // within the planes, and not empty
	Fill          [3]float64      // outside the window, as it is stored
	Scale, Offset [3]float32      // a level is stored as level*Scale + Offset
	Antialias     bool
	Threads       int
}

// bandRows is the height of a job. The top of a band may resample a line of the one above again.
const bandRows = 16

// Draw overwrites all of dst. img is not empty, and has the memory that its bounds need.
func Draw(dst Planes, img image.Image, o Options) {
	src, concurrent := colours(img)
	src.Scale, src.Offset = o.Scale, o.Offset
	in, window := img.Bounds().Size(), o.Window
	f := fitting{dst: dst.layout(), axes: [2]separable.Stretch{
		{In: in.X, Out: dst.Size.X, First: window.Min.X, End: window.Max.X, Antialias: o.Antialias},
		{In: in.Y, Out: dst.Size.Y, First: window.Min.Y, End: window.Max.Y, Antialias: o.Antialias},
	}}
	workers := 1
	if concurrent {
		workers = parallel.WorkersUpTo(o.Threads, f.axes[0].Taps()*f.axes[1].Taps()/2)
	}
	rows := min(bandRows, max(1, dst.Size.Y/(4*workers)))
	parallel.Run(workers, ints.CeilDiv(dst.Size.Y, rows), func(q *parallel.Queue) {
		w := idleWorkers.Get().(*worker)
		defer idleWorkers.Put(w)
		for job := range q.Jobs {
			w.fit(&f)
			w.draw(&dst, &src, separable.Band{Y: job * rows, End: job*rows + min(rows, dst.Size.Y-job*rows)}, o.Fill[:])
		}
	})
}

// layout returns that of the planes if the resizer can write them, and else that of a worker's band.
func (p *Planes) layout() separable.Layout {
	if p.Column == 1 {
		return separable.Layout{Channel: p.Channel, Pixel: [3]int{1, p.Row}}
	}
	return separable.Layout{Channel: p.Size.X, Pixel: [3]int{1, 3 * p.Size.X}}
}

// A fitting is all that a resizer's tables depend on. They last through the frames of a video.
type fitting struct {
	dst  separable.Layout
	axes [2]separable.Stretch
}

// A worker is the memory of one goroutine.
type worker struct {
	separable.Resizer
	fitted fitting
	band   []float32 // for planes whose columns lie apart
}

var idleWorkers = sync.Pool{New: func() any { return new(worker) }}

func (w *worker) fit(f *fitting) {
	if w.fitted != *f {
		w.FitColours(f.dst, f.axes)
		w.fitted = *f
	}
}

func (w *worker) draw(dst *Planes, src *separable.Colours, b separable.Band, fills []float64) {
	if dst.Column == 1 {
		w.DrawColours(dst.Data[b.Y*dst.Row:], src, b, fills)
		return
	}
	width := dst.Size.X
	w.band = scratch.Resized(w.band, 3*(b.End-b.Y)*width)
	w.DrawColours(w.band, src, b, fills)
	for run := range 3 * (b.End - b.Y) {
		to, step := dst.Data[run%3*dst.Channel+(b.Y+run/3)*dst.Row:], dst.Column
		for x, v := range w.band[run*width:][:width] {
			to[x*step] = v
		}
	}
}
