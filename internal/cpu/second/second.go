// Package second computes the samplers' second derivatives on the CPU, as
// ref.GridSampleGradGrad defines them.
//
// They are the gradients of Σ incoming·slope, where slope is that of the sampled value along a
// direction at each position. So each tap's weight comes with its change along that direction,
// and the two multiply as dual numbers do.
//
//	locate.go    a span's positions become taps, axis by axis
//	gather.go    reads the source, for the gradients of the guide and of incoming
//	scatter.go   adds to the gradient of the source
//	loops.go     the inner loops, which have twins in assembly
//
// Each element of a result has one owner, which adds its terms in an order that the shapes
// decide. So any number of threads gives the same bits.
package second

import (
	"fmt"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/cpu/sampler"
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

type float = loop.Float

// A Call holds checked arguments. Its arrays are row-major, and those of a batch of 1 serve every item.
type Call[T float] struct {
	check.Sizes
	sampler.Options
	Flow bool // the guide is a flow, and not a grid

	Source, Guide, Incoming []T
	Direction               []T // like Guide

	DSource, DGuide, DIncoming []T // each may be nil
}

// Run writes the gradients that are wanted.
func (c *Call[T]) Run() error {
	if float64(c.In[0])*float64(c.In[1])*float64(c.In[2]) > math.MaxInt32 {
		return fmt.Errorf("%w: a channel of x is %v, want under 2³¹ pixels for a second derivative", check.ErrSize, c.In[:c.Rank])
	}
	p := newPass(c)
	if c.DGuide != nil || c.DIncoming != nil {
		p.gather()
	}
	if c.DSource != nil {
		p.scatter()
	}
	return nil
}

// An axis is one of the source's.
type axis struct {
	coord.Axis
	coord.Frame
	length, stride int
}

// A pass is a call with what follows from it.
type pass[T float] struct {
	*Call[T]
	*loops[T]
	axes            [3]axis
	width           int // taps along an axis
	plane, points   int // pixels of a channel, in the source and in the output
	sources, guides int // 1, or the batch
	workers         int
}

func newPass[T float](c *Call[T]) *pass[T] {
	p := &pass[T]{Call: c, loops: loopsOf[T](), width: 2, plane: c.In[0] * c.In[1] * c.In[2], points: c.Out[0] * c.Out[1] * c.Out[2]}
	if c.Mode == sampler.Bicubic {
		p.width = 4
	}
	p.sources, p.guides = len(c.Source)/p.plane/c.Channels, len(c.Guide)/p.points/c.Rank
	stride := 1
	for a, n := range c.In[:c.Rank] {
		p.axes[a], stride = axis{coord.NewAxis(n, c.Padding, c.Units), c.Frame(n), n, stride}, stride*n
	}
	p.workers = parallel.WorkersUpTo(c.Threads, float64(c.Batch)*float64(p.points)*float64((c.Channels+4)*p.taps()/4))
	return p
}

func (p *pass[T]) taps() int { return p.width * p.tapRows() }

// tapRows returns how many rows along x the taps of a position make.
func (p *pass[T]) tapRows() int {
	if p.Rank == 2 {
		return p.width
	}
	return p.width * p.width
}

// itemsOf returns the items of the batch that an array's item serves, when it has so many.
func (p *pass[T]) itemsOf(item, items int) (first, end int) {
	if items == 1 {
		return 0, p.Batch
	}
	return item, item + 1
}

// coordinates returns where the span's first coordinate along an axis lies in an item of the guide, and the step to the next.
func (w *worker[T]) coordinates(item, axis int) (first, step int) {
	if w.Flow {
		return (item*w.Rank+axis)*w.points + w.first, 1
	}
	return (item*w.points+w.first)*w.Rank + axis, w.Rank
}

// A span is up to spanLength neighbouring pixels of the output, and a row has a number for each.
const spanLength = 128

type row[T any] = [spanLength]T

func (p *pass[T]) spans() int { return ints.CeilDiv(p.points, spanLength) }

// A worker works on one span at a time.
type worker[T float] struct {
	*pass[T]
	*rows[T]
	first, count int // of the span's pixels
	n            int // count, padded to whole vectors
}

// rows is a worker's scratch memory.
type rows[T float] struct {
	along [3]axisRows[T]
	tap   [64]tap[T]
	isNaN row[bool] // the position

	ones, position, incoming, slope row[T]
	weight, change                  [16]row[T] // of the taps along y and z together
	sums                            [4]row[T]
	spare                           [2]row[T]
	gradient                        [3]row[T]
}

// run spreads jobs over the workers.
func (p *pass[T]) run(jobs int, do func(w *worker[T], job int)) {
	parallel.Run(p.workers, jobs, func(q *parallel.Queue) {
		memory, giveBack := scratch.Borrow[rows[T]](1)
		defer giveBack()
		w := &worker[T]{pass: p, rows: &memory[0]}
		for i := range w.ones {
			w.ones[i] = 1
		}
		for job := range q.Jobs {
			do(w, job)
		}
	})
}

func (w *worker[T]) moveTo(span int) {
	w.first = span * spanLength
	w.count = min(spanLength, w.points-w.first)
	w.n = ints.RoundUp(w.count, lanes)
}

// inOutput returns the span's part of a channel of an array in the output's shape.
func (w *worker[T]) inOutput(array []T, item, channel int) []T {
	return array[(item*w.Channels+channel)*w.points+w.first:][:w.count]
}
