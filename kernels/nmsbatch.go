package kernels

import (
	"cmp"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/nms"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// Candidates are a detector's output for B images of N boxes each. The views may have any
// strides, and are read where they lie. For one image all may lack the axis B.
type Candidates[T Float] struct {
	// Boxes is (B,N,4), or has 5 or 6 numbers a box if the format does.
	Boxes View[T]
	// Scores is (B,N), or (B,N,C) to make each box a candidate in each of C classes, or
	// with [Suppression.BestClass] in one of them.
	Scores View[T]
	// Classes is zero, or (B,N) to give each box any one label. Scores is then (B,N).
	Classes View[int]
}

// Packed returns the candidates in an output such as YOLOv8's, without copying them. That
// is (B,4+C,N): a row for each number of the format, then a row of scores for each class.
func Packed[T Float](output View[T], f BoxFormat) (Candidates[T], error) {
	a := output.array("output")
	if err := check.Named("Packed", check.Packed(a, f)); err != nil {
		return Candidates[T]{}, err
	}
	rows := func(first, n int) View[T] {
		part, offset := a.Transposed(first, n)
		return View[T]{output.Data[offset:], part.Shape, part.Strides}
	}
	numbers := check.BoxNumbers(f)
	return Candidates[T]{Boxes: rows(0, numbers), Scores: rows(numbers, a.Shape[1]-numbers)}, nil
}

// A Detection is a candidate that was kept.
type Detection[T Float] struct {
	Index int // of its box, from 0 to N-1
	Class int
	Score T
}

// BatchNMS is [NMS] on each image of a batch, in parallel. Each class is suppressed by
// itself, and equal scores go by lower index, then lower class.
//
// dst has a list for each image, which is replaced by what is kept, best first. The
// lists' memory is used again where it suffices, so they must not share any.
func BatchNMS[T Float](dst [][]Detection[T], in Candidates[T], iou float64, s Suppression) error {
	err := check.Named("BatchNMS", s.Validate(), check.IoU(iou), in.check(len(dst), s.Format))
	if err == nil {
		in.solve(dst, nms.Image[T]{}, iou, s)
	}
	return err
}

// BatchSoftNMS is to [SoftNMS] what [BatchNMS] is to NMS. The scores in dst are the decayed ones.
func BatchSoftNMS[T Float](dst [][]Detection[T], in Candidates[T], d Decay, s Suppression) error {
	err := check.Named("BatchSoftNMS", s.Validate(), check.Decay(d.Sigma, d.IoU), in.check(len(dst), s.Format))
	if err == nil {
		onlyBest := s.BestClass && len(in.Scores.Shape) == len(in.Boxes.Shape)
		err = check.Named("BatchSoftNMS", check.SoftScores(in.Scores.Data, in.Scores.array("Scores"), s.MinScore, onlyBest))
	}
	if err == nil {
		in.solve(dst, nms.Image[T]{Soft: true, Sigma: d.Sigma}, d.IoU, s)
	}
	return err
}

func (in Candidates[T]) check(images int, f BoxFormat) error {
	return check.Batch(images, in.Boxes.array("Boxes"), in.Scores.array("Scores"), in.Classes.array("Classes"), f)
}

func (in Candidates[T]) solve(dst [][]Detection[T], method nms.Image[T], iou float64, s Suppression) {
	const workPerScore = 16 // in the units of parallel.Workers
	work, boxAxis := float64(workPerScore), len(in.Boxes.Shape)-2
	for _, n := range in.Scores.Shape {
		work *= float64(n)
	}
	for b := range dst {
		dst[b] = dst[b][:0]
	}
	if work == 0 {
		return
	}
	parallel.Run(parallel.WorkersUpTo(s.Threads, work), len(dst), func(q *parallel.Queue) {
		for b := range q.Jobs {
			im, kept := method, dst[b]
			im.Boxes, im.Scores, im.Labels = in.Boxes.table(b, boxAxis), in.Scores.table(b, boxAxis), in.Classes.table(b, boxAxis)
			im.BestClass = s.BestClass
			nms.Solve(&im, problemOf[T](nil, nil, nil, iou, s), func(index, class int, score T) {
				kept = append(kept, Detection[T]{index, class, score})
			})
			dst[b] = kept
		}
	})
}

// table returns an image's part of a view, whose boxes lie along axis 1, or axis 0 if it is no batch.
func (v View[T]) table(image, axis int) nms.Table[T] {
	a := v.array("")
	if a.Absent() {
		return nms.Table[T]{}
	}
	t := nms.Table[T]{Data: v.Data[image*a.Stride(0):], Rows: v.Shape[axis], Down: a.Stride(axis)}
	if axis+1 < len(v.Shape) {
		t.Columns, t.Across = v.Shape[axis+1], a.Stride(axis+1)
	}
	t.Columns = cmp.Or(t.Columns, 1)
	return t
}
