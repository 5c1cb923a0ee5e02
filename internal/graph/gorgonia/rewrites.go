package gorgonia

import (
	"cmp"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
)

// While it builds a logarithm, Gorgonia looks for a form that stays finite. It then recycles or changes
// nodes that the user still holds. These rewrites take the place of its own, in the whole program. They
// find the same forms, and only ever add nodes.

// errNoRewrite is the value by which a rewrite tells Gorgonia to go on.
var errNoRewrite error

func init() {
	number := func(names []string, name string) byte { return byte(slices.Index(names, name)) }
	_, errNoRewrite = unaryRewrites[number(unaryNames, "neg")][0](new(G.Node))
	clear(unaryRewrites)
	unaryRewrites[number(unaryNames, "ln")] = []func(*G.Node) (*G.Node, error){rewriteLog}
	unaryRewrites[number(unaryNames, "log1p")] = []func(*G.Node) (*G.Node, error){rewriteLog1p}
	minus := number(binaryNames, "sub")
	oneMinusSigmoid := binaryRewrites[minus][1]
	for i := range binaryNames {
		binaryRewrites[byte(i)] = []func(a, b *G.Node) (*G.Node, error){adoptConstants}
	}
	// Gorgonia's own is harmless inside its gradient of a sigmoid, where it keeps the last digits.
	binaryRewrites[minus] = append(binaryRewrites[minus], func(a, b *G.Node) (*G.Node, error) {
		if !isCalledBy("sigmoidDiffExpr") {
			return nil, errNoRewrite
		}
		return oneMinusSigmoid(a, b)
	})
	power := number(binaryNames, "pow")
	binaryRewrites[power] = append(binaryRewrites[power], mendNorm)
}

func adoptConstants(a, b *G.Node) (*G.Node, error) {
	if g := cmp.Or(a.Graph(), b.Graph()); g != nil {
		adopt(g, a)
		adopt(g, b)
	}
	return nil, errNoRewrite
}

// mendNorm gives G.Norm the absolute values that it leaves out. Its nodes are just those of a
// power that is written out, so only the caller tells them apart.
func mendNorm(a, b *G.Node) (*G.Node, error) {
	if !isCalledBy("Norm") {
		return nil, errNoRewrite
	}
	if numberOf(b) == 0 {
		return nil, fmt.Errorf("%w: G.Norm's p is 0, want another; count with G.Ne and G.Sum", op.ErrOption)
	}
	size, err := G.Abs(a)
	if err != nil {
		return nil, err
	}
	return G.Pow(size, b)
}

// isCalledBy reports whether a function of Gorgonia's has asked for the node that a rewrite is looking at.
func isCalledBy(function string) bool {
	return callers(4)[0] == function // past this, the rewrite, binOpNode and a function such as G.Pow
}

// A builder keeps the first error of some calls.
type builder struct{ err error }

func (b *builder) must(n *G.Node, err error) *G.Node {
	b.err = cmp.Or(b.err, err)
	return n
}

func (b *builder) chain(x *G.Node, functions ...func(*G.Node) (*G.Node, error)) *G.Node {
	for _, f := range functions {
		if b.err == nil {
			x = b.must(f(x))
		}
	}
	return x
}

// rewritten returns the node of a function of passed[0], whose value is that of stable.
func (b *builder) rewritten(function array.Unary, stable *G.Node, passed ...*G.Node) (*G.Node, error) {
	if b.err != nil {
		return nil, b.err
	}
	return maker{}.node(op.Call(string(function), rewritten{function: function}, formOf(passed[0]), leaves(stable, passed)...), append(G.Nodes{stable}, passed...))
}

func leaves(first *G.Node, rest G.Nodes) []*op.Term {
	terms := []*op.Term{Leaf(first)}
	for _, n := range rest {
		terms = append(terms, Leaf(n))
	}
	return terms
}

// rewritten takes the stable form, and the nodes that it passes by: first the function's own argument.
type rewritten struct {
	Expanded
	function array.Unary
}

func (k rewritten) Expand(l *Lowering, t *op.Term) *op.Term {
	if l.Exact != nil && slices.Contains(t.In[1:], l.Lowered(l.Exact)) {
		return k.function.Of(t.In[1])
	}
	return op.Call(t.Name, op.Copy{}, t.Form, t.In[0])
}

func rewriteLog(a *G.Node) (*G.Node, error) {
	var b builder
	if !formOf(a).IsFloat() {
		return nil, errNoRewrite
	}
	switch in, function := Inputs(a), functionOf(a); {
	case function == "sigmoid":
		return b.rewritten(array.Log, b.chain(in[0], G.Neg, G.Softplus, G.Neg), a)
	case isSoftmax(a):
		axis, _ := softmaxAxis(a)
		return b.rewritten(array.Log, b.must(Apply("LogSoftMax", logSoftmax{axis: axis}, formOf(a), in[0])), a)
	case function == "mul" && slices.ContainsFunc(in, isSoftmax):
		if left, right := b.chain(in[0], G.Log), b.chain(in[1], G.Log); b.err == nil {
			return b.rewritten(array.Log, b.must(G.Add(left, right)), a)
		}
	case function == "add" && numberOf(in[0]) == 1:
		return b.rewritten(array.Log, b.chain(in[1], G.Log1p), a)
	case function == "add" && numberOf(in[1]) == 1:
		return b.rewritten(array.Log, b.chain(in[0], G.Log1p), a)
	case function == "sub" && numberOf(in[0]) == 1:
		return b.rewritten(array.Log, b.chain(in[1], G.Neg, G.Log1p), a)
	}
	return nil, errNoRewrite
}

func rewriteLog1p(a *G.Node) (*G.Node, error) {
	var b builder
	if in := through(G.Nodes{a}, "exp"); in != nil {
		return b.rewritten(array.Log1p, b.chain(in[0], G.Softplus), a)
	}
	if in := through(G.Nodes{a}, "neg", "sigmoid"); in != nil {
		return b.rewritten(array.Log1p, b.chain(in[0], G.Softplus, G.Neg), a, Inputs(a)[0])
	}
	return nil, errNoRewrite
}

func isSoftmax(n *G.Node) bool {
	_, ok := softmaxAxis(n)
	return ok
}

// softmaxAxis returns the axis of Gorgonia's softmax, or of ours.
func softmaxAxis(n *G.Node) (axis int, ok bool) {
	if KindOf(n) != "softmaxOp" || paramsOf(n.Op()).flag("isLog") {
		return array.SoftmaxAxis(KernelOf(n))
	}
	x := Inputs(n)[0]
	axis, err := call{paramsOf(n.Op()), &Lowering{terms: map[*G.Node]*op.Term{x: Leaf(x)}}, n, formOf(n)}.axis()
	return axis, err == nil
}

// logSoftmax is G.LogSoftMax, which Gorgonia would merge with the softmax.
type logSoftmax struct {
	Expanded
	axis int
}

func (k logSoftmax) Expand(_ *Lowering, t *op.Term) *op.Term {
	return array.LogSoftmax(t.In[0], k.axis)
}

// IsPassedBy reports whether a rewrite has passed n by, so that its gradient needs [Lowering.Exact].
func IsPassedBy(n *G.Node) bool {
	return slices.ContainsFunc(Users(n), func(user *G.Node) bool {
		_, ok := KernelOf(user).(rewritten)
		return ok && Inputs(user)[0] != n
	})
}
