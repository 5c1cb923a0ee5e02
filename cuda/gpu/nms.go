package gpu

import (
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Candidates are the input of [NMS], for a batch of B images with N boxes each.
type Candidates[T kernels.Float] struct {
	// Boxes is (B,N,4), or has 5 or 6 numbers a box if the format does.
	Boxes View[T]
	// Scores is (B,N), or (B,N,C) to make each box a candidate in each of C classes, or
	// with [kernels.Suppression.BestClass] in one of them.
	Scores View[T]
	// Classes is zero, or (B,N) to give each box any one label. Scores is then (B,N).
	Classes View[int]
}

// Detections are where [NMS] puts K rows for each image, best first. The rows
// from Count on get -1 in the integers, and 0 in Boxes and Scores. Any field but
// Indices may be zero, to skip it.
type Detections[T kernels.Float] struct {
	// Boxes is (B,K,·), in the input's format, and Scores is (B,K).
	Boxes, Scores View[T]
	// Indices, the row of each box in the input, and Classes are (B,K).
	Indices, Classes View[int]
	// Places is (B,K): index*C + class, which is where in an image's flattened
	// scores the score came from, for [GatherGrad].
	Places View[int]
	// Count is (B).
	Count View[int]
}

// NMS is [kernels.NMS] on each image of a batch, and gives the same indices. It
// keeps at most the K boxes that out has rows for. Equal scores go by lower
// index, then lower class.
//
// Filtering, sorting, comparing and gathering all happen on the device, in a
// number of launches that does not depend on the data. scratch has at least the length
// that [NMSScratch] says, starts at a multiple of 32 as every allocation does, and is
// in use until the queue has done the work.
func NMS[T kernels.Float](q Queue, out Detections[T], scratch View[uint8], in Candidates[T], iou float64, s kernels.Suppression) error {
	c := nmsCall(out, scratch, in, s)
	c.IoU = iou
	return q.plans().NMS(c)
}

// SoftNMS is to [kernels.SoftNMS] what [NMS] is to kernels.NMS, and gives the same bits in
// out.Scores. One block of threads takes an image's boxes in turn, and passes over all
// candidates each time, so set MinScore and give out few rows.
//
// The call cannot see the scores. So an image that kernels.SoftNMS would refuse, for a negative
// one, keeps no box: its Count is -1, and its Scores are NaN.
func SoftNMS[T kernels.Float](q Queue, out Detections[T], scratch View[uint8], in Candidates[T], d kernels.Decay, s kernels.Suppression) error {
	c := nmsCall(out, scratch, in, s)
	c.Decay = &d
	return q.plans().NMS(c)
}

func nmsCall[T kernels.Float](out Detections[T], scratch View[uint8], in Candidates[T], s kernels.Suppression) device.NMSCall {
	return device.NMSCall{
		Boxes: in.Boxes.arg(), Scores: in.Scores.arg(), Classes: in.Classes.arg(),
		Out: device.Detections{
			Boxes: out.Boxes.arg(), Scores: out.Scores.arg(), Indices: out.Indices.arg(),
			Classes: out.Classes.arg(), Places: out.Places.arg(), Count: out.Count.arg(),
		},
		Scratch: device.Span{Ptr: device.Ptr(scratch.Ptr), Bytes: scratch.Len}, Options: s,
	}
}

// Packed is [kernels.Packed]: the candidates in an output (B,4+C,N) such as YOLOv8's, where they lie.
func Packed[T kernels.Float](output View[T], f kernels.BoxFormat) (Candidates[T], error) {
	boxes, scores, err := device.Packed(output.arg(), f)
	view := func(a device.Arg) View[T] {
		return View[T]{Ptr: a.Base, Len: a.Len, Shape: a.Shape, Strides: a.Strides}
	}
	return Candidates[T]{Boxes: view(boxes), Scores: view(scores)}, err
}

// NMSScratch returns the bytes of scratch memory that [NMS] and [SoftNMS] need for
// scores of type T and of the shape (B,N) or (B,N,C). With BestClass, that for (B,N) is
// enough. For each image it is about 48 a candidate in float32, or 80 in float64, and a
// mask of at most 2 MiB.
func NMSScratch[T kernels.Float](shape ...int) (int, error) {
	return device.NMSScratch(View[T]{}.arg().Elem, shape)
}
