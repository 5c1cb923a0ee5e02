package grad

import (
	"context"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/plan"
	"github.com/gorgonia-spatial/spatial/internal/graph/reverse"
)

// A user's own float32 op cannot run in float64: it is narrow. It needs long steps, which would cross the
// kinks of the ops round it. So it alone sees each step magnified, and its response is scaled back.
const magnification = 1 << 14

// A double is the function in float64, on the CPU. The differences are taken on it.
type double struct {
	plan          *plan.Plan
	origin, moved []*op.Term // the checked inputs: at a point, and a step away from it
	root          *op.Term   // the output at the point
	narrow        []*op.Term // the results of narrow ops there
	weights       []float64

	single       bool   // something was float32
	passesNarrow []bool // for each input
}

func newDouble(f *function) (*double, error) {
	r, err := f.replicate(f.start)
	if err != nil {
		return nil, err
	}
	l := gorgonia.NewLowering(func(G.Op) gorgonia.Mode { return gorgonia.Training })
	root, d := l.Term(r.Copies[f.out]), &double{weights: f.weights}
	origin, moved := map[*op.Term]*op.Term{}, map[*op.Term]*op.Term{}
	for _, t := range l.Terms(f.copiesIn(r)) {
		origin[t], moved[t] = op.Fixed(t.Name, widened(t.Form).Allocate()), op.Fixed(t.Name, widened(t.Form).Allocate())
		d.origin, d.moved = append(d.origin, origin[t]), append(d.moved, moved[t])
	}
	for _, t := range op.Below(root) {
		d.single = d.single || isSingle(t)
		switch {
		case moved[t] != nil:
		case !slices.ContainsFunc(t.Read(), func(in *op.Term) bool { return moved[in] != origin[in] }):
			origin[t] = array.Convert(t, widened(t.Form).Dtype) // a constant, which is rounded as in the graph
			moved[t] = origin[t]
		case op.NeedsOf(t).Impure && (isSingle(t) || slices.ContainsFunc(t.In, isSingle)):
			origin[t] = callNarrow(t, func(in *op.Term) *op.Term { return origin[in] })
			far := callNarrow(t, func(in *op.Term) *op.Term { return stretched(origin[in], moved[in], magnification) })
			moved[t], d.narrow = stretched(origin[t], far, 1.0/magnification), append(d.narrow, origin[t])
		default:
			origin[t], moved[t] = callWide(t, origin), callWide(t, moved)
		}
	}
	beforeNarrow := op.Below(d.narrow...)
	for _, t := range d.origin {
		d.passesNarrow = append(d.passesNarrow, slices.Contains(beforeNarrow, t))
	}
	d.root = origin[root]
	d.plan, err = plan.New(plan.Goal{Results: []*op.Term{moved[root]}}, plan.Options{})
	return d, err
}

func isSingle(t *op.Term) bool { return t.Dtype == G.Float32 }

func widened(f op.Form) op.Form {
	if f.Dtype == G.Float32 {
		f.Dtype = G.Float64
	}
	return f
}

func callWide(t *op.Term, copies map[*op.Term]*op.Term) *op.Term {
	made := op.Call(t.Name, t.Kernel, widened(t.Form))
	made.Output = t.Output
	for _, f := range t.Outputs {
		made.Outputs = append(made.Outputs, widened(f))
	}
	for _, in := range t.In {
		made.In = append(made.In, copies[in])
	}
	return made
}

func callNarrow(t *op.Term, copyOf func(in *op.Term) *op.Term) *op.Term {
	made := op.Call(t.Name, t.Kernel, t.Form)
	made.Port = t.Port
	for _, in := range t.In {
		made.In = append(made.In, array.Convert(copyOf(in), in.Dtype))
	}
	return array.Convert(made, widened(t.Form).Dtype)
}

// stretched returns what lies factor times as far from origin as moved does.
func stretched(origin, moved *op.Term, factor float64) *op.Term {
	if origin == moved || !moved.IsFloat() {
		return moved
	}
	return op.Call("Stretch", stretch{factor: factor}, moved.Form, origin, moved)
}

type stretch struct {
	op.NoDerivative
	factor float64
}

func (k stretch) Run(c op.Args) error {
	out, origin := op.Flat[float64](c.Out[0]), op.Flat[float64](c.In[0])
	for i, x := range op.Flat[float64](c.In[1]) {
		if out[i] = x; x != origin[i] { // so that an infinity stays one
			out[i] = origin[i] + k.factor*(x-origin[i])
		}
	}
	return nil
}

// memoryOf returns the elements of one of the checked inputs.
func memoryOf(input *op.Term) []float64 {
	t, _ := input.Input.Value() // which is fixed
	return op.Flat[float64](t)
}

// load puts the inputs at a point.
func (d *double) load(at [][]float64) {
	for i, values := range at {
		copy(memoryOf(d.origin[i]), values)
		copy(memoryOf(d.moved[i]), values)
	}
}

// evaluate returns the outputs for the moved inputs.
func (d *double) evaluate() ([]float64, error) {
	out := d.root.Allocate()
	return op.Flat[float64](out), d.plan.Run(context.Background(), []op.Tensor{out})
}

// gradients returns what the ops' own rules give for some terms at the point, or nil if one lacks its rule.
func (d *double) gradients(terms []*op.Term) [][]float64 {
	gradients := reverse.Gradients(d.root, op.Numbers(d.weights, d.root), terms)
	for i, t := range terms {
		if gradients[i] == nil {
			gradients[i] = op.Zeros(widened(t.Form), t)
		}
	}
	return valuesOf(gradients)
}

// valuesOf returns nil for an error.
func valuesOf(terms []*op.Term) (values [][]float64) {
	converted := make([]*op.Term, len(terms))
	for i, t := range terms {
		converted[i] = array.Convert(t, G.Float64)
	}
	tensors, _ := op.Evaluate(converted...)
	for _, t := range tensors {
		values = append(values, t.Floats())
	}
	return values
}

// narrowPeak returns the largest part that one result of a narrow op has in the weighted sum, or 0 if that is unknown.
func (d *double) narrowPeak() (peak float64) {
	values := valuesOf(d.narrow)
	for i, gradient := range d.gradients(d.narrow) {
		for k, g := range gradient {
			if part := math.Abs(g * values[i][k]); finite(part) {
				peak = max(peak, part)
			}
		}
	}
	return peak
}
