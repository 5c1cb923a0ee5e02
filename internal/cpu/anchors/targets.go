package anchors

import (
	"fmt"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// An object is a true box with an area.
type object struct {
	centre, size [2]float64
	class        int
}

// unlike is the greatest ratio between a side of o and that of an anchor.
func (o object) unlike(anchor [2]float64) float64 {
	w, h := o.size[0]/anchor[0], o.size[1]/anchor[1]
	return max(w, 1/w, h, 1/h)
}

// targets are what a head should predict for a batch.
type targets struct {
	Layout
	objects  [][]object         // by picture
	assigned map[[2]int]*object // by picture and row
	near     map[[2]int]*object // likewise: the object that a box overlaps most, if that is much
}

// weight is what each term of the loss counts for.
func (t *targets) weight() float64 { return 1 / float64(max(len(t.assigned), 1)) }

// findNear sets near for the predictions of a level.
func findNear[T kernels.Float](t *targets, level int, raw []T) error {
	const runLength = 256 // of boxes that are compared with the objects at once
	var boxes, truth, ious []float64
	g := t.Levels[level]
	end := g.FirstRow + len(g.Anchors)*g.Height*g.Width
	for p := range predictions(t.Layout, level, raw) {
		objects := t.objects[p.picture]
		if len(objects) == 0 {
			continue
		}
		box := p.box()
		if boxes = append(boxes, box[:]...); len(boxes) < 4*runLength && p.row+1 < end {
			continue
		}
		truth = truth[:0]
		for _, o := range objects {
			truth = append(truth, o.centre[0]-o.size[0]/2, o.centre[1]-o.size[1]/2, o.centre[0]+o.size[0]/2, o.centre[1]+o.size[1]/2)
		}
		n := len(boxes) / 4
		ious = slices.Grow(ious[:0], n*len(objects))[:n*len(objects)]
		if err := kernels.IoU(kernels.ViewOf(ious, n, len(objects)), boxes, truth, kernels.XYXY); err != nil {
			return err
		}
		for i := range n {
			most := nearObject
			for j, iou := range ious[i*len(objects):][:len(objects)] {
				if iou > most {
					t.near[[2]int{p.picture, p.row + 1 - n + i}], most = &objects[j], iou
				}
			}
		}
		boxes = boxes[:0]
	}
	return nil
}

// Objects are the true boxes (Batch, M, 4) and their classes (Batch, M).
type Objects[T kernels.Float] struct {
	Boxes   []T
	Classes []int
}

// Check refuses an unknown class, and a box that is not finite.
func (all Objects[T]) Check(l Layout) error { return all.each(l, func(int, object) {}) }

// assign gives each object its anchors.
func assign[T kernels.Float](l Layout, objects Objects[T]) *targets {
	t := &targets{l, make([][]object, l.Batch), map[[2]int]*object{}, map[[2]int]*object{}}
	_ = objects.each(l, t.add) // they have been checked
	return t
}

func (all Objects[T]) each(l Layout, visit func(picture int, o object)) error {
	boxes, classes := all.Boxes, all.Classes
	rows := len(classes) / l.Batch
	for i, class := range classes {
		if class == -1 {
			continue
		}
		o, box := object{class: class}, boxes[4*i:][:4]
		for axis := range 2 {
			a, b := float64(box[axis]), float64(box[axis+2])
			o.centre[axis], o.size[axis] = a/2+b/2, math.Abs(b-a)
		}
		switch area := o.size[0] * o.size[1]; {
		case class < 0 || class >= l.Classes:
			return fmt.Errorf("Loss: %w: classes[%d,%d] is %d, want -1 to %d", kernels.ErrOption, i/rows, i%rows, class, l.Classes-1)
		case math.IsNaN(area) || math.IsInf(area, 0):
			return fmt.Errorf("Loss: %w: boxes[%d,%d] is %v, want a finite box", kernels.ErrOption, i/rows, i%rows, box)
		case area > 0:
			visit(i/rows, o)
		}
	}
	return nil
}

func (t *targets) add(picture int, o object) {
	t.objects[picture] = append(t.objects[picture], o)
	least := math.Inf(1)
	for _, g := range t.Levels {
		for _, anchor := range g.Anchors {
			least = min(least, o.unlike(anchor))
		}
	}
	for _, g := range t.Levels {
		cell := func(axis, cells int) int { return int(min(max(o.centre[axis]/g.Stride, 0), float64(cells-1))) }
		for a, anchor := range g.Anchors {
			key := [2]int{picture, g.FirstRow + (a*g.Height+cell(1, g.Height))*g.Width + cell(0, g.Width)}
			rival, taken := t.assigned[key]
			if unlike := o.unlike(anchor); unlike <= max(least, likeAnchor) && (!taken || unlike < rival.unlike(anchor)) {
				t.assigned[key] = &o
			}
		}
	}
}
