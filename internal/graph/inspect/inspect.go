// Package inspect reads what Gorgonia v0.9.18 does not export: how nodes are linked, and
// the parameters of its ops. It writes no such field. TestGorgoniasOpsAreRecognised, in package
// plan, fails if another version lays them out otherwise.
package inspect

import (
	"reflect"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// field returns an unexported field of the struct at a pointer.
func field[T any](pointer any, name string) T {
	f := reflect.ValueOf(pointer).Elem().FieldByName(name)
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem().Interface().(T)
}

// Inputs returns the nodes that n is computed from, in order.
//
// ExprGraph.From will not do. It finds n in a table that goes stale when a node is
// removed, as G.Log does with 1-x, and then answers for another node.
func Inputs(n *G.Node) G.Nodes { return slices.Clone(field[G.Nodes](n, "children")) }

// Users returns the nodes that are computed from n. Some may have left the graph.
func Users(n *G.Node) G.Nodes {
	if n.Graph() == nil {
		return nil
	}
	return slices.Clone(field[map[*G.Node]G.Nodes](n.Graph(), "to")[n])
}

// Below returns n and all the nodes that it is computed from, each after its inputs.
func Below(n *G.Node) (nodes G.Nodes) {
	seen := map[*G.Node]bool{}
	var visit func(n *G.Node)
	visit = func(n *G.Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, input := range Inputs(n) {
			visit(input)
		}
		nodes = append(nodes, n)
	}
	visit(n)
	return nodes
}

// Group returns the name that G.WithGroupName has given n.
func Group(n *G.Node) string { return field[string](n, "group") }

const gradients = "gradients"

// IsGradient reports whether G.Grad made n, or took it, for a gradient or a part of one.
func IsGradient(n *G.Node) bool { return Group(n) == gradients || Group(n) == "undifferentiated nodes" }

// MarkGradient makes [IsGradient] hold for a node that is in no group yet.
func MarkGradient(n *G.Node) { G.WithGroupName(gradients)(n) }

// ReadTarget returns where a node made by G.Read puts its value, and nil for any other.
func ReadTarget(n *G.Node) *G.Value {
	if o := OpOf(n); o.Kind == "readOp" {
		return (*G.Value)(o.fields.FieldByName("into").UnsafePointer())
	}
	return nil
}

// An Op is a node's op. Each method is for the kinds that have its parameter.
type Op struct {
	G.Op
	Kind   string // the name of its type if it is Gorgonia's, such as "sumOp"
	fields reflect.Value
}

// OpOf returns the op of any node.
func OpOf(n *G.Node) Op {
	o := Op{Op: n.Op(), fields: reflect.Indirect(reflect.ValueOf(n.Op()))}
	if o.fields.IsValid() && o.fields.Type().PkgPath() == reflect.TypeFor[G.Node]().PkgPath() {
		o.Kind = o.fields.Type().Name()
	}
	return o
}

func (o Op) numbers(name string) (numbers []int) {
	list := o.fields.FieldByName(name)
	for i := range list.Len() {
		numbers = append(numbers, int(list.Index(i).Int()))
	}
	return numbers
}

// The functions of elementwise ops and the kinds of product, in Gorgonia's order.
var (
	Unary    = strings.Fields("abs sign ceil floor sin cos exp ln log2 neg square sqrt inv invSqrt cube tanh sigmoid log1p expm1 softplus")
	Binary   = strings.Fields("add sub mul div pow lt gt lte gte eq ne")
	products = strings.Fields("matrix vector inner outer batched")
)

// Function is the op's entry in one of those lists, or else its Kind.
func (o Op) Function() string {
	switch {
	case o.Kind == "elemUnaryOp" && !o.fields.FieldByName("ʘUnaryOperator").IsNil(): // as it is for integers
		return o.String()
	case o.Kind == "elemBinOp":
		return Binary[o.fields.FieldByName("ʘBinaryOperator").Elem().FieldByName("ʘBinaryOperatorType").Uint()]
	case o.Kind == "linAlgBinOp":
		return products[o.fields.FieldByName("āBinaryOperator").Uint()]
	}
	return o.Kind
}

// Transposes says which factors of a product are transposed.
func (o Op) Transposes() (a, b bool) {
	return o.fields.FieldByName("transA").Bool(), o.fields.FieldByName("transB").Bool()
}

// ReducedAxes is for a sum or a maximum.
func (o Op) ReducedAxes() []int { return o.numbers("along") }

// Permutation is for a transposition.
func (o Op) Permutation() []int { return o.numbers("pattern") }

// Axis is for any op that works along one.
func (o Op) Axis() int {
	if along := o.fields.FieldByName("along"); along.IsValid() {
		return int(along.Int())
	}
	return int(o.fields.FieldByName("axis").Int())
}

// IsBackward reports whether the op is one of those that Gorgonia has only for gradients.
// Their own gradients are missing or wrong.
func (o Op) IsBackward() bool {
	return strings.HasSuffix(o.Kind, "DiffOp") || o.Kind == "sliceIncrOp" || o.Kind == "col2imOp"
}

// Forward is for the gradient of Im2Col or Upsample2D, and returns that op.
func (o Op) Forward() G.Op {
	copied := reflect.New(o.fields.Type())
	copied.Elem().Set(o.fields)
	if o.Kind == "col2imOp" {
		return field[G.Op](copied.Interface(), "im2colOp")
	}
	f := copied.Elem().FieldByName("upsampleOp")
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Interface().(G.Op)
}

// DropChance is for a dropout. It is 0 out of training.
func (o Op) DropChance() float64 {
	if !o.fields.FieldByName("isTraining").Bool() {
		return 0
	}
	return o.fields.FieldByName("probability").Float()
}

// TakesMean is for a CTC loss or its gradient.
func (o Op) TakesMean() bool {
	return G.Reduction(o.fields.FieldByName("reduction").Uint()) == G.ReductionMean
}

// IsLog tells LogSoftMax, or its gradient, from SoftMax.
func (o Op) IsLog() bool { return o.fields.FieldByName("isLog").Bool() }

// Slice is for a slice or its gradient. It is nil for a whole axis.
func (o Op) Slice() tensor.Slice { return o.Op.(interface{ IsSlice() tensor.Slice }).IsSlice() }
