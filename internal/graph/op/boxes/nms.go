// Package boxes holds the kernels of NMS, IoU and RoIAlign.
package boxes

import (
	"gorgonia.org/tensor"

	"fmt"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// The outputs of NMS. Each but the count is (B,K), and the integers are padded with -1.
const (
	indicesOut = iota // the row of each box
	classesOut        // its class
	placesOut         // the place of its score in the image's part of the input
	countOut          // the number of boxes kept
	decayedOut        // its score, only if NMS is soft
)

// NMS takes boxes, scores and perhaps classes, or else one packed input, to those outputs.
type NMS struct {
	IoU          float64
	Soft, Packed bool
	Decay        kernels.Decay

	Format      kernels.BoxFormat
	HasMinScore bool
	MinScore    float64
	Rows        int // K
	MaxPerClass int
	Threads     int
	BestClass   bool
}

// Detections are the terms of ops.Detections.
type Detections struct{ Boxes, Scores, Indices, Classes, Count *op.Term }

// Of returns the suppression, with the boxes and the scores that it keeps.
func (k NMS) Of(name string, in []*op.Term) Detections {
	boxes, scores, batch := in[0], in[min(1, len(in)-1)], in[0].Shape[0]
	rows := op.Form{Dtype: tensor.Int, Shape: []int{batch, k.Rows}}
	keptScores := op.Form{Dtype: boxes.Dtype, Shape: rows.Shape}
	keptBoxes := op.Form{Dtype: boxes.Dtype, Shape: []int{batch, k.Rows, check.BoxNumbers(k.Format)}}
	forms := []op.Form{rows, rows, rows, {Dtype: tensor.Int, Shape: []int{batch}}}
	if k.Soft {
		forms = append(forms, keptScores)
	}
	out, byIndex := op.CallAll(name, k, forms, in...), array.Gather{Rows: boxes.Shape[1], Trusted: true}
	if k.Packed {
		byIndex.Rows, byIndex.Columns = boxes.Shape[2], true
	}
	d := Detections{Indices: out[indicesOut], Classes: out[classesOut], Count: out[countOut]}
	d.Boxes = op.Call("Gather", byIndex, keptBoxes, boxes, d.Indices)
	d.Scores = op.Call("Gather", array.Gather{Rows: scores.Size() / batch, Trusted: true}, keptScores, scores, out[placesOut])
	if k.Soft {
		d.Scores = op.Call("SoftNMSDecay", decay{rule: k.Decay, format: k.Format}, keptScores, out[decayedOut], d.Scores, d.Boxes, d.Classes)
	}
	return d
}

func (k NMS) options() kernels.Suppression {
	s := kernels.Suppression{Format: k.Format, MaxOutput: k.Rows, MaxPerClass: k.MaxPerClass, Threads: k.Threads, BestClass: k.BestClass}
	if k.HasMinScore {
		s.MinScore = &k.MinScore
	}
	return s
}

// Needs implements [op.Demander].
func (k NMS) Needs(in []op.Form) op.Needs {
	shape := in[min(1, len(in)-1)].Shape
	if k.Packed {
		shape = []int{shape[0], shape[2], shape[1] - check.BoxNumbers(k.Format)}
	}
	if k.BestClass {
		shape = shape[:2]
	}
	bytes, err := device.NMSScratch(in[0].Elem(), shape)
	needs := op.Needs{Reads: op.Skimmed, Scratch: bytes, Err: err}
	if k.Soft {
		needs.Check, needs.Checked, needs.AfterLaunch = checkCounts, []int{countOut}, true
	}
	return needs
}

func checkCounts(counts []op.Tensor) error {
	if image := slices.Index(op.Integers(counts[0]), -1); image >= 0 {
		return fmt.Errorf("SoftNMS: %w: image %d has a negative score, which decay would raise; want probabilities, or a MinScore that drops it", op.ErrOption, image)
	}
	return nil
}

// Launch implements [op.DeviceKernel].
func (k NMS) Launch(c op.Args) (err error) {
	out := c.Out
	call := device.NMSCall{
		Boxes: c.In[0].Arg(), Scores: c.Optional(1).Arg(), Classes: c.Optional(2).Arg(),
		Out:     device.Detections{Indices: out[indicesOut].Arg(), Classes: out[classesOut].Arg(), Places: out[placesOut].Arg(), Count: out[countOut].Arg()},
		Scratch: c.Scratch, IoU: k.IoU, Options: k.options(), Packed: k.Packed,
	}
	if k.Soft {
		call.Decay, call.Out.Scores = &k.Decay, out[decayedOut].Arg()
	}
	if k.Packed {
		if call.Boxes, call.Scores, err = device.Packed(c.In[0].Arg(), k.Format); err != nil {
			return err
		}
	}
	return c.Queue.NMS(call)
}

// Derive leaves the gradient of the decayed scores to decay. The choice of boxes is a constant.
func (NMS) Derive(*op.Term, int, *op.Term) *op.Term { return nil }

// Run implements [op.Kernel].
func (k NMS) Run(c op.Args) error {
	return op.ByType(c.In[0], runNMS[float32], runNMS[float64])(k, c.Out, c.In)
}

func runNMS[T kernels.Float](k NMS, out, in []op.Tensor) error {
	c, place, err := candidatesOf[T](k, in)
	if err != nil {
		return err
	}
	kept := make([][]kernels.Detection[T], in[0].Shape[0])
	memory, giveBack := scratch.Borrow[kernels.Detection[T]](len(kept) * k.Rows)
	defer giveBack()
	for b := range kept {
		kept[b] = item(memory, b, len(kept))
	}
	if k.Soft {
		err = kernels.BatchSoftNMS(kept, c, k.Decay, k.options())
	} else {
		err = kernels.BatchNMS(kept, c, k.IoU, k.options())
	}
	if err != nil {
		return err
	}
	indices, classes, places := op.Data[int](out[indicesOut]), op.Data[int](out[classesOut]), op.Data[int](out[placesOut])
	var decayed []T
	if k.Soft {
		decayed = op.Flat[T](out[decayedOut])
		clear(decayed)
	}
	for b, found := range kept {
		op.Data[int](out[countOut])[b] = len(found)
		at := b * k.Rows
		for _, d := range found {
			indices[at], classes[at], places[at] = d.Index, d.Class, place[0]+d.Index*place[1]+d.Class*place[2]
			if k.Soft {
				decayed[at] = d.Score
			}
			at++
		}
		for ; at < (b+1)*k.Rows; at++ {
			indices[at], classes[at], places[at] = -1, -1, -1
		}
	}
	return nil
}

// candidatesOf also returns the place of the first score, and its steps by box and by class.
func candidatesOf[T kernels.Float](k NMS, in []op.Tensor) (c kernels.Candidates[T], place [3]int, err error) {
	if k.Packed {
		n := in[0].Shape[2]
		c, err = kernels.Packed(op.View[T](in[0]), k.Format)
		return c, [3]int{check.BoxNumbers(k.Format) * n, 1, n}, err
	}
	c.Boxes, c.Scores = op.View[T](in[0]), op.View[T](in[1])
	if len(in) == 3 {
		c.Classes = kernels.ViewOf(op.Integers(in[2]), in[2].Shape...)
	}
	if len(c.Scores.Shape) == 3 {
		return c, [3]int{0, c.Scores.Shape[2], 1}, nil
	}
	return c, [3]int{0, 1, 0}, nil
}

// item returns part i of n equal parts.
func item[E any](all []E, i, n int) []E {
	size := len(all) / n
	return all[i*size : (i+1)*size]
}
