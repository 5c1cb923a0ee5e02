package layer

import (
	"cmp"
	"iter"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/weighted"
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/sampling"
	"github.com/gorgonia-spatial/spatial/internal/graph/reverse"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// DeformConvOf returns a deformable convolution. mask and bias may be nil.
func DeformConvOf(x, offset, mask, w, bias *op.Term, win Window) (*op.Term, error) {
	var in []*op.Term
	err := cmp.Or(checkPlanes(x.Form), win.takesOnly("Groups"))
	take := func(name string, t *op.Term) check.Array {
		if t == nil {
			return check.Array{}
		}
		in, err = append(in, t), cmp.Or(err, checkType(x, name, t))
		return check.Array{Name: name, Shape: t.Shape, Len: 1} // so that a scalar is not absent
	}
	sizes, misfit := check.DeformConv(take("x", x), take("offset", offset), take("mask", mask), take("w", w), take("bias", bias),
		check.Window{Stride: win.Stride, Pad: win.Pad, PadEnd: win.PadEnd, Dilation: win.Dilation, Groups: win.Groups})
	out := op.Form{Dtype: x.Dtype, Shape: sizes.Shape()}
	if err := cmp.Or(err, misfit, out.Check("the result")); err != nil {
		return nil, err
	}
	k := deformConv{sizes, 2}
	if mask != nil {
		k.weight++
	}
	return op.Call("DeformConv", k, out, in...), nil
}

// deformConv takes x, the offsets, perhaps a mask, the weight and perhaps a bias. On a device it writes
// the samples of a few items at a time to scratch memory, as the channels of a convolution of 1×1.
type deformConv struct {
	check.Deformation
	weight int // the number of that input
}

// sort puts the inputs, or their gradients, in five places, of which some stay absent.
func (k deformConv) sort(list []op.Tensor) (x, offset, mask, w, bias op.Tensor) {
	if k.weight > 2 {
		mask = list[2]
	}
	return list[0], list[1], mask, list[k.weight], op.Args{In: list}.Optional(k.weight + 1)
}

func convArrays[T kernels.Float](x, offset, mask, w, bias op.Tensor) weighted.ConvArrays[T] {
	flat := op.FlatOrNil[T]
	return weighted.ConvArrays[T]{Source: flat(x), Offset: flat(offset), Mask: flat(mask), Weight: flat(w), Bias: flat(bias)}
}

func (k deformConv) Run(c op.Args) error {
	op.ByType(c.Out[0], deform[float32], deform[float64])(k, c)
	return nil
}

func deform[T kernels.Float](k deformConv, c op.Args) {
	conv := weighted.Conv[T]{Deformation: k.Deformation, ConvArrays: convArrays[T](k.sort(c.In))}
	conv.Forward(op.Flat[T](c.Out[0]))
}

func (k deformConv) pointwise() window.Geometry {
	g := window.Pointwise(k.Items, k.Inputs*k.Points(), k.Outputs)
	g.Groups, g.In[2], g.Out[2] = k.Groups, k.Pixels(), k.Pixels()
	return g
}

func (k deformConv) columns(like op.Form) op.Form {
	return op.Form{Dtype: like.Dtype, Shape: []int{k.Items, k.Inputs * k.Points(), k.Pixels()}}
}

// MostColumnBytes bounds the samples that a device holds, unless one item has more. Tests lower it.
var MostColumnBytes = 32 << 20

// parts yields the first item of each part of the batch, and the convolution of that part.
func (k deformConv) parts(like op.Form) iter.Seq2[int, deformConv] {
	return func(yield func(int, deformConv) bool) {
		part := k
		part.Items = 1
		most := max(1, MostColumnBytes/part.columns(like).Bytes())
		for first := 0; first < k.Items; first += most {
			if part.Items = min(most, k.Items-first); !yield(first, part) {
				return
			}
		}
	}
}

// itemsOf returns a part's items, from first on, of a batch on a device.
func (k deformConv) itemsOf(t op.Tensor, first int) op.Tensor {
	if t.Absent() {
		return t
	}
	part := op.Form{Dtype: t.Dtype, Shape: slices.Concat([]int{k.Items}, t.Shape[1:])}
	return part.At(t.Ptr + device.Ptr(t.Bytes()/t.Shape[0]*first))
}

// columnBytes keeps what follows the columns aligned.
func (k deformConv) columnBytes(like op.Form) int {
	return device.Blocks(k.columns(like).Bytes(), 256) * 256
}

// takeColumns takes them off the scratch memory.
func (k deformConv) takeColumns(c op.Args) (columns op.Tensor, rest op.Args) {
	columns, bytes := k.columns(c.In[0].Form).At(c.Scratch.Ptr), k.columnBytes(c.In[0].Form)
	c.Scratch.Ptr, c.Scratch.Bytes = c.Scratch.Ptr+device.Ptr(bytes), c.Scratch.Bytes-bytes
	return columns, c
}

// needs are those of the columns, and of some products on them.
func (k deformConv) needs(in []op.Form, products func(window.Geometry) []op.Demander) (needs op.Needs) {
	for _, part := range k.parts(in[0]) {
		for _, p := range products(part.pointwise()) {
			own := p.Needs(in)
			needs.Scratch, needs.Err = max(needs.Scratch, part.columnBytes(in[0])+own.Scratch), cmp.Or(needs.Err, own.Err)
		}
	}
	return needs
}

func (k deformConv) Needs(in []op.Form) op.Needs {
	return k.needs(in, func(g window.Geometry) []op.Demander { return []op.Demander{Conv{Geometry: g}} })
}

// samplesOf returns a part's items of the inputs, or of their gradients.
func (k deformConv) samplesOf(list []op.Tensor, first int) device.Samples {
	x, offset, mask, _, _ := k.sort(list)
	return device.Samples{Source: k.itemsOf(x, first).Arg(), Positions: k.itemsOf(offset, first).Arg(), Weights: k.itemsOf(mask, first).Arg()}
}

func (k deformConv) Launch(c op.Args) error {
	for first, part := range k.parts(c.In[0].Form) {
		columns, c := part.takeColumns(c)
		if err := c.Queue.Weigh(device.Columns(part.Deformation), columns.Arg(), part.samplesOf(c.In, first)); err != nil {
			return err
		}
		c = c.With(part.itemsOf(c.Out[0], first), append([]op.Tensor{columns}, c.In[k.weight:]...)...)
		if err := (Conv{Geometry: part.pointwise(), Slope: Identity}).Launch(c); err != nil {
			return err
		}
	}
	return nil
}

func (k deformConv) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	if i > k.weight {
		return op.Call(t.Name+"Grad[bias]", biasGrad{}, t.In[i].Form, d)
	}
	return op.Call(t.Name, k, t.Form, t.In[:k.weight+1]...).JointBackward(i, deformConvGrad{k}, d)
}

// composed is the same function, without a bias, in plainer terms.
func (k deformConv) composed(in []*op.Term) *op.Term {
	batch, offset := k.Items*k.OffsetGroups, in[1]
	coordinate := func(axis int) *op.Term {
		var origins []float64
		for point := range k.Points() {
			for pixel := range k.Pixels() {
				tap, at := [2]int{point % k.Size[0], point / k.Size[0]}, [2]int{pixel % k.Out[0], pixel / k.Out[0]}
				origins = append(origins, float64(at[axis]*k.Stride[axis]-k.Pad[axis]+tap[axis]*k.Dilation[axis]))
			}
		}
		moves := array.Slice(offset.Shaped(batch, k.Points(), 2, k.Pixels()), 2, 1-axis, 2-axis).Shaped(batch, k.Points(), k.Pixels(), 1)
		return array.Add.Of(moves, array.Spread(op.Numbers(origins, offset).Shaped(1, k.Points(), k.Pixels(), 1), moves.Shape))
	}
	x := in[0].Shaped(batch, k.Inputs/k.OffsetGroups, k.In[1], k.In[0])
	samples := sampling.AtGrid(x, array.Concat(3, coordinate(0), coordinate(1)), kernels.Sampling{Pixels: true})
	if k.weight > 2 {
		samples = array.Mul.Of(samples, array.Spread(in[2].Shaped(batch, 1, k.Points(), k.Pixels()), samples.Shape))
	}
	out := op.Form{Dtype: x.Dtype, Shape: []int{k.Items, k.Outputs, k.Pixels()}}
	w := in[k.weight].Shaped(k.Outputs, k.Inputs/k.Groups*k.Points(), 1)
	return op.Call("Conv", Conv{Geometry: k.pointwise(), Slope: Identity}, out, samples.As(k.columns(out)), w)
}

// deformConvGrad takes the inputs but the bias, and the result's gradient. It gives theirs, of which any may be absent.
type deformConvGrad struct{ of deformConv }

func (k deformConvGrad) Run(c op.Args) error {
	op.ByType(c.Last(), deformBackward[float32], deformBackward[float64])(k.of, c)
	return nil
}

func deformBackward[T kernels.Float](k deformConv, c op.Args) {
	conv := weighted.Conv[T]{Deformation: k.Deformation, ConvArrays: convArrays[T](k.sort(c.In[:k.weight+1]))}
	conv.Backward(convArrays[T](k.sort(c.Out)), op.Flat[T](c.Last()))
}

func (k deformConvGrad) Needs(in []op.Form) op.Needs {
	return k.of.needs(in, func(g window.Geometry) []op.Demander {
		return []op.Demander{Transposed{Geometry: g}, convWeightGrad{g}}
	})
}

func (k deformConvGrad) Launch(c op.Args) error {
	for first, part := range k.of.parts(c.In[0].Form) {
		if err := part.launchBackward(c, first); err != nil {
			return err
		}
	}
	return nil
}

// launchBackward writes the gradients of a part's items, and its share of the weight's.
func (k deformConv) launchBackward(c op.Args, first int) error {
	columns, c := k.takeColumns(c)
	samples, in, d, dY := device.Columns(k.Deformation), k.samplesOf(c.In, first), k.samplesOf(c.Out, first), k.itemsOf(c.Last(), first)
	if !d.Source.Absent() || !d.Positions.Absent() || !d.Weights.Absent() {
		if err := (Transposed{Geometry: k.pointwise(), Slope: Identity}).Launch(c.With(columns, dY, c.In[k.weight])); err != nil {
			return err
		}
		if err := c.Queue.WeighGrad(samples, d, columns.Arg(), in); err != nil {
			return err
		}
	}
	dW := c.Out[k.weight]
	if dW.Absent() {
		return nil
	}
	if err := c.Queue.Weigh(samples, columns.Arg(), in); err != nil {
		return err
	}
	p := weightGradProduct(dW.Elem(), k.pointwise(), dW.Ptr, columns.Ptr, dY.Ptr)
	if first > 0 {
		p.Addend = dW.Ptr
	}
	return c.Queue.Multiply(p, c.Scratch.Ptr)
}

func (k deformConvGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return reverse.Second(t, i, d, k.of.composed)
}
