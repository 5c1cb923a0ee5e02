package ref

import (
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A term is one bilinear sample, times a weight and a factor, in one element of a result. It is given by
// the offsets of its numbers. Both deformable ops are sums of such terms.
type term struct {
	result, weight, factor int    // the last two are -1 for a 1
	coordinate             [2]int // along x and y
	scale, shift           point  // from those to pixels
	size                   index
	pixel                  func(index) int
}

// The arrays that terms read.
const (
	ofSource = iota
	ofCoordinates
	ofWeights
	ofFactors
)

// dense returns a view's elements in row-major order, and none if it is absent.
func dense[T kernels.Float](v kernels.View[T]) []float64 {
	if !wanted(v) {
		return nil
	}
	values, a := newSum(v.Shape).data, open(v)
	for i := range values {
		values[i] = a.get(a.element(i, v.Shape))
	}
	return values
}

func orOne(values []float64, i int) float64 {
	if i < 0 {
		return 1
	}
	return values[i]
}

// sample returns a term's taps, its sample, and the slopes of that by its coordinates.
func (t term) sample(in [4][]float64) (taps []tap, value float64, slope point) {
	var position point
	for axis, i := range t.coordinate {
		position[axis] = in[ofCoordinates][i]*t.scale[axis] + t.shift[axis]
	}
	if taps = locate(position, 2, t.size, kernels.Sampling{}); len(taps) == 0 {
		return nil, math.NaN(), point{math.NaN(), math.NaN()}
	}
	taps = slices.DeleteFunc(taps, func(p tap) bool { return !p.inside })
	for _, p := range taps {
		v := in[ofSource][t.pixel(p.pixel)]
		value += times(p.weight, v)
		for axis := range t.coordinate {
			slope[axis] += times(p.slope[axis], v) * t.scale[axis]
		}
	}
	return taps, value, slope
}

func addTerms(sum []float64, in [4][]float64, terms func(yield func(term))) {
	terms(func(t term) {
		_, value, _ := t.sample(in)
		sum[t.result] += orOne(in[ofFactors], t.factor) * orOne(in[ofWeights], t.weight) * value
	})
}

func differentiateTerms[T kernels.Float](gradients [4]kernels.View[T], dResult []float64, in [4][]float64, terms func(yield func(term))) {
	var d [4][]float64
	for i := range d {
		d[i] = make([]float64, len(in[i]))
	}
	terms(func(t term) {
		taps, value, slope := t.sample(in)
		g, weight, factor := dResult[t.result], orOne(in[ofWeights], t.weight), orOne(in[ofFactors], t.factor)
		for _, p := range taps {
			d[ofSource][t.pixel(p.pixel)] += times(p.weight, g*factor*weight)
		}
		for axis, i := range t.coordinate {
			d[ofCoordinates][i] += g * factor * weight * slope[axis]
		}
		if t.weight >= 0 {
			d[ofWeights][t.weight] += g * factor * value
		}
		if t.factor >= 0 {
			d[ofFactors][t.factor] += g * weight * value
		}
	})
	for i, gradient := range gradients {
		if wanted(gradient) {
			store(gradient, &array[float64]{data: d[i]})
		}
	}
}

// DeformAttention is the reference for [kernels.DeformAttention].
func DeformAttention[T kernels.Float](dst, src, positions, weights kernels.View[T], a kernels.Attention) error {
	in := []check.Array{describe("src", src), describe("positions", positions), describe("weights", weights)}
	sizes, err := check.DeformAttention(in[0], in[1], in[2], a.Levels)
	if err := check.Named("DeformAttention", err, check.Threads(a.Threads), check.Result(describe("dst", dst), sizes.Shape(), in...)); err != nil {
		return err
	}
	sum := newSum(dst.Shape)
	addTerms(sum.data, [4][]float64{dense(src), dense(positions), dense(weights)}, attentionTerms(sizes))
	store(dst, sum)
	return nil
}

// DeformAttentionGrad is the reference for [kernels.DeformAttentionGrad].
func DeformAttentionGrad[T kernels.Float](dSrc, dPositions, dWeights, dDst, src, positions, weights kernels.View[T], a kernels.Attention) error {
	in := []check.Array{describe("src", src), describe("positions", positions), describe("weights", weights)}
	out := []check.Array{describe("dSrc", dSrc), describe("dPositions", dPositions), describe("dWeights", dWeights)}
	sizes, err := check.DeformAttention(in[0], in[1], in[2], a.Levels)
	if err := check.Named("DeformAttentionGrad", err, check.Threads(a.Threads), check.Gradients(out, describe("dDst", dDst), sizes.Shape(), in...)); err != nil {
		return err
	}
	differentiateTerms([4]kernels.View[T]{dSrc, dPositions, dWeights}, dense(dDst), [4][]float64{dense(src), dense(positions), dense(weights)}, attentionTerms(sizes))
	return nil
}

func attentionTerms(a check.Attention) func(yield func(term)) {
	return func(yield func(term)) {
		for result := range a.Items * a.Queries * a.Heads * a.Channels {
			row, first := a.Heads*a.Channels, 0
			for level, size := range a.Levels {
				for p := range a.Points {
					sample := (result/a.Channels*len(a.Levels)+level)*a.Points + p
					yield(term{
						result: result, weight: sample, factor: -1, coordinate: [2]int{2 * sample, 2*sample + 1},
						scale: point{float64(size[0]), float64(size[1])}, shift: point{-0.5, -0.5}, size: index{size[0], size[1], 1},
						pixel: func(at index) int { return (result/row/a.Queries*a.Pixels+first+at[1]*size[0]+at[0])*row + result%row },
					})
				}
				first += size[0] * size[1]
			}
		}
	}
}

// deformConv checks a convolution's inputs, and describes them.
func deformConv[T kernels.Float](in kernels.DeformInputs[T], c kernels.Convolution) (check.Deformation, []check.Array, error) {
	a := []check.Array{describe("Src", in.Src), describe("Offset", in.Offset), describe("Mask", in.Mask), describe("Weight", in.Weight), describe("Bias", in.Bias)}
	sizes, err := check.DeformConv(a[0], a[1], a[2], a[3], a[4], check.Window{Stride: c.Stride, Pad: c.Pad, PadEnd: c.PadEnd, Dilation: c.Dilation, Groups: c.Groups})
	return sizes, a, err
}

// DeformConv is the reference for [kernels.DeformConv].
func DeformConv[T kernels.Float](dst kernels.View[T], in kernels.DeformInputs[T], c kernels.Convolution) error {
	sizes, a, err := deformConv(in, c)
	if err := check.Named("DeformConv", err, check.Threads(c.Threads), check.Result(describe("dst", dst), sizes.Shape(), a...)); err != nil {
		return err
	}
	sum, bias := newSum(dst.Shape), dense(in.Bias)
	for i := 0; bias != nil && i < len(sum.data); i++ {
		sum.data[i] = bias[i/sizes.Pixels()%sizes.Outputs]
	}
	addTerms(sum.data, [4][]float64{dense(in.Src), dense(in.Offset), dense(in.Mask), dense(in.Weight)}, convTerms(sizes, wanted(in.Mask)))
	store(dst, sum)
	return nil
}

// DeformConvGrad is the reference for [kernels.DeformConvGrad].
func DeformConvGrad[T kernels.Float](d kernels.DeformInputs[T], dDst kernels.View[T], in kernels.DeformInputs[T], c kernels.Convolution) error {
	sizes, a, err := deformConv(in, c)
	out := []check.Array{describe("d.Src", d.Src), describe("d.Offset", d.Offset), describe("d.Mask", d.Mask), describe("d.Weight", d.Weight), describe("d.Bias", d.Bias)}
	if err := check.Named("DeformConvGrad", err, check.Threads(c.Threads), check.Gradients(out, describe("dDst", dDst), sizes.Shape(), a...)); err != nil {
		return err
	}
	incoming := dense(dDst)
	differentiateTerms([4]kernels.View[T]{d.Src, d.Offset, d.Mask, d.Weight}, incoming,
		[4][]float64{dense(in.Src), dense(in.Offset), dense(in.Mask), dense(in.Weight)}, convTerms(sizes, wanted(in.Mask)))
	if wanted(d.Bias) {
		sum := newSum(d.Bias.Shape)
		for i, g := range incoming {
			sum.data[i/sizes.Pixels()%sizes.Outputs] += g
		}
		store(d.Bias, sum)
	}
	return nil
}

func convTerms(d check.Deformation, masked bool) func(yield func(term)) {
	return func(yield func(term)) {
		inputs, plane := d.Inputs/d.Groups, d.Pixels()
		for result := range d.Items * d.Outputs * plane {
			n, o, pixel := result/plane/d.Outputs, result/plane%d.Outputs, result%plane
			for at := range pixels(index{d.Size[0], d.Size[1], inputs}) {
				c, k := o/(d.Outputs/d.Groups)*inputs+at[2], at[1]*d.Size[0]+at[0]
				field := (n*d.OffsetGroups+c/(d.Inputs/d.OffsetGroups))*d.Points() + k
				t := term{
					result: result, weight: -1, factor: (o*inputs+at[2])*d.Points() + k,
					coordinate: [2]int{(2*field+1)*plane + pixel, 2*field*plane + pixel}, scale: point{1, 1}, size: index{d.In[0], d.In[1], 1},
					pixel: func(p index) int { return ((n*d.Inputs+c)*d.In[1]+p[1])*d.In[0] + p[0] },
				}
				for axis, i := range [2]int{pixel % d.Out[0], pixel / d.Out[0]} {
					t.shift[axis] = float64(i*d.Stride[axis] - d.Pad[axis] + at[axis]*d.Dilation[axis])
				}
				if masked {
					t.weight = field*plane + pixel
				}
				yield(t)
			}
		}
	}
}
