// Package anchors is the arithmetic of a detector head in the manner of YOLOv3: the decoding
// of its predictions, and its loss. Package models gives their formulas.
package anchors

import (
	"iter"
	"math"
	"slices"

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
	Levels               []Level
}

// AddLevel adds a map of height×width cells.
func (l *Layout) AddLevel(height, width int, stride float64, anchors [][2]float64) {
	l.Levels = append(l.Levels, Level{height, width, l.Rows, stride, slices.Clone(anchors)})
	l.Rows += len(anchors) * height * width
}

// A Level is a map of cells, and the anchors that each has.
type Level struct {
	Height, Width int
	FirstRow      int // among the boxes of all levels
	Stride        float64
	Anchors       [][2]float64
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
func predictions[T kernels.Float](l Layout, level int, raw []T) iter.Seq[*prediction[T]] {
	return rowsOfCells(l, level, raw, 0, l.cellRows(level))
}

// cellRows counts a level's rows of cells, over all pictures and anchors.
func (l Layout) cellRows(level int) int {
	return l.Batch * len(l.Levels[level].Anchors) * l.Levels[level].Height
}

// rowsOfCells is predictions for some of those rows.
func rowsOfCells[T kernels.Float](l Layout, level int, raw []T, from, to int) iter.Seq[*prediction[T]] {
	return func(yield func(*prediction[T]) bool) {
		g := l.Levels[level]
		p := prediction[T]{stride: g.Stride, raw: raw, step: g.Height * g.Width}
		for row := from; row < to; row++ {
			block, y := row/g.Height, row%g.Height
			a := block % len(g.Anchors)
			p.picture, p.anchor = block/len(g.Anchors), g.Anchors[a]
			for x := range g.Width {
				cell := y*g.Width + x
				p.row, p.cell = g.FirstRow+a*p.step+cell, [2]float64{float64(x), float64(y)}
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

// Decode fills all, which is (Batch, Rows, ·), with the boxes or the scores of each level's raw numbers.
func Decode[T kernels.Float](l Layout, scores bool, all []T, levels [][]T) {
	const costOfExp = 8 // in parallel's units
	columns := len(all) / l.Batch / l.Rows
	for level, raw := range levels {
		rows := l.cellRows(level)
		parallel.Run(parallel.Workers(costOfExp*float64(rows*l.Levels[level].Width*columns)), rows, func(q *parallel.Queue) {
			for job := range q.Jobs {
				for p := range rowsOfCells(l, level, raw, job, job+1) {
					p.decode(all[(p.picture*l.Rows+p.row)*columns:][:columns], scores)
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

// DecodeGrad fills the gradient of one level's raw numbers, from all, that of the result of [Decode].
func DecodeGrad[T kernels.Float](l Layout, scores bool, level int, dRaw, raw, all []T) {
	columns := len(all) / l.Batch / l.Rows
	clear(dRaw)
	for p := range predictions(l, level, raw) {
		for i, d := range all[(p.picture*l.Rows+p.row)*columns:][:columns] {
			add := func(field int, slope float64) { dRaw[p.place(field)] += d * T(slope) }
			switch {
			case d == 0: // so a box that overflowed, and that NMS dropped, gives no NaN
			case scores:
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
