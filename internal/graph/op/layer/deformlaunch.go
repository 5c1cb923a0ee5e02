package layer

import (
	"cmp"
	"iter"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// On a device, a deformable convolution writes the samples of a few items at a time to scratch memory,
// as the channels of a convolution of 1×1.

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
	return ints.RoundUp(k.columns(like).Bytes(), 256)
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
