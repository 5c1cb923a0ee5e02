package ops

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	kernel "github.com/gorgonia-spatial/spatial/internal/graph/op/boxes"
	"github.com/gorgonia-spatial/spatial/kernels"
)

type (
	// Suppression holds the options of [NMS]. See [kernels.Suppression].
	Suppression = kernels.Suppression
	// BoxFormat says what the numbers of a box mean.
	BoxFormat = kernels.BoxFormat
	// Decay says how [SoftNMS] lowers scores. See [kernels.Decay].
	Decay = kernels.Decay
)

// The box formats.
const (
	XYXY    = kernels.XYXY    // two opposite corners
	XYWH    = kernels.XYWH    // a corner, then width and height
	CXCYWH  = kernels.CXCYWH  // the centre, then width and height
	CXCYWHA = kernels.CXCYWHA // the same, then degrees clockwise
	XYZXYZ  = kernels.XYZXYZ  // two opposite corners in a volume
)

// Detections are the boxes that a suppression keeps. A graph's shapes are
// static, so each of the B images gets K rows, best first. K is MaxOutput or,
// without that limit, as many as could be kept. The rows from Count on hold -1
// in Indices and Classes, and 0 in Boxes and Scores.
type Detections struct {
	// Boxes is (B,K,·), in the input's format, and Scores is (B,K). Their
	// gradients reach the boxes and scores that were kept.
	Boxes, Scores *G.Node
	// Indices, the row of each box in the input, and Classes are (B,K) of tensor.Int.
	Indices, Classes *G.Node
	// Count is (B) of tensor.Int.
	Count *G.Node
}

// NMS is non-maximum suppression of each image of a batch, by the rules of
// [kernels.NMS]. The images run in parallel, and the suppression runs once
// however many of the results are used.
//
// boxes is (B,N,4), or has 5 or 6 numbers a box if s.Format does. It is float32 or
// float64, and scores has the same type. That is (B,N), and then every class is 0; or
// (B,N,C), and then each box is a candidate in each class, or with s.BestClass in its
// best one. Each class is suppressed by itself. Equal scores go by lower index, then
// lower class.
func NMS(boxes, scores *G.Node, iou float64, s Suppression) (Detections, error) {
	return suppress(kernel.NMS{IoU: iou}, "NMS", s, boxes, scores)
}

// NMSWithClasses is [NMS] for boxes that have one class each, as in
// torchvision's batched_nms. scores is (B,N), and classes is (B,N) of tensor.Int
// or tensor.Int64, with any labels.
func NMSWithClasses(boxes, scores, classes *G.Node, iou float64, s Suppression) (Detections, error) {
	return suppress(kernel.NMS{IoU: iou}, "NMSWithClasses", s, boxes, scores, classes)
}

// NMSPacked is [NMS] on an output such as YOLOv8's, which it reads where it lies. That is
// (B,4+C,N): a row for each number of s.Format, then a row of scores for each class.
// YOLOv8's own program does what the format CXCYWH and BestClass do.
func NMSPacked(output *G.Node, iou float64, s Suppression) (Detections, error) {
	return suppress(kernel.NMS{IoU: iou, Packed: true}, "NMSPacked", s, output)
}

// SoftNMS is to [kernels.SoftNMS] what [NMS] is to kernels.NMS. classes is nil, or as in
// [NMSWithClasses]. The result's Scores are the decayed ones. Their gradient reaches the scores,
// unless they were 0, and upright boxes. That of the boxes takes memory for K×K pairs.
//
// A negative score that s.MinScore does not drop fails the run.
func SoftNMS(boxes, scores, classes *G.Node, d Decay, s Suppression) (Detections, error) {
	inputs := G.Nodes{boxes, scores}
	if classes != nil {
		inputs = append(inputs, classes)
	}
	return suppress(kernel.NMS{Soft: true, Decay: d}, "SoftNMS", s, inputs...)
}

// SoftNMSPacked is [SoftNMS] on the output that [NMSPacked] takes.
func SoftNMSPacked(output *G.Node, d Decay, s Suppression) (Detections, error) {
	return suppress(kernel.NMS{Soft: true, Decay: d, Packed: true}, "SoftNMSPacked", s, output)
}

// suppress adds the suppression, and the nodes that gather what it keeps.
func suppress(k kernel.NMS, name string, s Suppression, inputs ...*G.Node) (Detections, error) {
	if err := configure(&k, s, inputs); err != nil {
		return Detections{}, fmt.Errorf("%s: %w", name, err)
	}
	out, err := gorgonia.Add(name, inputs, func(in []*op.Term) []*op.Term {
		d := k.Of(name, in)
		all := []*op.Term{d.Boxes, d.Scores, d.Indices, d.Classes, d.Count}
		// A LispMachine takes every unused node for a cost, and fails on one that is a tensor or an integer.
		return append(all, op.Call("Detections", gorgonia.Sink{}, op.Form{Dtype: d.Boxes.Dtype}, all...))
	})
	if err != nil {
		return Detections{}, err
	}
	return Detections{Boxes: out[0], Scores: out[1], Indices: out[2], Classes: out[3], Count: out[4]}, nil
}

// configure checks the options and the inputs, and completes k.
func configure(k *kernel.NMS, s Suppression, inputs G.Nodes) error {
	if err := errors.Join(check.IoU(k.IoU), check.Decay(k.Decay.Sigma, k.Decay.IoU), s.Validate()); err != nil {
		return err
	}
	n, classes, err := countCandidates(s.Format, inputs)
	if err != nil {
		return err
	}
	if err := check.Candidates(n, classes); err != nil {
		return err
	}
	most := classes * min(n, cmp.Or(s.MaxPerClass, n))
	switch {
	case s.MaxOutput > check.MaxCandidates:
		return fmt.Errorf("%w: MaxOutput is %d, want at most %d rows, or 0 for no limit", ErrSize, s.MaxOutput, check.MaxCandidates)
	case len(inputs) == 3:
		most = n
	case s.BestClass:
		most = min(most, n)
	}
	k.Format, k.Rows, k.MaxPerClass, k.Threads, k.BestClass = s.Format, cmp.Or(s.MaxOutput, most), s.MaxPerClass, s.Threads, s.BestClass
	if s.MinScore != nil {
		k.HasMinScore, k.MinScore = true, *s.MinScore
	}
	return nil
}

// countCandidates checks the inputs: a packed output; or boxes, scores and perhaps classes.
// It returns the boxes of an image, and the scores of a box.
func countCandidates(f BoxFormat, inputs G.Nodes) (n, classes int, err error) {
	numbers := check.BoxNumbers(f)
	if len(inputs) == 1 {
		output, err := op.FloatFormOf("output", inputs[0])
		if err = cmp.Or(err, check.Packed(check.Shape("output", output.Shape...), f)); err != nil {
			return 0, 0, err
		}
		return output.Shape[2], output.Shape[1] - numbers, nil
	}
	boxes, errBoxes := op.FloatFormOf("boxes", inputs[0])
	scores, errScores := op.FormOf("scores", inputs[1])
	err = errors.Join(errBoxes, errScores)
	switch rank := len(scores.Shape); {
	case err != nil:
	case len(boxes.Shape) != 3 || boxes.Shape[2] != numbers:
		err = fmt.Errorf("%w: boxes is %v, want (B,N,%d)", ErrShape, boxes.Shape, numbers)
	case rank < 2 || rank > 3 || !slices.Equal(scores.Shape[:2], boxes.Shape[:2]):
		err = fmt.Errorf("%w: scores is %v, want (B,N) or (B,N,C) for boxes %v", ErrShape, scores.Shape, boxes.Shape)
	case scores.Dtype != boxes.Dtype:
		err = fmt.Errorf("%w: scores is %v, want %v as boxes is", ErrType, scores.Dtype, boxes.Dtype)
	case len(inputs) == 3:
		err = checkClasses(inputs[2], scores)
	}
	if err != nil {
		return 0, 0, err
	}
	return boxes.Shape[1], scores.Size() / boxes.Shape[0] / boxes.Shape[1], nil
}

func checkClasses(node *G.Node, scores op.Form) error {
	classes, err := integerForm("classes", node)
	switch {
	case err != nil:
		return err
	case len(scores.Shape) != 2:
		return fmt.Errorf("%w: scores is %v, want (B,N) when each box has one class", ErrShape, scores.Shape)
	case !slices.Equal(classes.Shape, scores.Shape):
		return fmt.Errorf("%w: classes is %v, want %v as scores is", ErrShape, classes.Shape, scores.Shape)
	}
	return nil
}
