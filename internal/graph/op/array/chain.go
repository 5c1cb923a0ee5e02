package array

import (
	"hash/fnv"

	cpu "github.com/gorgonia-spatial/spatial/internal/cpu/array"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A chain is the kernel of some functions that run in one pass. Its inputs are the operands' sources.
type chain struct {
	op.NoDerivative
	cpu.Chain
	names []function // of the steps
}

// chainOf returns the chain of one function alone.
func chainOf(f function, c op.Args) *chain {
	k := &chain{names: []function{f}}
	k.Steps = []cpu.Step{{Function: rows[f].function, To: cpu.MostOperands, B: len(c.In) - 1}}
	for i, in := range c.In {
		k.Operands = append(k.Operands, cpu.Operand{Source: i, Axes: along(c.Out[0].Size(), in.Size())})
	}
	return k
}

// along returns the axes of an operand that has n elements in order, or only one.
func along(n, size int) []device.Axis { return []device.Axis{{Length: n, Stride: min(1, size-1)}} }

func (k *chain) Run(c op.Args) error {
	op.ByType(c.Out[0], applyChain[float32], applyChain[float64])(k, c)
	return nil
}

func applyChain[T kernels.Float](k *chain, c op.Args) {
	cpu.Apply(&k.Chain, op.Flat[T](c.Out[0]), flats[T](c.In))
}

func flats[T kernels.Float](tensors []op.Tensor) [][]T {
	all := make([][]T, len(tensors), len(tensors)+1)
	for i, t := range tensors {
		all[i] = op.Flat[T](t)
	}
	return all
}

func (k *chain) Launch(c op.Args) error {
	var on device.Chain
	for _, o := range k.Operands {
		operand := device.ChainOperand{Number: o.Number, Axes: o.Axes}
		if o.Axes != nil {
			operand.Ptr = c.In[o.Source].Ptr + device.Ptr(o.Offset*c.Out[0].Elem().Size())
		}
		on.Operands = append(on.Operands, operand)
	}
	for i, s := range k.Steps {
		on.Steps = append(on.Steps, device.ChainStep{Formula: formulaOf(k.names[i]), To: s.To, A: s.A, B: s.B})
	}
	return c.Queue.Chain(c.Out[0].Elem(), c.Out[0].Ptr, c.Out[0].Size(), on)
}

// formulaOf returns the number by which formulas.cuh knows a name.
func formulaOf(name function) uint32 {
	h := fnv.New32a()
	_, _ = h.Write([]byte(name)) // a hash takes any write
	return h.Sum32() >> 1
}

// A Producer is a kernel that can have a chain applied to each part of its result while that is in the cache.
type Producer interface {
	op.Kernel

	// RunThen is Run, but calls finish once for each run of n elements of the result, as soon as that is complete.
	RunThen(c op.Args, finish func(at, n int)) error
}

// finished takes the producer's inputs, and then the chain's sources but for the last, which is the producer's result.
type finished struct {
	op.NoDerivative
	producer   Producer
	inputs     int
	chain      *chain
	activation device.Activation // in the chain, on a device
}

func (k finished) Run(c op.Args) error {
	return op.ByType(c.Out[0], finish[float32], finish[float64])(k, c)
}

func finish[T kernels.Float](k finished, c op.Args) error {
	y := op.Flat[T](c.Out[0])
	sources := append(flats[T](c.In[k.inputs:]), y)
	c.In = c.In[:k.inputs]
	return k.producer.RunThen(c, func(at, n int) { cpu.ApplyTo(&k.chain.Chain, y, sources, at, at+n) })
}

func (k finished) Needs(in []op.Form) (needs op.Needs) {
	if demander, ok := k.producer.(op.Demander); ok {
		needs = demander.Needs(in[:k.inputs])
	}
	if pack := needs.Pack; pack != nil {
		needs.Pack = func(weights op.Tensor) op.Kernel {
			packed := k
			packed.producer = pack(weights).(Producer)
			return packed
		}
	}
	return needs
}
