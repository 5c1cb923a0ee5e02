// Package resize reads any picture into planes of another size, row by row.
//
// Only the rows of the picture that have a weight are read. Each is converted to RGB if it
// must be, and resized along x; an output row is then a weighted sum of such rows, scaled and
// shifted on its way out. Nothing larger than a few rows is ever held.
package resize

import (
	"image"
	"sync"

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
	Fill          [3]float32      // outside the window, as it is stored
	Scale, Offset [3]float32      // a level is stored as level*Scale + Offset
	Antialias     bool
	Threads       int
}

// A job is one call. Its memory is used again by later ones.
type job struct {
	Options
	dst          Planes
	source       source
	across, down filter
	table        table
	bars         [3][]float32 // a row of the fill
}

var idleJobs, idleWorkers = sync.Pool{New: func() any { return new(job) }}, sync.Pool{New: func() any { return new(worker) }}

// Draw overwrites all of dst. img is not empty, and has the memory that its bounds need.
func Draw(dst Planes, img image.Image, o Options) {
	const band = 8 // rows of dst in a job
	j := idleJobs.Get().(*job)
	j.Options, j.dst, j.source = o, dst, sourceOf(img)
	in := img.Bounds().Size()
	j.across.fit(in.X, o.Window.Dx(), o.Antialias)
	j.down.fit(in.Y, o.Window.Dy(), o.Antialias)
	j.table.fit(&j.across, in.X)
	for c := range j.bars {
		j.bars[c] = resized(j.bars[c], dst.Size.X)
		for x := range j.bars[c] {
			j.bars[c][x] = o.Fill[c]
		}
	}
	workers := 1
	if !j.source.serial {
		workers = parallel.WorkersUpTo(o.Threads, float64(dst.Size.X)*float64(dst.Size.Y)*float64(j.across.longest*j.down.longest)/2)
	}
	parallel.Run(workers, (dst.Size.Y+band-1)/band, func(q *parallel.Queue) {
		w := idleWorkers.Get().(*worker)
		w.start(j)
		for i := range q.Jobs {
			for y := i * band; y < dst.Size.Y && y-i*band < band; y++ {
				w.drawRow(y)
			}
		}
		w.job = nil
		idleWorkers.Put(w)
	})
	j.dst, j.source = Planes{}, source{}
	idleJobs.Put(j)
}

// A worker is the memory of one goroutine. Its rows of floats are three planes of length n.
type worker struct {
	*job
	n     int
	bytes []uint8
	// The last even and the last odd row of the picture, which the next output row may share.
	rows     [2][]float32
	held     [2]int
	sum, out []float32
}

func (w *worker) start(j *job) {
	w.job, w.n, w.held = j, len(j.table.first), [2]int{-1, -1}
	for _, row := range []*[]float32{&w.rows[0], &w.rows[1], &w.sum, &w.out} {
		*row = resized(*row, 3*w.n)
		clear(*row)
	}
}

// row returns a row of the picture, resized along x.
func (w *worker) row(y int) []float32 {
	row := w.rows[y%2]
	if w.held[y%2] == y {
		return row
	}
	w.held[y%2] = y
	if w.source.row != nil {
		single.ResampleRow(row, w.source.row(y, &w.bytes), w.table.first, w.table.weights, w.table.taps)
		return row
	}
	for x := range w.across.first {
		var r, g, b float32
		first, weights := w.across.taps(x)
		for i, weight := range weights {
			c := w.source.at(first+i, y)
			r, g, b = r+weight*c[0], g+weight*c[1], b+weight*c[2]
		}
		row[x], row[w.n+x], row[2*w.n+x] = r, g, b
	}
	return row
}

func (w *worker) drawRow(y int) {
	if y < w.Window.Min.Y || y >= w.Window.Max.Y {
		for c, bar := range w.bars {
			w.store(c, y, 0, bar)
		}
		return
	}
	// The output is a mix of two rows: the last, and the sum of all before it.
	first, weights := w.down.taps(y - w.Window.Min.Y)
	a, aWeight := w.row(first), weights[0]
	b, bWeight := a, float32(0)
	for i := 1; i < len(weights); i++ {
		if i > 1 {
			single.MixRows(w.sum, a, b, aWeight, bWeight, 0)
			a, aWeight = w.sum, 1
		}
		b, bWeight = w.row(first+i), weights[i]
	}
	left, right := w.Window.Min.X, w.Window.Max.X
	for c, bar := range w.bars {
		w.store(c, y, 0, bar[:left])
		direct, to := w.dst.Column == 1 && right-left >= lanes, w.out[:w.n]
		if direct {
			to = w.dst.Data[c*w.dst.Channel+y*w.dst.Row:][left:right]
		}
		single.MixRows(to, a[c*w.n:], b[c*w.n:], aWeight*w.Scale[c], bWeight*w.Scale[c], w.Offset[c])
		if !direct {
			w.store(c, y, left, to[:right-left])
		}
		w.store(c, y, right, bar[right:])
	}
}

// store writes values to a row of dst, from column x on.
func (w *worker) store(c, y, x int, values []float32) {
	row := w.dst.Data[c*w.dst.Channel+y*w.dst.Row:]
	if w.dst.Column == 1 {
		copy(row[x:], values)
		return
	}
	for i, v := range values {
		row[(x+i)*w.dst.Column] = v
	}
}
