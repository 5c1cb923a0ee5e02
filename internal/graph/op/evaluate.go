package op

import (
	"cmp"
	"fmt"
	"slices"
)

// Evaluate computes terms on the CPU, one by one and each into new memory. It is for what
// runs once, such as an op on one of Gorgonia's machines. Package plan is for the rest.
func Evaluate(roots ...*Term) ([]Tensor, error) {
	values := map[*Term]Tensor{}
	for _, t := range Below(roots...) {
		var err error
		if values[t], err = evaluate(t, values); err != nil {
			return nil, err
		}
	}
	return valuesOf(roots, values), nil
}

func valuesOf(terms []*Term, values map[*Term]Tensor) []Tensor {
	tensors := make([]Tensor, len(terms))
	for i, t := range terms {
		tensors[i] = values[t]
	}
	return tensors
}

func evaluate(t *Term, values map[*Term]Tensor) (Tensor, error) {
	if t.Input != nil {
		return t.Input.Value()
	}
	if k, refused := t.Kernel.(Refusal); refused {
		return Tensor{}, fmt.Errorf("%s: %w", t.Name, k.Err)
	}
	out := t.Allocate()
	return out, t.run(out, valuesOf(t.Read(), values))
}

// EvaluateInto is [Evaluate] for one term with its effects. out is row-major.
func EvaluateInto(out Tensor, t *Term) error {
	effects, roots := EffectsBelow(t), slices.Clone(t.Read())
	if t.Input != nil {
		t = t.Alias()
		roots = t.In
	}
	inputs := len(roots)
	for _, e := range effects {
		roots = append(roots, e.Value)
	}
	values, err := Evaluate(roots...)
	if err == nil {
		err = t.run(out, values[:inputs])
	}
	for i := 0; i < len(effects) && err == nil; i++ {
		err = effects[i].Store(values[inputs+i])
	}
	return err
}

// run computes t alone, from inputs of any strides.
func (t *Term) run(out Tensor, in []Tensor) (err error) {
	defer Recover(t.Name, &err)
	c := Args{Out: make([]Tensor, cmp.Or(len(t.Outputs), 1)), In: in}
	for i, f := range t.Outputs {
		if i != t.Output && !f.Absent() {
			c.Out[i] = f.Allocate()
		}
	}
	c.Out[t.Output] = out
	needs := NeedsOf(t)
	for i := 0; needs.Reads == Packed && i < len(in); i++ {
		in[i] = in[i].Packed()
	}
	if err := needs.CheckInputs(in); err != nil {
		return err
	}
	return t.Kernel.Run(c)
}
