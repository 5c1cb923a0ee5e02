package gorgonia

import (
	"fmt"
	"log"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// fieldOf returns the way to an unexported field. It panics at start-up if another version of Gorgonia lacks it.
func fieldOf[S, T any](name string) func(*S) *T {
	f, ok := reflect.TypeFor[S]().FieldByName(name)
	if !ok || f.Type != reflect.TypeFor[T]() {
		panic(fmt.Sprintf("spatial needs Gorgonia v0.9.18, whose %v has a field %s", reflect.TypeFor[S](), name))
	}
	return func(s *S) *T { return (*T)(unsafe.Add(unsafe.Pointer(s), f.Offset)) }
}

var (
	nodeChildren = fieldOf[G.Node, G.Nodes]("children")
	nodeName     = fieldOf[G.Node, string]("name")
	nodeGroup    = fieldOf[G.Node, string]("group")
	nodeID       = fieldOf[G.Node, int64]("id")
	nodeHash     = fieldOf[G.Node, uint32]("hash")
	nodeHashed   = fieldOf[G.Node, bool]("hashed")
	nodeDevice   = fieldOf[G.Node, G.Device]("dataOn")
	nodeBound    = fieldOf[G.Node, G.Value]("boundTo")

	graphAll        = fieldOf[G.ExprGraph, G.Nodes]("all")
	graphByID       = fieldOf[G.ExprGraph, map[int64]int]("byID")
	graphByHash     = fieldOf[G.ExprGraph, map[uint32]*G.Node]("byHash")
	graphUsers      = fieldOf[G.ExprGraph, map[*G.Node]G.Nodes]("to")
	graphLeaves     = fieldOf[G.ExprGraph, G.Nodes]("leaves")
	graphCollisions = fieldOf[G.ExprGraph, map[uint32]G.Nodes]("evac")
	graphCounter    = fieldOf[G.ExprGraph, uint]("counter")
)

// The rewrites that Gorgonia tries on each new elementwise node, by the number of its function.
var (
	//go:linkname unaryRewrites gorgonia.org/gorgonia.unaryOpStabilizationFns
	unaryRewrites map[byte][]func(*G.Node) (*G.Node, error)
	//go:linkname binaryRewrites gorgonia.org/gorgonia.binOpStabilizationFns
	binaryRewrites map[byte][]func(a, b *G.Node) (*G.Node, error)
	//go:linkname rewriting gorgonia.org/gorgonia.stabilization
	rewriting bool
)

// Gorgonia's pools: of nodes, and by length of the lists that InferShape takes.
var (
	//go:linkname nodePool gorgonia.org/gorgonia.nodePool
	nodePool *sync.Pool
	//go:linkname shapeListPools gorgonia.org/gorgonia.dimSizerPool
	shapeListPools *sync.Map
)

// callers names five functions that have led to a call of it, after skip of them. Gorgonia's lack their package.
func callers(skip int) *[5]string {
	var counters [5]uintptr
	runtime.Callers(2+skip, counters[:])
	if known, ok := callersByCounters.Load(counters); ok {
		return known.(*[5]string)
	}
	names, frames := new([5]string), runtime.CallersFrames(slices.Clone(counters[:]))
	for i := range names {
		frame, _ := frames.Next()
		names[i] = strings.TrimPrefix(frame.Function, "gorgonia.org/gorgonia.")
	}
	callersByCounters.Store(counters, names)
	return names
}

var callersByCounters sync.Map

// The elementwise functions and the kinds of product, in the order of Gorgonia's numbers.
var (
	unaryNames   = strings.Fields("abs sign ceil floor sin cos exp ln log2 neg square sqrt inv invSqrt cube tanh sigmoid log1p expm1 softplus")
	binaryNames  = strings.Fields("add sub mul div pow lt gt lte gte eq ne")
	productNames = strings.Fields("matrix vector inner outer batched")
)

// Inputs returns the nodes that n is computed from, in order. The caller must not change the list.
func Inputs(n *G.Node) G.Nodes { return *nodeChildren(n) }

// Users returns the nodes that are computed from n, likewise. One may be listed more than once.
func Users(n *G.Node) G.Nodes {
	if n.Graph() == nil {
		return nil
	}
	return (*graphUsers(n.Graph()))[n]
}

// insert adds a node to its graph. G.ApplyOp would search all nodes, and merge this one with any of its hash.
func insert(n *G.Node) {
	g := n.Graph()
	*nodeID(n), *nodeDevice(n) = int64(*graphCounter(g)), G.CPU
	*graphCounter(g)++
	(*graphByID(g))[n.ID()], (*graphByHash(g))[n.Hashcode()] = len(*graphAll(g)), n
	*graphAll(g) = append(*graphAll(g), n)
	users := *graphUsers(g)
	users[n] = nil
	for _, input := range Inputs(n) {
		users[input] = append(users[input], n)
	}
}

// HoldsGradient reports whether Node.Grad gives memory of n's own, to which a TapeMachine adds.
func HoldsGradient(n *G.Node) bool { return *nodeBound(n) != nil && *nodeBound(n) != n.Value() }

// A params is a node's op, with its parameters.
type params struct {
	G.Op
	kind   string // the name of its type if it is Gorgonia's, such as "sumOp"
	fields reflect.Value
}

func paramsOf(o G.Op) params {
	p := params{Op: o, fields: reflect.Indirect(reflect.ValueOf(o))}
	if p.fields.IsValid() {
		switch t := p.fields.Type(); t.PkgPath() {
		case "gorgonia.org/gorgonia":
			p.kind = t.Name()
		case "gorgonia.org/gorgonia/ops/nn":
			p.kind = "ops/nn/" + t.Name()
		}
	}
	return p
}

// function is the name of an elementwise function or a kind of product, and else the op's kind.
func (p params) function() string {
	switch {
	case p.kind == "elemUnaryOp" && !p.fields.FieldByName("ʘUnaryOperator").IsNil(): // as it is for integers
		return p.String()
	case p.kind == "elemBinOp":
		return binaryNames[p.fields.FieldByName("ʘBinaryOperator").Elem().FieldByName("ʘBinaryOperatorType").Uint()]
	case p.kind == "linAlgBinOp":
		return productNames[p.int("āBinaryOperator")]
	}
	return p.kind
}

func functionOf(n *G.Node) string { return paramsOf(n.Op()).function() }

// KindOf names the type of n's op if it is Gorgonia's, such as "sumOp".
func KindOf(n *G.Node) string { return paramsOf(n.Op()).kind }

func (p params) flag(name string) bool     { return p.fields.FieldByName(name).Bool() }
func (p params) float(name string) float64 { return p.fields.FieldByName(name).Float() }

func (p params) int(name string) int {
	if f := p.fields.FieldByName(name); f.CanUint() {
		return int(f.Uint())
	}
	return int(p.fields.FieldByName(name).Int())
}

func (p params) ints(name string) []int {
	list := p.fields.FieldByName(name)
	numbers := make([]int, list.Len())
	for i := range numbers {
		numbers[i] = int(list.Index(i).Int())
	}
	return numbers
}

// slice is for G.Slice. It is nil for a whole axis.
func (p params) slice() tensor.Slice { return p.Op.(interface{ IsSlice() tensor.Slice }).IsSlice() }

// writable returns a field of an op that is a pointer.
func writable[T any](p params, name string) *T {
	return (*T)(p.fields.FieldByName(name).Addr().UnsafePointer())
}

// ReadTarget returns where a node made by G.Read puts its value, and nil for any other.
func ReadTarget(n *G.Node) *G.Value {
	if p := paramsOf(n.Op()); p.kind == "readOp" {
		return (*G.Value)(p.fields.FieldByName("into").UnsafePointer())
	}
	return nil
}

// TapeOptions is what the options of a TapeMachine say.
type TapeOptions struct {
	Evaluates, Traces    bool
	WatchNaN, WatchInf   bool
	WatchAll             bool
	AddsGradients        bool
	GradientsOf, Watched G.Nodes
	Graph                *G.ExprGraph // of a program that was compiled before
	Logger               *log.Logger
	Format               string
}

// OptionsOf applies options, which know only Gorgonia's own machines, to one that never runs.
func OptionsOf(options []G.VMOpt) TapeOptions {
	machine := reflect.New(reflect.TypeOf(G.NewTapeMachine).Out(0).Elem())
	for _, apply := range options {
		apply(machine.Interface().(G.VM))
	}
	p := params{fields: machine.Elem()}
	bit := func(field string, place int) bool { return p.int(field)>>place&1 == 1 }
	o := TapeOptions{
		Evaluates: p.flag("evalMode"), WatchNaN: bit("runFlags", 2), WatchInf: bit("runFlags", 3), Traces: bit("runFlags", 6),
		AddsGradients: bit("runFlags", 7), WatchAll: bit("logFlags", 8),
		GradientsOf: *writable[G.Nodes](p, "bindNodesDV"), Watched: *writable[G.Nodes](p, "watchNodes"), Format: *writable[string](p, "valueFmt"),
		Logger: *writable[*log.Logger](p, "logger"),
	}
	if program := p.fields.FieldByName("p"); !program.IsNil() {
		o.Graph = *writable[*G.ExprGraph](params{fields: program.Elem()}, "g")
	}
	return o
}
