package device

import (
	"cmp"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// RoIAlign runs the forward pass, in one launch. items is absent for boxes (N,K,·).
func (q Queue) RoIAlign(dst, src, boxes, items Arg, p kernels.Pooling) error {
	dst, src, boxes, items = dst.named("dst"), src.named("src"), boxes.named("boxes"), items.named("items")
	sizes, err := check.RoIAlign(check.BoxNumbers(p.Format), dst.Array, src.Array, boxes.Array, items.Array)
	if err = cmp.Or(p.Validate(), err, addressable(dst, src, boxes, items)); err == nil {
		r := regions{sizes, p, boxes, items}
		err = r.launch(q, "roi_align", r.blocksPerBox(), imageOf(dst).Array, imageOf(src).Array)
	}
	return check.Named("RoIAlign", err)
}

// RoIAlignGrad runs the backward pass, for the gradients that are not absent.
func (q Queue) RoIAlignGrad(dSrc, dBoxes, dDst, src, boxes, items Arg, p kernels.Pooling) error {
	dSrc, dBoxes, dDst = dSrc.named("dSrc"), dBoxes.named("dBoxes"), dDst.named("dDst")
	src, boxes, items = src.named("src"), boxes.named("boxes"), items.named("items")
	sizes, err := check.RoIAlignGrad(check.BoxNumbers(p.Format), dSrc.Array, dBoxes.Array, dDst.Array, src.Array, boxes.Array, items.Array)
	err = cmp.Or(p.Validate(), err, addressable(dSrc, dBoxes, dDst, src, boxes, items))
	r := regions{sizes, p, boxes, items}
	if err == nil && !dSrc.Absent() {
		err = q.sum(func(sum, _ layout) error {
			return r.launch(q, "roi_align_source_grad", r.blocksPerBox(), sum.Array, imageOf(dDst).Array)
		}, imageOf(dSrc), layout{})
	}
	switch {
	case err != nil || dBoxes.Absent():
	case r.blocksPerBox() == 0:
		err = q.clear(guideOf(dBoxes))
	default:
		err = r.launch(q, "roi_align_box_grad", 1, guideOf(dBoxes).Array, imageOf(dDst).Array, imageOf(src).Array)
	}
	return check.Named("RoIAlignGrad", err)
}

// regions are the boxes of a checked call.
type regions struct {
	check.RoISizes
	kernels.Pooling
	boxes, items Arg
}

// blocksPerBox is enough to fill a device, which holds few of these blocks. Beyond that a thread takes several bins, which
// share the cost of placing their box.
func (r regions) blocksPerBox() int {
	const threadChannels = 8
	return min(ints.CeilDiv(r.Out[0]*r.Out[1]*r.Out[2]*ints.CeilDiv(r.Channels, threadChannels), Threads), ints.CeilDiv(residentBlocks/2, max(r.Boxes, 1)))
}

// launch runs a kernel that takes the arrays, the boxes, the items and POOLING.
func (r regions) launch(q Queue, kernel string, blocksPerBox int, arrays ...any) error {
	const mostBoxes = 1 << 20 // beyond which the kernels loop
	if r.Boxes == 0 || blocksPerBox == 0 {
		return nil
	}
	kind := "_upright"
	if r.Rank == 3 {
		kind = "_volume"
	} else if r.Format == kernels.CXCYWHA {
		kind = "_rotated"
	}
	corners, centred := r.Format == kernels.XYXY || r.Format == kernels.XYZXYZ, r.Format == kernels.CXCYWH || r.Format == kernels.CXCYWHA
	return q.Run(r.boxes.Elem.Kernel(kernel+kind), min(r.Boxes, mostBoxes), blocksPerBox, arrays, guideOf(r.boxes).Array, rowsOf(r.items).Array,
		r.Boxes, r.PerItem, r.Batch, r.Channels, r.In, r.Out, corners, centred, r.Unaligned, cmp.Or(r.Scale, 1), r.Samples)
}
