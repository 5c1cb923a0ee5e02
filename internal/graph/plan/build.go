package plan

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A builder makes the values of nodes, each once.
type builder struct {
	*program
	values  map[*G.Node]value
	bundles map[*G.Node]*step
	masks   map[*G.Node]value // of dropouts
	steps   []*step
}

// build returns the steps that the goal needs, in an order in which they can run.
func (p *program) build(goal Goal) ([]*step, error) {
	b := &builder{program: p, values: map[*G.Node]value{}, bundles: map[*G.Node]*step{}, masks: map[*G.Node]value{}}
	var err error
	if p.results, err = b.valuesOf(goal.Results); err != nil {
		return nil, err
	}
	for _, u := range goal.Updates {
		s := &step{name: u.Name, order: math.MaxInt64, kernel: u.Kernel, update: true}
		if s.in, err = b.valuesOf(u.Reads); err != nil {
			return nil, err
		}
		if s.out, err = b.valuesOf(u.State); err != nil {
			return nil, err
		}
		for _, v := range s.out {
			v.input.state = true
		}
		b.steps = append(b.steps, s)
	}
	slices.SortStableFunc(b.steps, func(a, b *step) int { return cmp.Compare(a.order, b.order) })
	return b.steps, nil
}

// FormOf returns the form of any node that a plan can hold.
func FormOf(n *G.Node) (op.Form, error) {
	f := op.Form{Dtype: n.Dtype(), Shape: n.Shape()}
	switch kind := f.Dtype.Kind(); {
	case kind < reflect.Bool || kind > reflect.Complex128:
		return f, fmt.Errorf("%w: %s is %v, want numbers or booleans", kernels.ErrType, n.Name(), f.Dtype)
	case n.IsVar() && len(f.Shape) == 0 && !n.IsScalar():
		return f, fmt.Errorf("%w: %s has no shape, want one from G.WithShape", kernels.ErrShape, n.Name())
	}
	return f, f.Check(n.Name())
}

func (b *builder) valuesOf(nodes G.Nodes) ([]value, error) {
	values := make([]value, len(nodes))
	for i, n := range nodes {
		if _, known := b.values[n]; !known {
			v, err := b.add(n)
			if err != nil {
				return nil, err
			}
			b.values[n] = v
		}
		values[i] = b.values[n]
	}
	return values, nil
}

func (b *builder) add(n *G.Node) (value, error) {
	f, err := FormOf(n)
	if err != nil {
		return value{}, err
	}
	if err := knownFault(n); err != nil {
		return value{}, err
	}
	switch kind := inspect.OpOf(n).Kind; {
	case (kind == "softmaxOp" || kind == "softmaxDiffOp") && f.IsFloat():
		return b.softmax(n, f)
	case (kind == "dropoutOp" || kind == "dropoutDiffOp") && f.IsFloat():
		return b.dropout(n, f)
	case kind == "sliceOp" || kind == "sliceIncrOp":
		b.slices = append(b.slices, boundsOf(n))
	}
	if n.IsVar() {
		in := &input{node: n, form: f, workspace: b.workspace}
		in.buffer = &buffer{bytes: f.Bytes(), input: in}
		b.inputs = append(b.inputs, in)
		return value{f, in.buffer}, nil
	}
	if c, ok := n.Op().(G.Valuer); ok {
		return constant(c.Value(), f)
	}
	k, inputs := op.KernelOf(n)
	if k == nil {
		if k, inputs, err = lower(n, f); err != nil {
			return value{}, fmt.Errorf("%v: %w", n.Op(), err)
		}
	}
	switch k := k.(type) {
	case op.Constant:
		inputs = nil
	case slice:
		b.slices = append(b.slices, boundsOf(k.node))
	case dropoutGrad:
		return b.dropout(n, f)
	case op.Copy:
		from, err := b.valuesOf(inputs[len(inputs)-1:])
		if err != nil {
			return value{}, err
		}
		return from[0].as(f), nil
	case op.Part:
		s, err := b.bundle(inputs[0])
		if err != nil {
			return value{}, err
		}
		return s.out[k.Index], nil
	}
	s, err := b.step(n, k, inputs, f)
	if err != nil {
		return value{}, err
	}
	if s.isForeign() {
		return s.out[0], cmp.Or(startBatchNorm(n.Op()), b.addForwardOps(n, inputs))
	}
	return s.out[0], b.precompute(s)
}

func (b *builder) step(n *G.Node, k any, inputs G.Nodes, out ...op.Form) (*step, error) {
	in, err := b.valuesOf(inputs)
	if err != nil {
		return nil, err
	}
	s := newStep(n.Op().String(), n.ID(), k, in, out...)
	b.steps = append(b.steps, s)
	return s, nil
}

// bundle returns the step of an op with several outputs.
func (b *builder) bundle(n *G.Node) (s *step, err error) {
	if b.bundles[n] == nil {
		k, inputs := op.KernelOf(n)
		b.bundles[n], err = b.step(n, k.(op.Bundle).Kernel, inputs, k.(op.Bundle).Forms...)
	}
	return b.bundles[n], err
}

// addForwardOps plans the op whose backward pass n may be, even if nothing reads it.
// BatchNorm, for one, hands its statistics to its backward op outside the graph.
func (b *builder) addForwardOps(n *G.Node, inputs G.Nodes) error {
	for _, gradient := range inputs {
		for _, forward := range gradient.DerivOf() {
			if forward.ID() < n.ID() && slices.ContainsFunc(inspect.Inputs(forward), inputs.Contains) {
				if _, err := b.valuesOf(G.Nodes{forward}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// precompute runs a step now if it makes one number from constants, as G.Mean's divisor is.
func (b *builder) precompute(s *step) error {
	out := s.out[0]
	if out.Size() > 1 || slices.ContainsFunc(s.in, func(v value) bool { return !v.constant }) {
		return nil
	}
	out.host, out.maker, out.constant = op.Allocate(out.bytes), nil, true
	b.steps = b.steps[:len(b.steps)-1]
	return s.run()
}

func constant(c G.Value, f op.Form) (value, error) {
	t, err := op.TensorOf(c, f)
	if err == nil {
		err = op.Fetch(t)
	}
	if err != nil {
		return value{}, fmt.Errorf("a constant: %w", err)
	}
	v := value{f, &buffer{bytes: f.Bytes(), constant: true, host: op.Allocate(f.Bytes())}}
	t.PackInto(v.host)
	return v, nil
}
