package kernels

import (
	"cmp"
	"fmt"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/roi"
)

// Pooling holds the options of [RoIAlign]. The zero value is torchvision's roi_align
// with aligned=True. Fields may be added, so name them in literals.
type Pooling struct {
	// Format says what the numbers of a box mean. Volumes take XYZXYZ.
	Format BoxFormat
	// Scale takes the boxes' units to source pixels: 1.0/16 for boxes in a picture
	// and features at a stride of 16. It leaves angles alone. 0 means 1.
	Scale float64
	// Samples is the number of samples along each axis of a bin. 0 means the bin's
	// size in source pixels, rounded up. Any other count is below 2³¹-1.
	Samples int
	// Unaligned puts coordinate 0 at the centre of the first pixel instead of at its
	// edge, and lengthens a side to at least one pixel. It is torchvision's
	// aligned=False and ONNX's output_half_pixel.
	Unaligned bool
	// Threads is the most goroutines that a call on the CPU may use, and 0 means
	// GOMAXPROCS. It changes no bit of any result.
	Threads int
}

// Validate returns an error that wraps [ErrOption] if a field is out of range.
func (p Pooling) Validate() error {
	switch {
	case !(p.Scale >= 0) || math.IsInf(p.Scale, 0):
		return fmt.Errorf("%w: Scale is %v, want a finite number above 0, or 0 for 1", ErrOption, p.Scale)
	case p.Samples < 0:
		return fmt.Errorf("%w: Samples is %d, want a count, or 0 for the size of a bin", ErrOption, p.Samples)
	case p.Samples >= check.MaxAxis:
		return fmt.Errorf("%w: Samples is %d, want fewer than %d", ErrOption, p.Samples, check.MaxAxis)
	}
	return cmp.Or(check.BoxFormat(p.Format), check.Threads(p.Threads))
}

// RoIAlign divides each box into equal bins, and writes the mean of evenly spread
// bilinear samples of each bin. It equals torchvision's roi_align.
//
// src is (N,C,H,W) and dst is (K,C,H',W'), which sets the bins; for volumes they are
// (N,C,D,H,W) and (K,C,D',H',W'). boxes is (K,·) in p.Format. Box k lies in item
// items[k] of src, and an item of -1 gives zeros. Or boxes is (N,K,·), items is nil,
// and dst has N·K rows, item by item. A rotated box has its bins along its own sides.
//
// A sample within a pixel of the outer pixels' centres is clamped to them, and one beyond
// is 0 and costs nothing, so a huge box costs no more than the source. A side of negative
// length is read backwards, or has no samples if p.Samples is 0. A box with a NaN, or an
// infinite angle, gives NaN. One with any other infinite number gives zeros.
func RoIAlign[T Float](dst, src, boxes View[T], items []int, p Pooling) error {
	sizes, err := check.RoIAlign(check.BoxNumbers(p.Format), dst.array("dst"), src.array("src"), boxes.array("boxes"), check.Items(items))
	if err := check.Named("RoIAlign", p.Validate(), err, check.ItemsWithin(items, sizes.Batch)); err != nil {
		return err
	}
	roi.Forward(roi.View[T](dst), roi.View[T](src), roiCall(sizes, boxes, items, p))
	return nil
}

// RoIAlignGrad writes the gradients of [RoIAlign], given that of its result in dDst.
// dSrc and dBoxes have the shapes of src and boxes, or are zero Views.
//
// The boxes' gradient holds the number of samples fixed, and knows nothing of the jump
// where a sample leaves the source. An angle's is by the degree. A box that gives NaN
// has a gradient of NaN, and adds nothing to the source's.
func RoIAlignGrad[T Float](dSrc, dBoxes, dDst, src, boxes View[T], items []int, p Pooling) error {
	sizes, err := check.RoIAlignGrad(check.BoxNumbers(p.Format), dSrc.array("dSrc"), dBoxes.array("dBoxes"),
		dDst.array("dDst"), src.array("src"), boxes.array("boxes"), check.Items(items))
	if err := check.Named("RoIAlignGrad", p.Validate(), err, check.ItemsWithin(items, sizes.Batch)); err != nil {
		return err
	}
	call := roiCall(sizes, boxes, items, p)
	if !dSrc.array("").Absent() {
		roi.SourceGrad(roi.View[T](dSrc), roi.View[T](dDst), call)
	}
	if !dBoxes.array("").Absent() {
		roi.BoxGrad(roi.View[T](dBoxes), roi.View[T](dDst), roi.View[T](src), call)
	}
	return nil
}

func roiCall[T Float](sizes check.RoISizes, boxes View[T], items []int, p Pooling) roi.Call[T] {
	return roi.Call[T]{RoISizes: sizes, Numbers: roi.View[T](boxes), Items: items, Options: roi.Options{
		Corners: p.Format == XYXY || p.Format == XYZXYZ, Centred: p.Format == CXCYWH || p.Format == CXCYWHA, Rotated: p.Format == CXCYWHA,
		Scale: cmp.Or(p.Scale, 1), Samples: p.Samples, Unaligned: p.Unaligned, Threads: p.Threads,
	}}
}
