//go:build cuda

package cuda

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Candidates are the input of [NMS], for a batch of B images with N boxes each.
type Candidates[T kernels.Float] struct {
	// Boxes is (B,N,4).
	Boxes View[T]
	// Scores is (B,N), or (B,N,C) to make each box a candidate in each of C classes.
	Scores View[T]
	// Classes is zero, or (B,N) to give each box any one label. Scores is then (B,N).
	Classes View[int]
}

// Detections are where [NMS] puts K rows for each image, best first. The rows
// from Count on get -1 in the integers, and 0 in Boxes and Scores. Any field but
// Indices may be zero, to skip it.
type Detections[T kernels.Float] struct {
	// Boxes is (B,K,4), in the input's format, and Scores is (B,K).
	Boxes, Scores View[T]
	// Indices, the row of each box in the input, and Classes are (B,K).
	Indices, Classes View[int]
	// Places is (B,K): index*C + class, which is where in an image's flattened
	// scores the score came from, for [GatherGrad].
	Places View[int]
	// Count is (B).
	Count View[int]
}

// Scratch is device memory to work in. What it holds does not matter.
type Scratch struct {
	Ptr   cu.DevicePtr // a multiple of 32, as every allocation is
	Bytes int          // at least what [NMSScratch] says
}

// NMS is [kernels.NMS] on each image of a batch, and gives the same indices. It
// keeps at most the K boxes that out has rows for. Equal scores go by lower
// index, then lower class.
//
// Filtering, sorting, comparing and gathering all happen on the device, in a
// number of launches that depends only on the shapes. scratch is in use until
// the stream has done the work.
func NMS[T kernels.Float](q Queue, out Detections[T], scratch Scratch, in Candidates[T], iou float64, s kernels.Suppression) error {
	c := suppression{
		boxes: in.Boxes.describe("Boxes"), scores: in.Scores.describe("Scores"), classes: in.Classes.describe("Classes"),
		scratch: scratch,
		results: []check.Array{
			out.Boxes.describe("out.Boxes"), out.Scores.describe("out.Scores"), out.Indices.describe("out.Indices"),
			out.Classes.describe("out.Classes"), out.Places.describe("out.Places"), out.Count.describe("out.Count"),
		},
		iou: iou, options: s,
	}
	plan, err := c.plan()
	if err == nil && plan.batch > 0 {
		err = c.run(q, plan)
	}
	return check.Named("NMS", err)
}

// NMSScratch returns the bytes of scratch memory that [NMS] needs for scores of
// type T and of the shape (B,N) or (B,N,C). For each image that is about 48 a
// candidate in float32, or 80 in float64, and a mask of at most 2 MiB.
func NMSScratch[T kernels.Float](shape ...int) (int, error) {
	plan, err := planNMS(check.Array{Name: "Scores", Shape: shape}, sizeOf[T]())
	return plan.bytes, check.Named("NMSScratch", err)
}

// A suppression is the arguments of one call.
type suppression struct {
	boxes, scores, classes check.Array
	scratch                Scratch
	results                []check.Array // in the order of Detections, and of OUTPUT in nms.cu
	iou                    float64
	options                kernels.Suppression
}

func (c suppression) indices() check.Array { return c.results[2] }

// plan checks the arguments.
func (c suppression) plan() (nmsPlan, error) {
	p, err := planNMS(c.scores, c.scores.Size)
	if err := cmp.Or(err, check.IoU(c.iou), c.options.Validate()); err != nil {
		return p, err
	}
	switch {
	case !slices.Equal(c.boxes.Shape, []int{p.batch, p.boxes, 4}):
		return p, wrongShape(c.boxes, fmt.Sprintf("(%d,%d,4) for Scores %v", p.batch, p.boxes, c.scores.Shape))
	case !c.classes.Absent() && len(c.scores.Shape) != 2:
		return p, wrongShape(c.scores, "(B,N) when each box has one class")
	case !c.classes.Absent() && !slices.Equal(c.classes.Shape, c.scores.Shape):
		return p, wrongShape(c.classes, fmt.Sprintf("%v like Scores", c.scores.Shape))
	case c.scratch.Bytes < p.bytes:
		return p, fmt.Errorf("%w: scratch has %d bytes, want %d, as NMSScratch says", kernels.ErrShape, c.scratch.Bytes, p.bytes)
	case len(c.indices().Shape) != 2:
		return p, wrongShape(c.indices(), "(B,K)")
	}
	rows := []int{p.batch, c.indices().Shape[1]}
	for i, want := range [][]int{{rows[0], rows[1], 4}, rows, rows, rows, rows, rows[:1]} {
		if result := c.results[i]; !result.Absent() && !slices.Equal(result.Shape, want) {
			return p, wrongShape(result, want)
		}
	}
	// One axis could not count all the scratch memory.
	scratch := check.Array{Name: "scratch", Shape: []int{p.batch, p.bytes / max(p.batch, 1) / scratchUnit},
		Base: uintptr(c.scratch.Ptr), Len: p.bytes / scratchUnit, Size: scratchUnit}
	written, read := append(slices.Clone(c.results), scratch), []check.Array{c.boxes, c.scores}
	if !c.classes.Absent() {
		read = append(read, c.classes)
	}
	return p, cmp.Or(pointers(written...), pointers(read...), check.Memory(written, read...))
}

// minScore is NaN for no limit.
func (c suppression) minScore() float64 { return *cmp.Or(c.options.MinScore, new(math.NaN())) }
