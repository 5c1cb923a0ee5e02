package ops

import (
	"cmp"
	"errors"

	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Gorgonia op has one result, so a suppression packs these fields into one row
// of integers for each image. Each but the last has K columns, padded with -1.
const (
	indexField     = iota // the row of the box
	classField            // its class
	candidateField        // the place of its score among the image's scores
	countField            // the number of boxes kept
)

// suppress is the kernel from boxes, scores and perhaps classes to the packed fields.
type suppress struct {
	IoU         float64
	Format      BoxFormat
	HasMinScore bool
	MinScore    float64
	Rows        int // K
	MaxPerClass int
	Threads     int
}

func (k suppress) options() Suppression {
	s := Suppression{Format: k.Format, MaxOutput: k.Rows, MaxPerClass: k.MaxPerClass}
	if k.HasMinScore {
		s.MinScore = &k.MinScore
	}
	return s
}

func (k suppress) Run(out op.Tensor, in []op.Tensor) error {
	return op.ByType(in[0], suppressBatch[float32], suppressBatch[float64])(k, out, in)
}

func suppressBatch[T kernels.Float](k suppress, out op.Tensor, in []op.Tensor) error {
	batch := out.Shape[0]
	packed, boxes, scores := op.Flat[int](out), op.Flat[T](in[0]), op.Flat[T](in[1])
	var classes []int
	if len(in) == 3 {
		classes = integers(in[2])
	}
	errs := make([]error, batch)
	parallel.Run(k.workers(len(scores)), batch, func(q *parallel.Queue) {
		for b := range q.Jobs {
			c := candidates[T]{boxes: item(boxes, b, batch), scores: item(scores, b, batch), classes: item(classes, b, batch)}
			errs[b] = c.suppress(k, item(packed, b, batch))
		}
	})
	return errors.Join(errs...)
}

// workers returns how many goroutines may share a batch with that many scores.
func (k suppress) workers(scores int) int {
	const workPerScore = 16 // in the units of parallel.Workers
	workers := parallel.Workers(workPerScore * float64(scores))
	return min(workers, cmp.Or(k.Threads, workers))
}

// item returns part i of n equal parts. Every part of nil is nil.
func item[E any](all []E, i, n int) []E {
	size := len(all) / n
	return all[i*size : (i+1)*size]
}

// candidates are the inputs of one image.
type candidates[T kernels.Float] struct {
	boxes, scores []T
	classes       []int
}

// suppress fills an image's row of packed fields.
func (c candidates[T]) suppress(k suppress, row []int) error {
	perBox := len(c.scores) / (len(c.boxes) / 4)
	var places []int
	if perBox > 1 {
		c, places = c.oneClassEach(k, perBox)
	}
	kept, err := kernels.NMS(c.boxes, c.scores, c.classes, k.IoU, k.options())
	if err != nil {
		return err
	}
	for i := range row {
		row[i] = -1
	}
	for at, i := range kept {
		place, class := i, 0
		if places != nil {
			place = places[i]
		}
		if c.classes != nil {
			class = c.classes[i]
		}
		row[indexField*k.Rows+at] = place / perBox
		row[classField*k.Rows+at] = class
		row[candidateField*k.Rows+at] = place
	}
	row[countField*k.Rows] = len(kept)
	return nil
}

// oneClassEach repeats each box for each class in which it passes MinScore, and
// returns too where each score came from.
func (c candidates[T]) oneClassEach(k suppress, classes int) (candidates[T], []int) {
	var places []int
	if !k.HasMinScore {
		places = make([]int, 0, len(c.scores))
	}
	limit := T(k.MinScore)
	for place, score := range c.scores {
		if score > limit || !k.HasMinScore {
			places = append(places, place)
		}
	}
	n := len(places)
	each := candidates[T]{make([]T, 4*n), make([]T, n), make([]int, n)}
	for i, place := range places {
		*(*[4]T)(each.boxes[4*i:]) = [4]T(c.boxes[4*(place/classes):])
		each.scores[i], each.classes[i] = c.scores[place], place%classes
	}
	return each, places
}

// columns is the kernel that copies, from each row of a matrix of integers, as
// many columns as its result has room for.
type columns struct{ First int }

func (k columns) Run(out op.Tensor, in []op.Tensor) error {
	to, from, batch := op.Flat[int](out), op.Flat[int](in[0]), out.Shape[0]
	for b := range batch {
		copy(item(to, b, batch), item(from, b, batch)[k.First:])
	}
	return nil
}
