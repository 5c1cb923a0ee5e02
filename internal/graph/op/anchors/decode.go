// Package anchors holds the kernels of a detector head in the manner of YOLOv3: the decoding
// of its predictions, and its loss. Package models gives their formulas.
package anchors

import (
	"iter"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// The numbers that a head predicts for an anchor. Shift and size have one for each axis.
const (
	shiftField      = 0
	sizeField       = 2
	ObjectField     = 4
	FirstClassField = 5
)

// A Layout says where a head's anchors are.
type Layout struct {
	Batch, Rows, Classes int // Rows counts the boxes of all levels
	grids                []anchorGrid
}

// AddLevel adds a map of height×width cells.
func (l *Layout) AddLevel(height, width int, stride float64, anchors [][2]float64) {
	l.grids = append(l.grids, anchorGrid{height, width, l.Rows, stride, slices.Clone(anchors)})
	l.Rows += len(anchors) * height * width
}

// Levels returns how many there are.
func (l Layout) Levels() int { return len(l.grids) }

// Boxes returns the kernel that takes each level's raw numbers, and gives (Batch, Rows, 4).
func (l Layout) Boxes() op.Kernel { return decode{Layout: l} }

// Scores is like Boxes, but gives (Batch, Rows, Classes).
func (l Layout) Scores() op.Kernel { return decode{Layout: l, scores: true} }

// Loss returns the kernel that takes the true boxes and their classes too, and gives a scalar.
func (l Layout) Loss() op.Kernel { return meanLoss{l} }

// An anchorGrid is the anchors of one level.
type anchorGrid struct {
	height, width int
	firstRow      int // among the boxes of all levels
	stride        float64
	anchors       [][2]float64
}

// A prediction is the numbers of one anchor of one cell of one picture.
type prediction[T kernels.Float] struct {
	picture, row int
	cell, anchor [2]float64
	stride       float64

	raw         []T // the whole of its level
	first, step int // its first field, and the distance to the next
}

// predictions yields those of one level, in order. The pointer is good for one step.
func predictions[T kernels.Float](l Layout, level int, raw op.Tensor) iter.Seq[*prediction[T]] {
	return rowsOfCells(l, level, op.Flat[T](raw), 0, l.cellRows(level))
}

// cellRows counts a level's rows of cells, over all pictures and anchors.
func (l Layout) cellRows(level int) int {
	return l.Batch * len(l.grids[level].anchors) * l.grids[level].height
}

// rowsOfCells is predictions for some of those rows.
func rowsOfCells[T kernels.Float](l Layout, level int, raw []T, from, to int) iter.Seq[*prediction[T]] {
	return func(yield func(*prediction[T]) bool) {
		g := l.grids[level]
		p := prediction[T]{stride: g.stride, raw: raw, step: g.height * g.width}
		for row := from; row < to; row++ {
			block, y := row/g.height, row%g.height
			a := block % len(g.anchors)
			p.picture, p.anchor = block/len(g.anchors), g.anchors[a]
			for x := range g.width {
				cell := y*g.width + x
				p.row, p.cell = g.firstRow+a*p.step+cell, [2]float64{float64(x), float64(y)}
				p.first = block*(FirstClassField+l.Classes)*p.step + cell
				if !yield(&p) {
					return
				}
			}
		}
	}
}

// place is where a field is in raw, and in its gradient.
func (p *prediction[T]) place(field int) int { return p.first + field*p.step }

func (p *prediction[T]) field(field int) float64 { return float64(p.raw[p.place(field)]) }

func (p *prediction[T]) sigmoid(field int) float64 { return 1 / (1 + math.Exp(-p.field(field))) }

func (p *prediction[T]) halfSize(axis int) float64 {
	return p.anchor[axis] / 2 * math.Exp(p.field(sizeField+axis))
}

func (p *prediction[T]) box() (corners [4]float64) {
	for axis := range 2 {
		centre, half := (p.cell[axis]+p.sigmoid(shiftField+axis))*p.stride, p.halfSize(axis)
		corners[axis], corners[axis+2] = centre-half, centre+half
	}
	return corners
}

// decode takes each level's raw numbers, and gives the boxes or the scores.
type decode struct {
	Layout
	scores bool
}

func (k decode) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, decodeAll[float32], decodeAll[float64])(k, out, in)
	return nil
}

func decodeAll[T kernels.Float](k decode, out op.Tensor, in []op.Tensor) {
	const costOfExp = 8 // in parallel's units
	all, columns := op.Flat[T](out), out.Shape[2]
	for level, t := range in {
		raw, rows := op.Flat[T](t), k.cellRows(level)
		parallel.Run(parallel.Workers(costOfExp*float64(rows*k.grids[level].width*columns)), rows, func(q *parallel.Queue) {
			for job := range q.Jobs {
				for p := range rowsOfCells(k.Layout, level, raw, job, job+1) {
					p.decode(all[(p.picture*k.Rows+p.row)*columns:][:columns], k.scores)
				}
			}
		})
	}
}

// decode writes the corners of p's box, or its scores.
func (p *prediction[T]) decode(row []T, scores bool) {
	if !scores {
		for i, v := range p.box() {
			row[i] = T(v)
		}
		return
	}
	object := p.sigmoid(ObjectField)
	for class := range row {
		row[class] = T(object * p.sigmoid(FirstClassField+class))
	}
}

func (k decode) Backward(i int) op.Kernel { return decodeGrad{k, i} }

// decodeGrad takes each level's raw numbers and the result's gradient.
type decodeGrad struct {
	of    decode
	level int
}

func (k decodeGrad) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, decodeSlopes[float32], decodeSlopes[float64])(k, out, in[k.level], in[len(in)-1])
	return nil
}

func decodeSlopes[T kernels.Float](k decodeGrad, out, raw, dResult op.Tensor) {
	dRaw, all, columns := op.Flat[T](out), op.Flat[T](dResult), dResult.Shape[2]
	clear(dRaw)
	for p := range predictions[T](k.of.Layout, k.level, raw) {
		for i, d := range all[(p.picture*k.of.Rows+p.row)*columns:][:columns] {
			add := func(field int, slope float64) { dRaw[p.place(field)] += d * T(slope) }
			switch {
			case d == 0: // so a box that overflowed, and that NMS dropped, gives no NaN
			case k.of.scores:
				object, class := p.sigmoid(ObjectField), p.sigmoid(FirstClassField+i)
				add(ObjectField, object*class*(1-object))
				add(FirstClassField+i, object*class*(1-class))
			default:
				axis, side := i%2, float64(i/2*2-1)
				shift := p.sigmoid(shiftField + axis)
				add(shiftField+axis, p.stride*shift*(1-shift))
				add(sizeField+axis, side*p.halfSize(axis))
			}
		}
	}
}
