package op

// Number returns a scalar of the floating-point type of like, and in its graph. G.NewConstant
// will not do: Gorgonia takes a float32 and a float64 of one value for one node.
func Number(value float64, like *Term) *Term {
	return Call("Number", Scalar{Value: value}, Form{Dtype: like.Dtype}, like)
}

// Scalar is the kernel of a [Number].
type Scalar struct {
	unread
	Value float64
}

// Run implements [Kernel].
func (k Scalar) Run(c Args) error {
	c.Out[0].SetFloats([]float64{k.Value})
	return nil
}

// Zeros returns zeros of a form, in the graph of another term.
func Zeros(f Form, beside *Term) *Term { return Call("Zeros", zeros{}, f, beside) }

type zeros struct{ unread }

func (zeros) Run(c Args) error {
	clear(c.Out[0].Raw)
	return nil
}

func (zeros) Launch(c Args) error {
	return c.Queue.Zero(c.Out[0].Elem(), c.Out[0].Ptr, c.Out[0].Size())
}

// Literal returns the term of an array that never changes, in the graph of other terms if there are any.
func Literal(value Tensor, beside ...*Term) *Term {
	return Call("Literal", literal{value: &value}, value.Form, beside...)
}

// Numbers is a [Literal] vector of the floating-point type of like.
func Numbers(values []float64, like *Term) *Term {
	t := Form{Dtype: like.Dtype, Shape: []int{len(values)}}.Allocate()
	t.SetFloats(values)
	return Literal(t, like)
}

// Range is the [Numbers] from 0 to n-1.
func Range(n int, like *Term) *Term {
	values := make([]float64, n)
	for i := range values {
		values[i] = float64(i)
	}
	return Numbers(values, like)
}

// LiteralOf returns the value of a [Literal], and nil for any other term.
func LiteralOf(t *Term) *Tensor {
	k, _ := t.Kernel.(literal)
	return k.value
}

type literal struct {
	unread
	value *Tensor
}

func (k literal) Run(c Args) error { return Copy{}.Run(c.With(c.Out[0], *k.value)) }

// unread is embedded in a kernel that ignores its inputs.
type unread struct{}

func (unread) Needs([]Form) Needs             { return Needs{Reads: Unread} }
func (unread) Derive(*Term, int, *Term) *Term { return nil }
