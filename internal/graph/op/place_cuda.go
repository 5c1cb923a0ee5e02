//go:build cuda

package op

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels/ptx"
)

// Every machine loads these modules when it is made.
func init() {
	for _, m := range append(ptx.Elementwise(), ptx.Spatial()) {
		G.AddToStdLib(m.Name, m.Text, m.Kernels())
	}
}

// place chooses where an op runs.
func (o *operator) place(inputs []*G.Node) (*G.Node, error) {
	k, ok := o.kernel.(DeviceKernel)
	if _, checks := k.(InputChecker); !ok || checks {
		return o.add(o, inputs)
	}
	inputs = slices.Clone(inputs)
	for i, n := range inputs {
		how := pack{share: n.IsVar()}
		if k, ok := k.(IndexUser); ok && i == 1 {
			how.checker, how.forms = k, o.in
		}
		var err error
		if inputs[i], err = stage(n, o.in[i], how); err != nil {
			return nil, err
		}
	}
	placed := &deviceOp{operator: o, kernel: k, forms: o.in}
	var user any = k
	if b, ok := k.(Bundle); ok {
		user = b.Kernel
	}
	form, needed, err := ScratchForm(user, o.in)
	if err != nil {
		return nil, err
	}
	if needed {
		// The machine sizes its arena from the nodes, so scratch memory is a node.
		memory, err := (&operator{name: fmt.Sprintf("Scratch%#v", k), kernel: scratch{}, in: o.in[:1], out: form}).apply(inputs[:1])
		if err != nil {
			return nil, err
		}
		inputs, placed.forms = append(inputs, memory), append(slices.Clone(o.in), form)
	}
	return o.add(placed, inputs)
}

// scratch leaves its result as it is.
type scratch struct{}

func (scratch) Run(Tensor, []Tensor) error                  { return nil }
func (scratch) Launch(device.Queue, Tensor, []Tensor) error { return nil }

// FromHost prepares n for one of Gorgonia's own ops, as our ops prepare their inputs.
func FromHost(n *G.Node) (*G.Node, error) {
	form, err := FormOf("x", n)
	if err != nil {
		return nil, err
	}
	return stage(n, form, pack{})
}

// stage puts a copy, made on the host, between a host value and the device. That
// mends two faults of the machine. It uploads a tensor's bytes whatever its
// strides. And a gradient that is made on the device never reaches a solver, but
// the copy's gradient is made on the host.
func stage(n *G.Node, form Form, how pack) (*G.Node, error) {
	switch n.Op().(type) {
	case G.CUDADoer, stagingOp:
		return n, nil
	}
	if len(form.Shape) == 0 || n.Graph() == nil {
		return n, nil
	}
	o := &operator{name: "FromHost", kernel: how, in: []Form{form}, out: form}
	return o.add(stagingOp{o, how.share && how.checker == nil}, []*G.Node{n})
}

type stagingOp struct {
	*operator
	share bool
}

func (o stagingOp) Do(values ...G.Value) (G.Value, error) {
	if in, err := o.tensors(values); err == nil && o.share && in[0].isPacked() {
		return alias(in[0]), nil
	}
	return o.operator.Do(values...)
}

// Read is G.Read, which panics under this tag unless the graph has an op on the device.
func Read(n *G.Node, into *G.Value) error {
	n, err := Reshape(n, n.Shape()...)
	if err == nil {
		G.Read(n, into)
	}
	return err
}
