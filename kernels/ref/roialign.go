package ref

import (
	"cmp"
	"iter"
	"math"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// RoIAlign is the definition of [kernels.RoIAlign]: it visits the samples one by one.
func RoIAlign[T kernels.Float](dst, src, boxes kernels.View[T], items []int, p kernels.Pooling) error {
	sizes, err := check.RoIAlign(check.BoxNumbers(p.Format), describe("dst", dst), describe("src", src), describe("boxes", boxes), check.Items(items))
	if err := check.Named("RoIAlign", p.Validate(), err, check.ItemsWithin(items, sizes.Batch)); err != nil {
		return err
	}
	in, out := open(src), open(dst)
	for k := range sizes.Boxes {
		r := regionOf(boxes, items, k, sizes, p)
		for bin := range pixels(sizes.Out) {
			means := make([]float64, sizes.Channels)
			for s := range r.samples(bin) {
				for tap := range r.taps(s.position) {
					for c := range means {
						if tap.weight != 0 {
							means[c] += tap.weight * in.get(in.pixel(r.item, c, tap.pixel))
						}
					}
				}
			}
			for c, mean := range means {
				if r.isNaN {
					mean = math.NaN()
				}
				out.set(out.pixel(k, c, bin), mean)
			}
		}
	}
	return nil
}

// RoIAlignGrad is the definition of [kernels.RoIAlignGrad].
func RoIAlignGrad[T kernels.Float](dSrc, dBoxes, dDst, src, boxes kernels.View[T], items []int, p kernels.Pooling) error {
	numbers := check.BoxNumbers(p.Format)
	sizes, err := check.RoIAlignGrad(numbers, describe("dSrc", dSrc), describe("dBoxes", dBoxes),
		describe("dDst", dDst), describe("src", src), describe("boxes", boxes), check.Items(items))
	if err := check.Named("RoIAlignGrad", p.Validate(), err, check.ItemsWithin(items, sizes.Batch)); err != nil {
		return err
	}
	in, incoming, srcSum, boxSum := open(src), open(dDst), newSum(src.Shape), newSum(boxes.Shape)
	for k := range sizes.Boxes {
		r, dBox := regionOf(boxes, items, k, sizes, p), boxSum.data[k*numbers:][:numbers]
		for bin := range pixels(sizes.Out) {
			for s := range r.samples(bin) {
				var dPosition point
				for tap := range r.taps(s.position) {
					for c := range sizes.Channels {
						g := incoming.get(incoming.pixel(k, c, bin))
						if tap.weight != 0 {
							srcSum.data[srcSum.pixel(r.item, c, tap.pixel)] += tap.weight * g
						}
						for axis, slope := range tap.slope {
							if slope != 0 {
								dPosition[axis] += slope * g * in.get(in.pixel(r.item, c, tap.pixel))
							}
						}
					}
				}
				r.backward(dBox, s, dPosition)
			}
		}
		for i := 0; i < numbers && r.isNaN; i++ {
			dBox[i] = math.NaN()
		}
	}
	if wanted(dSrc) {
		store(dSrc, srcSum)
	}
	if wanted(dBoxes) {
		store(dBoxes, boxSum)
	}
	return nil
}

// A region is a box in the source's pixels, whose first centre is 0. A rotated one
// has its start relative to its centre, along its own sides.
type region struct {
	check.RoISizes
	kernels.Pooling
	item             int
	isNaN            bool
	start, size      point
	count            point // of samples along each axis of a bin; 0 if the region reads nothing
	lengthened       [3]bool
	centre           point
	sin, cos         float64
	singleArithmetic bool
}

// round ends each step on the way to a sample's position. The result jumps where the number
// of samples changes and where a sample leaves the source, and integer boxes hit both
// exactly. So float32 boxes take torchvision's very steps, unless they are too large for it.
func (r *region) round(x float64) float64 {
	if r.singleArithmetic {
		return float64(float32(x))
	}
	return float64(x) // the conversion forbids a fused multiply-add
}

func regionOf[T kernels.Float](boxes kernels.View[T], items []int, k int, sizes check.RoISizes, p kernels.Pooling) *region {
	p.Scale = cmp.Or(p.Scale, 1)
	r, all := &region{RoISizes: sizes, Pooling: p, cos: 1}, open(boxes)
	box := make([]float64, check.BoxNumbers(p.Format))
	for i := range box {
		if sizes.PerItem > 0 {
			r.item, box[i] = k/sizes.PerItem, all.get(all.offset(k/sizes.PerItem, k%sizes.PerItem, i))
		} else {
			r.item, box[i] = items[k], all.get(all.offset(k, i))
		}
	}
	if r.item < 0 {
		return r
	}
	_, r.singleArithmetic = any(T(0)).(float32)
	for _, v := range box[:2*r.Rank] {
		r.isNaN = r.isNaN || math.IsNaN(v)
		r.singleArithmetic = r.singleArithmetic && math.Abs(v*p.Scale) <= check.SingleLength
	}
	if p.Format == kernels.CXCYWHA {
		sin, cos := math.Sincos(math.Mod(box[4], 360) * math.Pi / 180)
		if math.Mod(box[4], 90) == 0 {
			sin, cos = math.Round(sin), math.Round(cos)
		}
		r.sin, r.cos, r.isNaN = r.round(sin), r.round(cos), r.isNaN || math.IsNaN(sin)
	}
	count := point{1, 1, 1}
	for axis := range r.Rank {
		r.setSide(axis, box[axis], box[r.Rank+axis])
		count[axis] = cmp.Or(float64(p.Samples), math.Ceil(r.round(r.size[axis]/float64(r.Out[axis]))))
		reach := math.Abs(r.centre[axis]) + math.Abs(r.start[axis]) + math.Abs(r.size[axis])
		if r.isNaN || !(reach <= math.MaxFloat64) || count[axis] < 1 || count[axis]*float64(r.Out[axis]) > check.MaxSamples {
			return r
		}
	}
	r.count = count
	return r
}

// setSide takes the box's two numbers for an axis.
func (r *region) setSide(axis int, first, second float64) {
	shift := 0.5
	if r.Unaligned {
		shift = 0
	}
	start, size := r.round(r.round(first*r.round(r.Scale))-shift), r.round(second*r.round(r.Scale))
	switch r.Format {
	case kernels.XYXY, kernels.XYZXYZ:
		size = r.round(r.round(size-shift) - start)
	case kernels.XYWH:
	case kernels.CXCYWH:
		start = r.round(start - size/2)
	case kernels.CXCYWHA:
		r.centre[axis], start = start, -size/2
	}
	if r.Unaligned && size < 1 {
		size, r.lengthened[axis] = 1, true
	}
	r.start[axis], r.size[axis] = start, size
}

// A regionSample has its position in the source, and how far along each side it lies, from 0 to 1.
type regionSample struct{ position, fraction point }

// samples yields those of a bin that are not 0.
func (r *region) samples(bin index) iter.Seq[regionSample] {
	return func(yield func(regionSample) bool) {
		if r.count[0] == 0 {
			return
		}
		sides := [3][][2]float64{2: {{}}}
		for axis := range r.Rank {
			sides[axis] = r.along(axis, bin[axis])
		}
		for i := range pixels(index{len(sides[0]), len(sides[1]), len(sides[2])}) {
			var s regionSample
			for axis, side := range sides {
				s.position[axis], s.fraction[axis] = side[i[axis]][0], side[i[axis]][1]
			}
			if u, v := s.position[0], s.position[1]; r.Format == kernels.CXCYWHA {
				s.position[0] = r.round(r.round(r.round(u*r.cos)-r.round(v*r.sin)) + r.centre[0])
				s.position[1] = r.round(r.round(r.round(u*r.sin)+r.round(v*r.cos)) + r.centre[1])
			}
			inside := true
			for axis, x := range s.position {
				inside = inside && x >= -1 && x <= float64(r.In[axis])
			}
			if inside && !yield(s) {
				return
			}
		}
	}
}

// along returns the coordinate and the fraction of a bin's samples along one side, less
// those that are too far from the source to matter.
func (r *region) along(axis, bin int) (samples [][2]float64) {
	bins, count := float64(r.Out[axis]), r.count[axis]
	length, first, last := r.round(r.size[axis]/bins), 0.0, count-1
	from := r.round(r.start[axis] + r.round(float64(bin)*length))
	if step := length / count; count > 64 && step != 0 {
		origin := point{-r.centre[0]*r.cos - r.centre[1]*r.sin, r.centre[0]*r.sin - r.centre[1]*r.cos}[axis] // the source's
		reach := float64(r.In[0]) + float64(r.In[1]) + float64(r.In[2]) + 4
		a, b := (origin-reach-from)/step, (origin+reach-from)/step
		first, last = max(first, math.Floor(min(a, b))-1), min(last, max(a, b)+1)
	}
	for i := first; i <= last; i++ {
		x := r.round(from + r.round(r.round(r.round(i+0.5)*length)/r.round(count)))
		samples = append(samples, [2]float64{x, (float64(bin) + (i+0.5)/count) / bins})
	}
	return samples
}

// A regionTap is a pixel with its weight in the bin's mean, and that weight's slope along each axis.
type regionTap struct {
	pixel  index
	weight float64
	slope  point
}

func (r *region) taps(position point) iter.Seq[regionTap] {
	return func(yield func(regionTap) bool) {
		for corner := range pixels(index{2, 2, r.Rank - 1}) {
			share := 1 / (r.count[0] * r.count[1] * r.count[2])
			tap := regionTap{weight: share, slope: point{share, share, share}}
			for axis, x := range position {
				last := float64(r.In[axis] - 1)
				clamped := min(max(x, 0), last)
				low := math.Floor(clamped)
				weight, slope := 1-(clamped-low), -1.0
				if corner[axis] == 1 {
					weight, slope = clamped-low, 1
				}
				if x <= 0 || x >= last {
					slope = 0
				}
				tap.pixel[axis] = int(min(low+float64(corner[axis]), last))
				tap.weight *= weight
				for other := range tap.slope {
					if other == axis {
						tap.slope[other] *= slope
					} else {
						tap.slope[other] *= weight
					}
				}
			}
			if !yield(tap) {
				return
			}
		}
	}
}

// backward adds to the gradient of a box's numbers, given that of a sample's position.
func (r *region) backward(dBox []float64, s regionSample, d point) {
	dSide := point{d[0]*r.cos + d[1]*r.sin, d[1]*r.cos - d[0]*r.sin, d[2]}
	for axis := range r.Rank {
		first, second, t := &dBox[axis], &dBox[r.Rank+axis], s.fraction[axis]
		if r.lengthened[axis] {
			t = 0
		}
		*first += r.Scale * d[axis]
		*second += r.Scale * dSide[axis] * t
		switch r.Format {
		case kernels.XYXY, kernels.XYZXYZ:
			*first -= r.Scale * d[axis] * t
		case kernels.XYWH:
		case kernels.CXCYWH, kernels.CXCYWHA:
			*second -= r.Scale * dSide[axis] / 2
		}
	}
	if r.Format == kernels.CXCYWHA {
		dBox[4] += (d[1]*(s.position[0]-r.centre[0]) - d[0]*(s.position[1]-r.centre[1])) * math.Pi / 180
	}
}
