package layer

import (
	"cmp"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/weighted"
	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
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

// deformConv takes x, the offsets, perhaps a mask, the weight and perhaps a bias.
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

func (k deformConvGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return reverse.Second(t, i, d, k.of.composed)
}
