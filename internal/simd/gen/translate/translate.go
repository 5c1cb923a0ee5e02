// Package translate turns a plain Go loop into vector operations, so that its formula stands once.
// Package simd says what such a loop may hold.
//
// It reads the function once, with the calls inlined, and builds a graph of values. A value is
// computed in the outermost loop that it can be, and only once. It then emits that graph.
//
//	translate.go    statements
//	expression.go   arithmetic on lanes, and calls
//	address.go      ints, slices, loads and stores
//	loop.go         loops, their ends, and sums
//	graph.go        the graph
package translate

import (
	"go/ast"
	"go/token"
	"go/types"
	"log"
	"maps"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A value is what an expression gives: lanes, a form, a slice, or a []value from a call.
type value = any

type translator struct {
	vec.V
	variables map[types.Object]value
	blocks    []*block    // that are open, the function's first
	loop      *vectorLoop // that is being read
	stores    int         // so far
	branches  int         // that are open
	at        token.Pos   // for errors

	// A routine is emitted for each way of the ifs that depend on its arguments alone.
	conditions []*node // of those, in the order that they were met
	assumed    []bool  // of the first conditions
}

func newTranslator(v vec.V) *translator {
	return &translator{V: v, variables: map[types.Object]value{}, blocks: []*block{newBlock()}}
}

func (t *translator) refuse(why string) {
	log.Fatalf("%s: cannot translate %s", twin.Files.Position(t.at), why)
}

// Package emits the twin of each function whose comment has the directive.
func Package(m vec.Machine, p twin.Package) {
	for _, name := range p.Scope().Names() {
		f := twin.Functions[p.Lookup(name)]
		if f != nil && f.Doc != nil && slices.ContainsFunc(f.Doc.List, func(c *ast.Comment) bool { return c.Text == "//simd:translate" }) {
			vec.Emit(m, name, func(v vec.V) { routine(v, p.Lookup(name).(*types.Func)) })
		}
	}
}

func routine(v vec.V, f *types.Func, assumed ...bool) {
	t := newTranslator(v)
	t.assumed = assumed
	var arguments []value
	for parameter := range f.Signature().Params().Variables() {
		arguments = append(arguments, t.argument(parameter))
	}
	for i, result := range t.inline(f, arguments) {
		t.effect(func(x []any) { t.Store(t.Result(i), x[0], 1) }, result.(lanes).node)
	}
	if len(t.conditions) == len(assumed) {
		t.blocks[0].run()
		return
	}
	holds, done := v.NewLabel(), v.NewLabel()
	v.JumpIfAny(v.New(t.conditions[len(assumed)].evaluate()), holds)
	v.Scope(func() { routine(v, f, append(assumed, false)...) })
	v.Jump(done)
	v.Mark(holds)
	v.Scope(func() { routine(v, f, append(assumed, true)...) })
	v.Mark(done)
}

// Call emits a function of floats that has no loop and one result, for a twin that is written by hand.
func Call(v vec.V, p twin.Package, name string, arguments ...vec.Vec) (result vec.Vec) {
	t := newTranslator(v)
	var values []value
	for _, x := range arguments {
		values = append(values, lanes{node: &node{value: x}})
	}
	t.effect(func(x []any) { result = x[0] }, t.inline(p.Lookup(name).(*types.Func), values)[0].(lanes).node)
	t.blocks[0].run()
	return result
}

func (t *translator) inline(f *types.Func, arguments []value) []value {
	declaration, results := twin.Functions[f], f.Signature().Results()
	if declaration == nil {
		t.refuse("a call of " + f.FullName())
	}
	for i, x := range arguments {
		t.bind(f.Signature().Params().At(i), x)
	}
	for result := range results.Variables() {
		t.bind(result, t.number(0))
	}
	return t.statements(declaration.Body.List)
}

// bind rounds a product, so that a variable has one value wherever it is used.
func (t *translator) bind(variable types.Object, x value) {
	if l, ok := x.(lanes); ok {
		l.fusable = false
		x = l
	}
	t.variables[variable] = x
}

// statements returns what they return, or nil.
func (t *translator) statements(list []ast.Stmt) []value {
	for i, s := range list {
		t.at = s.Pos()
		switch s := s.(type) {
		case *ast.AssignStmt:
			t.assignment(s)
		case *ast.DeclStmt:
			for _, spec := range s.Decl.(*ast.GenDecl).Specs {
				t.declaration(spec.(*ast.ValueSpec))
			}
		case *ast.ExprStmt:
			t.expression(s.X)
		case *ast.RangeStmt:
			t.rangeLoop(s)
		case *ast.BlockStmt:
			return t.statements(slices.Concat(s.List, list[i+1:]))
		case *ast.IfStmt:
			return t.branch(s, list[i+1:])
		case *ast.ReturnStmt:
			if s.Results == nil {
				t.refuse("a bare return")
			}
			return t.expressions(s.Results)
		default:
			t.refuse("this kind of statement")
		}
	}
	return nil
}

func (t *translator) declaration(spec *ast.ValueSpec) {
	for i, name := range spec.Names {
		if variable, ok := twin.Info.Defs[name].(*types.Var); ok && spec.Values != nil {
			t.bind(variable, t.expression(spec.Values[i]))
		} else if ok {
			t.bind(variable, t.zero(variable.Type()))
		}
	}
}

func (t *translator) assignment(s *ast.AssignStmt) {
	values := t.expressions(s.Rhs)
	if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
		values[0] = t.binary(t.expression(s.Lhs[0]), s.Tok-token.ADD_ASSIGN+token.ADD, values[0])
	}
	for i, target := range s.Lhs {
		switch target := target.(type) {
		case *ast.Ident:
			t.bind(twin.Info.ObjectOf(target), values[i])
		case *ast.IndexExpr:
			t.store(t.expression(target.X).(slice), t.expression(target.Index).(form), values[i].(lanes))
		default:
			t.refuse("this assignment")
		}
	}
}

// branch reads an if and the statements after it. Unless its way is assumed, it computes both, and chooses
// between what they assign, or between what they and the rest return.
func (t *translator) branch(s *ast.IfStmt, rest []ast.Stmt) []value {
	if s.Init != nil {
		t.statements([]ast.Stmt{s.Init})
	}
	var otherwise []ast.Stmt
	if s.Else != nil {
		otherwise = append(otherwise, s.Else)
	}
	test := t.expression(s.Cond)
	if holds, known := test.(bool); known {
		return t.statements(slices.Concat(map[bool][]ast.Stmt{true: s.Body.List, false: otherwise}[holds], rest))
	}
	condition, before := test.(lanes), maps.Clone(t.variables)
	if condition.level == 0 && t.level() > 0 {
		if t.assumes(condition.node) != condition.negated {
			otherwise = s.Body.List
		}
		return t.statements(slices.Concat(otherwise, rest))
	}
	t.branches++
	results, taken := t.statements(s.Body.List), t.variables
	if t.variables = before; results != nil {
		for i, other := range t.statements(slices.Concat(otherwise, rest)) {
			results[i] = t.choose(condition, results[i].(lanes), other.(lanes))
		}
		t.branches--
		return results
	}
	if t.statements(otherwise) != nil {
		t.refuse("a return in an else alone")
	}
	for _, variable := range assigned(s) {
		t.bind(variable, t.choose(condition, taken[variable].(lanes), t.variables[variable].(lanes)))
	}
	t.branches--
	return t.statements(rest)
}

// assumes returns false for a condition that is still to be assumed.
func (t *translator) assumes(condition *node) bool {
	if !slices.Contains(t.conditions, condition) {
		t.conditions = append(t.conditions, condition)
	}
	k := slices.Index(t.conditions, condition)
	return k < len(t.assumed) && t.assumed[k]
}

// assigned lists the variables from outside a statement that it sets.
func assigned(s ast.Stmt) (variables []types.Object) {
	for n := range ast.Preorder(s) {
		if assignment, ok := n.(*ast.AssignStmt); ok {
			for _, target := range assignment.Lhs {
				name, _ := target.(*ast.Ident)
				if variable := twin.Info.Uses[name]; variable != nil && variable.Pos() < s.Pos() && !slices.Contains(variables, variable) {
					variables = append(variables, variable)
				}
			}
		}
	}
	return variables
}
