package array

import (
	"cmp"
	"fmt"
	"slices"

	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/array"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Gather takes x as (B, Rows, ·) and indices (B,K), and picks rows of each item. -1 gives zeros.
type Gather struct {
	Rows    int
	Columns bool // it picks the tops of the columns of a (B, ·, Rows) instead
	Least   int  // the least index that is allowed, 0 or -1
	Trusted bool // the indices need no check
	Sharers int  // if not 0, x has so many items, which share indices (1,K)
}

// Needs implements [op.Demander].
func (k Gather) Needs([]op.Form) op.Needs {
	if k.Trusted {
		return op.Needs{Reads: op.Skimmed}
	}
	return op.Needs{Reads: op.Skimmed, Checked: []int{1}, Check: func(in []op.Tensor) error {
		picks := in[0].Shape[1]
		for at, i := range op.Integers(in[0]) {
			if i < k.Least || i >= k.Rows {
				return fmt.Errorf("Gather: %w: indices[%d,%d] is %d, want %d to %d", op.ErrOption, at/picks, at%picks, i, k.Least, k.Rows-1)
			}
		}
		return nil
	}}
}

func (k Gather) picking(picked, x, indices op.Form) cpu.Picking {
	p := cpu.Picking{Items: cmp.Or(k.Sharers, indices.Shape[0]), Picks: indices.Shape[1], Step: 1}
	p.Length = picked.Size() / p.Items / p.Picks
	if p.ItemStep, p.RowStep = x.Size()/p.Items, p.Length; k.Columns {
		p.RowStep, p.Step = 1, k.Rows
	}
	return p
}

// onDevice returns picked as (B,K,L), x as (B,Rows,L) and the indices as (B,K).
func (k Gather) onDevice(picked, x, indices op.Tensor) (_, rows, picks device.Arg) {
	p := k.picking(picked.Form, x.Form, indices.Form)
	rows, picks = x.Arg().As(p.Items, k.Rows, p.Length), indices.Arg().As(p.Items, p.Picks)
	rows.Strides = []int{p.ItemStep, p.RowStep, p.Step}
	if k.Sharers > 0 {
		picks.Strides = []int{0, 1}
	}
	return picked.Arg().As(p.Items, p.Picks, p.Length), rows, picks
}

// pickers goes by the elements' size in bytes.
var pickers = map[uintptr]func(cpu.Picking, op.Args){1: pick[uint8], 2: pick[uint16], 4: pick[uint32], 8: pick[uint64]}

// Run implements [op.Kernel].
func (k Gather) Run(c op.Args) error {
	pickers[c.Out[0].Dtype.Size()](k.picking(c.Out[0].Form, c.In[0].Form, c.In[1].Form), c)
	return nil
}

func pick[E any](p cpu.Picking, c op.Args) {
	var axes []device.Axis
	for axis, n := range slices.Backward(c.In[0].Shape) {
		axes = extend(axes, n, c.In[0].Strides[axis])
	}
	cpu.Pick(p, op.Bits[E](c.Out[0]), op.Bits[E](c.In[0]), axes, op.Integers(c.In[1]))
}

// Launch implements [op.DeviceKernel].
func (k Gather) Launch(c op.Args) error {
	return c.Queue.Gather(k.onDevice(c.Out[0], c.In[0], c.In[1]))
}

// Derive implements [op.Kernel].
func (k Gather) Derive(t *op.Term, _ int, d *op.Term) *op.Term {
	return op.Call(t.Name+"Grad[0]", scatter(k), t.In[0].Form, d, t.In[1])
}

// scatter takes the gradient of the picked rows and the indices, and gives the gradient of x.
type scatter Gather

func (k scatter) Needs(in []op.Form) op.Needs {
	needs := Gather(k).Needs(in)
	needs.Reads = op.Packed
	return needs
}

func (k scatter) Run(c op.Args) error {
	op.ByType(c.Out[0], pickGrad[float32], pickGrad[float64])(Gather(k).picking(c.In[0].Form, c.Out[0].Form, c.In[1].Form), c)
	return nil
}

func pickGrad[T kernels.Float](p cpu.Picking, c op.Args) {
	cpu.PickGrad(p, op.Flat[T](c.Out[0]), op.Flat[T](c.In[0]), op.Integers(c.In[1]))
}

func (k scatter) Launch(c op.Args) error {
	dX := c.Out[0]
	if k.Columns { // which leave out the rest of x
		if err := c.Queue.Zero(dX.Elem(), dX.Ptr, dX.Size()); err != nil {
			return err
		}
	}
	picked, rows, picks := Gather(k).onDevice(c.In[0], dX, c.In[1])
	return c.Queue.GatherGrad(rows, picked, picks)
}

func (k scatter) Derive(t *op.Term, _ int, d *op.Term) *op.Term {
	return op.Call("Gather", Gather(k), t.In[0].Form, d, t.In[1])
}
