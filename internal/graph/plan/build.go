package plan

import (
	"cmp"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// A builder makes the values of terms, each once.
type builder struct {
	*Plan
	graph   *op.Graph
	values  map[*op.Term]value
	waiting map[*op.Term]int // for so many inputs
	joint   map[string]*step // of kernels with several outputs
	steps   []*step
}

// build returns the steps that the goal needs, in an order in which they can run.
func (p *Plan) build(goal Goal) ([]*step, error) {
	roots := slices.Clone(goal.Results)
	for _, u := range goal.Updates {
		roots = append(append(roots, u.Reads...), u.State...)
	}
	if err := op.Refused(roots...); err != nil {
		return nil, err
	}
	b := &builder{Plan: p, graph: op.NewGraph(roots, p.workspace != nil), values: map[*op.Term]value{}, waiting: map[*op.Term]int{}, joint: map[string]*step{}}
	array.FuseChains(b.graph)
	order := op.Below(b.graph.Roots...)
	for _, t := range order {
		b.waiting[t] = len(t.In)
	}
	leaves := slices.DeleteFunc(slices.Clone(order), func(t *op.Term) bool { return t.Input == nil })
	for _, t := range append(leaves, order...) {
		if err := b.add(t); err != nil {
			return nil, err
		}
	}
	values := b.valuesOf(b.graph.Roots)
	take := func(terms []*op.Term) (taken []value) {
		taken, values = values[:len(terms):len(terms)], values[len(terms):]
		return taken
	}
	p.results = take(goal.Results)
	for _, u := range goal.Updates {
		s := &step{name: u.Name, kernel: u.Kernel, needs: op.NeedsOf(&op.Term{Kernel: u.Kernel, In: u.Reads}), update: true}
		s.in, s.out = take(u.Reads), take(u.State)
		for _, v := range s.out {
			v.input.state, v.input.mustPack = true, true
		}
		b.steps = append(b.steps, s)
	}
	return b.steps, nil
}

func (b *builder) valuesOf(terms []*op.Term) []value {
	values := make([]value, len(terms))
	for i, t := range terms {
		values[i] = b.values[t]
	}
	return values
}

// add makes a term's value, and then those of its readers that are ready and smaller. So a weight's
// gradient is taken while the layer's is in the cache, and that one's memory is soon free.
func (b *builder) add(t *op.Term) (err error) {
	if _, made := b.values[t]; made {
		return nil
	}
	b.values[t], err = b.value(t)
	for _, reader := range b.graph.Readers(t) {
		if b.waiting[reader]--; err == nil && b.waiting[reader] == 0 && t.Input == nil && reader.Bytes() < t.Bytes() {
			err = b.add(reader)
		}
	}
	return err
}

func (b *builder) value(t *op.Term) (value, error) {
	switch {
	case t.Input != nil:
		in := &input{Input: t.Input, name: t.Name, form: t.Form}
		in.buffer = &buffer{bytes: t.Bytes(), input: in}
		b.inputs = append(b.inputs, in)
		return value{t.Form, in.buffer}, nil
	case op.LiteralOf(t) != nil:
		return value{t.Form, &buffer{bytes: t.Bytes(), constant: true, host: op.LiteralOf(t).Packed().Raw[:t.Bytes()]}}, nil
	case t.IsCopy():
		return b.values[t.In[0]].as(t.Form), nil
	case t.Outputs != nil:
		return b.jointStep(t).output(t.Output, t.Form), nil
	}
	s := b.step(t)
	return s.output(0, t.Form), b.precompute(s)
}

func (b *builder) step(t *op.Term) *step {
	s := &step{name: t.Name, kernel: t.Kernel, needs: op.NeedsOf(t), in: b.valuesOf(t.In), out: make([]value, cmp.Or(len(t.Outputs), 1))}
	if s.needs.Pack != nil && s.in[1].input != nil {
		s.in[1].input.packable = true
	}
	b.steps = append(b.steps, s)
	return s
}

// jointStep returns the one step for all outputs of a kernel, such as a sampler's two gradients.
func (b *builder) jointStep(t *op.Term) *step {
	key := t.Identity()
	if s := b.joint[key]; s != nil && (s.out[t.Output].Absent() || s.out[t.Output].Equal(t.Form)) {
		return s
	}
	s := b.step(t)
	for i, f := range t.Outputs {
		if !f.Absent() {
			s.output(i, f)
		}
	}
	b.joint[key] = s
	return s
}

// precompute runs a step now if its inputs are constants, unless that would hold on to more memory.
func (b *builder) precompute(s *step) error {
	out, read := s.out[0], 1
	for _, v := range s.in {
		if read += v.Size(); !v.constant {
			return nil
		}
	}
	if _, launches := s.kernel.(op.DeviceKernel); s.needs.Impure || launches && out.Size() > read {
		return nil
	}
	out.host, out.maker, out.constant = op.Allocate(out.bytes), nil, true
	b.steps = b.steps[:len(b.steps)-1]
	return s.run()
}
