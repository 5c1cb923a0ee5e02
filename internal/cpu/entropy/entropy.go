// Package entropy is the part of a cross-entropy that follows the softmax, on the CPU.
package entropy

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/array"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// A Layout describes row-major (items, Classes, Pixels) arrays, with a label for each pixel of each item.
type Layout struct {
	Classes, Pixels int
	Ignored         int // the label that has no loss
}

// negligible is a probability too small to matter in a gradient. It would fill the layers below
// with subnormal numbers, on which some CPUs are a hundred times slower.
const negligible = 4e-18

// Losses sets each label's to -log p, where p is the softmax of the logits.
func Losses[T lane.Float](l Layout, losses, logits, p []T, labels []int) {
	l.eachStrip(len(labels), 1, func(from, to, first, step int) {
		for i, at := from, first; i < to; i, at = i+1, at+step {
			if losses[i] = 1; labels[i] != l.Ignored {
				losses[i] = p[at+labels[i]*l.Pixels]
			}
		}
		array.Log(losses[from:to], losses[from:to])
		for i, at := from, first; i < to; i, at = i+1, at+step {
			if losses[i] = 0 - losses[i]; losses[i] > 40 { // 0 - 0 has no sign
				losses[i] = farLoss(l, logits[at:], p[at:], labels[i])
			}
		}
	})
}

// farLoss goes by way of the likeliest class, as the label's own probability may have underflowed.
func farLoss[T lane.Float](l Layout, logits, p []T, label int) T {
	best := 0
	for at := 0; at < l.Classes*l.Pixels; at += l.Pixels {
		if p[at] > p[best] {
			best = at
		}
	}
	return logits[best] - logits[label*l.Pixels] - T(math.Log(float64(p[best])))
}

// LossesGrad sets dLogits to (p - 1 at the label)·dLosses. An ignored label gets zeros, whatever its logits were.
func LossesGrad[T lane.Float](l Layout, dLogits, p, dLosses []T, labels []int) {
	loops := loopsOf[T]()
	l.eachStrip(len(labels), float64(l.Classes)/4, func(from, to, first, step int) {
		var factors [strip]T
		for i, label := range labels[from:to] {
			if label != l.Ignored {
				factors[i] = dLosses[from+i]
			}
		}
		if l.Pixels == 1 {
			loops.ScaleRows(dLogits[first:], p[first:], factors[:], to-from, l.Classes)
		} else {
			loops.ScaleColumns(dLogits[first:], p[first:], factors[:], l.Classes, to-from, l.Pixels)
		}
		for i, label := range labels[from:to] {
			if label != l.Ignored {
				at := first + i*step + label*l.Pixels
				dLogits[at] = (p[at] - 1) * factors[i]
			}
		}
	})
}

const strip = 512 // the most labels of one job

// eachStrip visits runs of labels, with the place of the first one's first class, and the step to the next one's.
func (l Layout) eachStrip(labels int, cost float64, visit func(from, to, first, step int)) {
	run, step, width := l.Pixels, 1, strip
	if l.Pixels == 1 {
		run, step, width = labels, l.Classes, max(1, min(strip, 32*strip/l.Classes))
	}
	strips := ints.CeilDiv(run, width)
	parallel.Run(parallel.Workers(float64(labels)*cost), labels/run*strips, func(q *parallel.Queue) {
		for job := range q.Jobs {
			item, start := job/strips, job%strips*width
			visit(item*run+start, item*run+min(run, start+width), item*run*l.Classes+start*step, step)
		}
	})
}

func scaled[T lane.Float](p, factor T) T {
	return lane.Times(factor, lane.Choose(p < negligible, 0, p))
}

// scaleRows has a factor for each row.
//
//simd:translate
func scaleRows[T lane.Float](dst, p, factors []T, rows, length int) {
	for row := range rows {
		factor := factors[row]
		for i := range length {
			dst[row*length+i] = scaled(p[row*length+i], factor)
		}
	}
}

// scaleColumns has a factor for each column.
//
//simd:translate
func scaleColumns[T lane.Float](dst, p, factors []T, rows, length, stride int) {
	for row := range rows {
		for i := range length {
			dst[row*stride+i] = scaled(p[row*stride+i], factors[i])
		}
	}
}
