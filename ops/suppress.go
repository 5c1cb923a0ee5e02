package ops

import (
	"cmp"
	"errors"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// The outputs of a suppression. Each but the last is (B,K), padded with -1.
const (
	indicesOut = iota // the row of each box
	classesOut        // its class
	placesOut         // the place of its score among the image's scores
	countOut          // the number of boxes kept
)

// suppress is the kernel from boxes, scores and perhaps classes to those outputs.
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

func (suppress) ScratchBytes(in []op.Form) (int, error) {
	return device.NMSScratch(in[1].Elem(), in[1].Shape)
}

func (k suppress) LaunchAll(q device.Queue, out, in []op.Tensor) error {
	scratch := in[len(in)-1]
	c := device.Suppression{
		Boxes: in[0].Arg(), Scores: in[1].Arg(),
		Out: device.Detections{
			Indices: out[indicesOut].Arg(), Classes: out[classesOut].Arg(), Places: out[placesOut].Arg(), Count: out[countOut].Arg(),
		},
		Scratch: device.Span{Ptr: scratch.Ptr, Bytes: scratch.Size()}, IoU: k.IoU, Options: k.options(),
	}
	if len(in) == 4 {
		c.Classes = in[2].Arg()
	}
	return q.NMS(c)
}

func (k suppress) RunAll(out, in []op.Tensor) error {
	return op.ByType(in[0], suppressBatch[float32], suppressBatch[float64])(k, out, in)
}

func suppressBatch[T kernels.Float](k suppress, out, in []op.Tensor) error {
	batch, boxes, scores := in[0].Shape[0], op.Flat[T](in[0]), op.Flat[T](in[1])
	var classes []int
	if len(in) == 3 {
		classes = integers(in[2])
	}
	errs := make([]error, batch)
	parallel.Run(k.workers(len(scores)), batch, func(q *parallel.Queue) {
		for b := range q.Jobs {
			c := candidates[T]{boxes: item(boxes, b, batch), scores: item(scores, b, batch), classes: item(classes, b, batch)}
			row := func(output int) []int { return item(op.Flat[int](out[output]), b, batch) }
			row(countOut)[0], errs[b] = c.suppress(k, row(indicesOut), row(classesOut), row(placesOut))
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

// suppress fills an image's row of each output, and returns the number of boxes kept.
func (c candidates[T]) suppress(k suppress, indices, classes, places []int) (int, error) {
	perBox := len(c.scores) / (len(c.boxes) / 4)
	var origins []int
	if perBox > 1 {
		var giveBack func()
		c, origins, giveBack = c.oneClassEach(k, perBox)
		defer giveBack()
	}
	kept, err := kernels.AppendNMS(indices[:0], c.boxes, c.scores, c.classes, k.IoU, k.options())
	for at, i := range kept {
		place, class := i, 0
		if perBox > 1 {
			place = origins[i]
		}
		if c.classes != nil {
			class = c.classes[i]
		}
		indices[at], classes[at], places[at] = place/perBox, class, place
	}
	for at := len(kept); at < k.Rows; at++ {
		indices[at], classes[at], places[at] = -1, -1, -1
	}
	return len(kept), err
}

// oneClassEach repeats each box for each class in which it passes MinScore, and
// returns too where each score came from.
func (c candidates[T]) oneClassEach(k suppress, classes int) (each candidates[T], origins []int, giveBack func()) {
	origins, returnOrigins := op.Borrow[int](len(c.scores))
	n, limit := 0, T(k.MinScore)
	for place, score := range c.scores {
		if score > limit || !k.HasMinScore {
			origins[n] = place
			n++
		}
	}
	numbers, returnNumbers := op.Borrow[T](5 * n)
	labels, returnLabels := op.Borrow[int](n)
	each = candidates[T]{numbers[:4*n], numbers[4*n:], labels}
	for i, place := range origins[:n] {
		*(*[4]T)(each.boxes[4*i:]) = [4]T(c.boxes[4*(place/classes):])
		each.scores[i], each.classes[i] = c.scores[place], place%classes
	}
	return each, origins, func() { returnOrigins(); returnNumbers(); returnLabels() }
}
