package ops

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

type (
	// Suppression holds the options of [NMS]. See [kernels.Suppression].
	Suppression = kernels.Suppression
	// BoxFormat says what the numbers of a box mean.
	BoxFormat = kernels.BoxFormat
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
	// Boxes is (B,K,4), in the input's format, and Scores is (B,K). Their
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
// boxes is (B,N,4), float32 or float64. scores has the same type. It is (B,N),
// and then every class is 0; or (B,N,C), and then each box is a candidate in each
// class, and each class is suppressed by itself. Equal scores go by lower index,
// then lower class.
func NMS(boxes, scores *G.Node, iou float64, s Suppression) (Detections, error) {
	return detect("NMS", iou, s, boxes, scores)
}

// NMSWithClasses is [NMS] for boxes that have one class each, as in
// torchvision's batched_nms. scores is (B,N), and classes is (B,N) of tensor.Int
// or tensor.Int64, with any labels.
func NMSWithClasses(boxes, scores, classes *G.Node, iou float64, s Suppression) (Detections, error) {
	return detect("NMSWithClasses", iou, s, boxes, scores, classes)
}

// detect adds the suppression, and the nodes that gather what it keeps.
func detect(name string, iou float64, s Suppression, inputs ...*G.Node) (Detections, error) {
	k, err := newSuppress(iou, s, inputs)
	if err != nil {
		return Detections{}, fmt.Errorf("%s: %w", name, err)
	}
	boxes, scores := inputs[0], inputs[1]
	batch := boxes.Shape()[0]
	rows := op.Form{Dtype: tensor.Int, Shape: []int{batch, k.Rows}}
	out, err := op.ApplyAll(name, k, []op.Form{rows, rows, rows, {Dtype: tensor.Int, Shape: []int{batch}}}, inputs...)
	if err != nil {
		return Detections{}, err
	}
	d := Detections{Indices: out[indicesOut], Classes: out[classesOut], Count: out[countOut]}
	d.Boxes, err = op.Apply("Gather", gather{}, op.Form{Dtype: boxes.Dtype(), Shape: []int{batch, k.Rows, 4}}, boxes, d.Indices)
	if err == nil {
		d.Scores, err = op.Apply("Gather", gather{}, op.Form{Dtype: boxes.Dtype(), Shape: rows.Shape}, scores, out[placesOut])
	}
	if err == nil {
		err = d.markUsed()
	}
	if err != nil {
		return Detections{}, err
	}
	return d, nil
}

// newSuppress checks the options and the inputs: boxes, scores and perhaps classes.
func newSuppress(iou float64, s Suppression, inputs []*G.Node) (suppress, error) {
	boxes, errBoxes := op.FloatFormOf("boxes", inputs[0])
	scores, errScores := op.FormOf("scores", inputs[1])
	if err := errors.Join(errBoxes, errScores, check.IoU(iou), s.Validate()); err != nil {
		return suppress{}, err
	}
	switch rank := len(scores.Shape); {
	case len(boxes.Shape) != 3 || boxes.Shape[2] != 4:
		return suppress{}, fmt.Errorf("%w: boxes is %v, want (B,N,4)", ErrShape, boxes.Shape)
	case rank < 2 || rank > 3 || !slices.Equal(scores.Shape[:2], boxes.Shape[:2]):
		return suppress{}, fmt.Errorf("%w: scores is %v, want (B,N) or (B,N,C) for boxes %v",
			ErrShape, scores.Shape, boxes.Shape)
	case scores.Dtype != boxes.Dtype:
		return suppress{}, fmt.Errorf("%w: scores is %v, want %v as boxes is", ErrType, scores.Dtype, boxes.Dtype)
	}
	n := boxes.Shape[1]
	classes := scores.Size() / boxes.Shape[0] / n
	most := classes * min(n, cmp.Or(s.MaxPerClass, n))
	if len(inputs) == 3 {
		if err := checkClasses(inputs[2], scores); err != nil {
			return suppress{}, err
		}
		most = n
	}
	if s.MaxOutput > check.MaxCandidates {
		return suppress{}, fmt.Errorf("%w: MaxOutput is %d, want at most %d rows, or 0 for no limit",
			ErrSize, s.MaxOutput, check.MaxCandidates)
	}
	k := suppress{IoU: iou, Format: s.Format, Rows: cmp.Or(s.MaxOutput, most), MaxPerClass: s.MaxPerClass, Threads: s.Threads}
	if s.MinScore != nil {
		k.HasMinScore, k.MinScore = true, *s.MinScore
	}
	return k, check.Candidates(n, classes)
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
