package roi

import (
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
)

// of returns the same channels of box k, in the result or its gradient.
func (b block) of(k int) block { return block{k, b.first, b.channels} }

// next returns the box after boxes[i], or the last.
func next(boxes []int, i int) int { return boxes[min(i+1, len(boxes)-1)] }

// Forward overwrites dst with the bins.
func Forward[T Float](dst, src View[T], c Call[T]) {
	if slices.Contains(dst.Shape, 0) {
		return
	}
	out, p := arrayOf(dst), newPlan(c, arrayOf(src), false)
	defer p.release()
	p.read(func(w *worker[T], b block, boxes []int) {
		for i, k := range boxes {
			w.pool(b, w.stencilOf(k, 0), out.from(b.of(next(boxes, i))))
			out.unpack(w.bins, p.width, b.of(k))
		}
	})
	if len(p.order) == p.Boxes {
		return
	}
	p.run(p.Boxes, func(_ *worker[T], k int) {
		if box := &p.boxes[k]; box.share == 0 {
			out.fill(block{k, 0, p.Channels}, T(box.unread()))
		}
	})
}

// unread is the value, and the gradient, of a box that reads nothing.
func (b *box) unread() float64 {
	if b.isNaN {
		return math.NaN()
	}
	return 0
}

// SourceGrad overwrites dSrc.
func SourceGrad[T Float](dSrc, dDst View[T], c Call[T]) {
	if slices.Contains(dSrc.Shape, 0) {
		return
	}
	out, in := arrayOf(dSrc), arrayOf(dDst)
	if in.pixels() == 0 {
		c.Boxes = 0
	}
	p := newPlan(c, out, false)
	defer p.release()
	p.run(p.Batch*p.blocks, func(w *worker[T], job int) {
		b := p.block(job/p.blocks, job%p.blocks)
		boxes := p.boxesOf(b.item)
		packed := p.packed && len(boxes) > 0
		if packed {
			w.allocatePixels()
			clear(w.pixels)
		} else {
			out.fill(b, 0)
		}
		for i, k := range boxes {
			in.pack(w.gradients, p.width, b.of(k))
			w.spread(b, w.stencilOf(k, 0), in.from(b.of(next(boxes, i))))
		}
		if packed {
			out.unpack(w.pixels, p.width, b)
		}
	})
}

// BoxGrad overwrites dBoxes.
func BoxGrad[T Float](dBoxes, dDst, src View[T], c Call[T]) {
	at, numbers := c.offsets(dBoxes), c.numbers(c.Rank)
	if slices.Contains(dDst.Shape, 0) {
		for i := range c.Boxes * numbers {
			dBoxes.Data[at(i/numbers, i%numbers)] = 0
		}
		return
	}
	in, p := arrayOf(dDst), newPlan(c, arrayOf(src), true)
	defer p.release()
	count := p.Boxes * numbers
	p.partial = scratch.Resized(p.partial, p.blocks*count)
	p.read(func(w *worker[T], b block, boxes []int) {
		partial := p.partial[b.first/p.width*count:]
		for i, k := range boxes {
			in.pack(w.gradients, p.width, b.of(k))
			for number := range numbers {
				w.pool(b, w.stencilOf(k, number), in.from(b.of(next(boxes, i))))
				partial[k*numbers+number] = w.product(b)
			}
		}
	})
	for i := range count {
		box := &p.boxes[i/numbers]
		sum := box.unread()
		for b := 0; b < p.blocks && box.share > 0; b++ {
			sum += p.partial[b*count+i]
		}
		dBoxes.Data[at(i/numbers, i%numbers)] = T(sum)
	}
}
