package op

import (
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
)

// A Constant is a kernel that reads none of its inputs, which only tie its node to a graph.
// G.NewConstant will not do: Gorgonia takes a float32 and a float64 of one value for one node.
type Constant interface {
	Kernel
	isConstant()
}

// Number returns a scalar of the type of like.
func Number(value float64, like *Term) *Term {
	return Call("Number", number{Value: value}, Form{Dtype: like.Dtype}, like)
}

// Seed returns the 1 with which the reverse pass of a cost starts. Gorgonia's machines make it
// after the cost, and so leave the other terms unchanged until then.
func Seed(cost *Term, others ...*Term) *Term {
	return Call("Seed", number{1, true}, Form{Dtype: cost.Dtype}, append([]*Term{cost}, others...)...)
}

type number struct {
	Value float64
	Seed  bool
}

func (number) isConstant() {}

func (k number) Run(out Tensor, _ []Tensor) error {
	if out.Dtype == G.Float32 {
		Data[float32](out)[0] = float32(k.Value)
	} else {
		Data[float64](out)[0] = k.Value
	}
	return nil
}

// Zeros returns zeros of a form, in the graph of another term.
func Zeros(f Form, beside *Term) *Term { return Call("Zeros", zeros{}, f, beside) }

type zeros struct{}

func (zeros) isConstant() {}

func (zeros) Run(out Tensor, _ []Tensor) error {
	clear(out.Raw)
	return nil
}

func (zeros) Launch(q device.Queue, out Tensor, _ []Tensor) error {
	return q.Zero(out.Elem(), out.Ptr, out.Size())
}

// IsDerived reports whether a reverse pass of ours made n.
func IsDerived(n *G.Node) bool {
	o := operatorOf(n)
	return o != nil && o.derived
}

// askedFor is the group of the nodes that a reverse pass of ours has returned.
const askedFor = "gradients asked for"

// MarkAskedFor records that a user has been given n, which [IsDerived], as a gradient.
func MarkAskedFor(n *G.Node) { G.WithGroupName(askedFor)(n) }

// IsAskedFor reports whether n is the cost of a reverse pass of ours, or a gradient that one returned.
func IsAskedFor(n *G.Node) bool {
	return inspect.Group(n) == askedFor || slices.ContainsFunc(inspect.Users(n), func(user *G.Node) bool {
		k, inputs := KernelOf(user)
		seed, _ := k.(number)
		return seed.Seed && inputs[0] == n
	})
}
