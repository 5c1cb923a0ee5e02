package translate

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// lanes are a float, an int32 or a bool of each element.
type lanes struct {
	*node
	int32s  bool
	negated bool // a mask stands for its opposite
	fusable bool // a product that Go lets an addition take unrounded
}

var (
	floatOps = map[token.Token]vec.Op{token.ADD: vec.Add, token.SUB: vec.Sub, token.MUL: vec.Mul, token.QUO: vec.Div}
	int32Ops = map[token.Token]vec.Op{token.ADD: vec.AddInt32, token.SUB: vec.SubInt32, token.MUL: vec.MulInt32, token.XOR: vec.Xor}
	// The functions that are one op. The rest of package lane is inlined.
	functionOps = map[string]vec.Op{
		"min": vec.Min, "max": vec.Max, "lane.AtMost": vec.AtMost, "lane.AtLeast": vec.AtLeast,
		"lane.Floor": vec.Floor, "lane.Round": vec.Round, "lane.Sqrt": vec.Sqrt,
	}
)

func is(t types.Type, kind types.BasicKind) bool {
	return types.Identical(types.Default(t), types.Typ[kind])
}

func (t *translator) number(x float64) lanes { return t.vector(t.Constant(x)) }

// vector keeps the constants in registers if they are few.
func (t *translator) vector(c vec.Constant) lanes {
	const few = 4
	n := t.node(c, 0, func([]any) any {
		others := slices.DeleteFunc(slices.Clone(t.blocks[0].nodes), func(n *node) bool { return n.constant == "" || n.uses == 0 })
		if t.stores > 0 && len(others) <= few {
			return t.Held(c)
		}
		return c
	})
	n.constant = c
	return lanes{node: n}
}

func (t *translator) zero(of types.Type) value { return t.constant(constant.MakeInt64(0), of) }

func (t *translator) constant(c constant.Value, of types.Type) value {
	whole, _ := constant.Int64Val(constant.ToInt(c))
	x, _ := constant.Float64Val(c)
	switch {
	case is(of, types.Int):
		return form{constant: int(whole)}
	case is(of, types.Int32):
		return lanes{node: t.vector(vec.Int32(int(whole))).node, int32s: true}
	}
	return t.number(x)
}

func (t *translator) expressions(list []ast.Expr) (values []value) {
	for _, e := range list {
		x := t.expression(e)
		if several, ok := x.([]value); ok {
			values = append(values, several...)
		} else {
			values = append(values, x)
		}
	}
	return values
}

func (t *translator) expression(e ast.Expr) value {
	if known := twin.Info.Types[e]; known.Value != nil {
		return t.constant(known.Value, known.Type)
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if x, ok := t.variables[twin.Info.Uses[e]]; ok {
			return x
		}
	case *ast.BinaryExpr:
		return t.binary(t.expression(e.X), e.Op, t.expression(e.Y))
	case *ast.UnaryExpr:
		switch x, _ := t.expression(e.X).(lanes); {
		case e.Op == token.NOT:
			return not(x)
		case e.Op == token.SUB && x.node != nil && !x.int32s:
			return t.negative(x)
		}
	case *ast.IndexExpr:
		return t.element(t.expression(e.X).(slice), e.Index)
	case *ast.SliceExpr:
		return t.cut(t.expression(e.X).(slice), e.Low, e.High)
	case *ast.CallExpr:
		if twin.Info.Types[e.Fun].IsType() {
			return t.convert(e.Args[0], twin.Info.TypeOf(e))
		}
		return t.call(callee(e.Fun), t.expressions(e.Args))
	}
	t.refuse(types.ExprString(e))
	return nil
}

func callee(e ast.Expr) types.Object {
	switch e := e.(type) {
	case *ast.IndexExpr:
		return callee(e.X)
	case *ast.SelectorExpr:
		return callee(e.Sel)
	}
	return twin.Info.Uses[e.(*ast.Ident)]
}

func (t *translator) call(f types.Object, arguments []value) value {
	name, x := f.Name(), func(i int) lanes { return arguments[i].(lanes) }
	if f.Pkg() != nil {
		name = f.Pkg().Name() + "." + name
	}
	if result := t.onFormat(name, arguments); result != nil {
		return result
	}
	switch op, isOp := functionOps[name]; {
	case isOp && len(arguments) == 1:
		return t.apply(op, x(0))
	case isOp && len(arguments) == 2 && !x(0).int32s:
		return t.apply(op, x(0), x(1))
	case name == "lane.Within":
		return t.apply(vec.AtMost, t.apply(vec.AtLeast, x(0), x(1)), x(2))
	case name == "lane.Abs":
		return t.apply(vec.And, x(0), t.vector(t.Magnitudes()))
	case name == "lane.Choose":
		return t.choose(x(0), x(1), x(2))
	case name == "lane.Top": // the mask drops what a shift of float64 lanes brings from a neighbour
		bits := arguments[1].(form).constant
		shifted := t.apply(vec.ShiftRight, x(0), lanes{node: t.given(32 - bits)})
		return t.apply(vec.And, shifted, lanes{node: t.given(vec.Int32(1<<bits - 1))})
	case name == "len":
		return arguments[0].(slice).length
	case name == "copy":
		dst, src := arguments[0].(slice), arguments[1].(slice)
		t.vectorLoop(dst.length, nil, func(i form) { t.store(dst, i, t.load(src, i).(lanes)) })
		return dst.length
	}
	function, ok := f.(*types.Func)
	if !ok {
		t.refuse("this call of " + name)
	}
	results := t.inline(function, arguments)
	if len(results) == 1 {
		return results[0]
	}
	return results
}

func (t *translator) convert(e ast.Expr, to types.Type) value {
	if c := twin.Info.Types[e].Value; c != nil {
		return t.constant(c, to)
	}
	x, from := t.expression(e), twin.Info.TypeOf(e)
	l, isLanes := x.(lanes)
	_, isSlice := x.(slice)
	_, toT := to.(*types.TypeParam)
	switch {
	case isSlice: // to a pointer to an array
		return x
	case is(from, types.Int) && is(to, types.Int32):
		return lanes{node: t.node("spread", 0, func(x []any) any { return t.Spread(x[0]) }, t.register(x.(form))), int32s: true}
	case isLanes && !l.int32s && is(to, types.Int32):
		return lanes{node: t.apply(vec.Truncate, l).node, int32s: true}
	case l.int32s && toT:
		return lanes{node: t.apply(vec.ToFloat, l).node}
	case !isLanes || !toT:
		t.refuse("a conversion from " + from.String() + " to " + to.String())
	}
	return lanes{node: l.node}
}

func (t *translator) binary(x value, op token.Token, y value) value {
	if f, ok := x.(form); ok {
		return t.combine(f, op, y.(form))
	}
	a, b := x.(lanes), y.(lanes)
	fuses := func(product, other lanes) bool { return product.fusable && product.level >= other.level }
	switch {
	case a.int32s && int32Ops[op] != 0:
		return t.apply(int32Ops[op], a, b)
	case a.int32s:
	case (op == token.ADD || op == token.SUB) && fuses(b, a):
		return t.apply(vec.AddProduct+vec.Op(op-token.ADD), a, lanes{node: b.from[0]}, lanes{node: b.from[1]})
	case op == token.ADD && fuses(a, b):
		return t.binary(b, op, a)
	case op == token.SUB && a.fusable && b.constant != "":
		return t.binary(t.negative(b), token.ADD, a)
	case floatOps[op] != 0:
		result := t.apply(floatOps[op], a, b)
		result.fusable = op == token.MUL
		return result
	case op == token.EQL:
		return t.apply(vec.Equal, a, b)
	case op == token.NEQ:
		return not(t.apply(vec.Equal, a, b))
	case op == token.LSS:
		return t.apply(vec.Less, a, b)
	case op == token.LEQ:
		return t.apply(vec.LessOrEqual, a, b)
	case op == token.GTR:
		return t.apply(vec.Less, b, a)
	case op == token.GEQ:
		return t.apply(vec.LessOrEqual, b, a)
	case op == token.LAND:
		return t.and(a, b)
	case op == token.LOR:
		return not(t.and(not(a), not(b)))
	}
	t.refuse("this " + op.String())
	return nil
}

func (t *translator) negative(x lanes) lanes {
	if c := x.constant; c != "" {
		return t.vector(c[:t.Size-1] + vec.Constant([]byte{c[t.Size-1] ^ 0x80}))
	}
	return t.apply(vec.Xor, x, t.vector(t.Signs()))
}

func not(mask lanes) lanes {
	mask.negated = !mask.negated
	return mask
}

// and takes a mask, and a mask or numbers.
func (t *translator) and(mask, x lanes) lanes {
	switch {
	case mask.negated && x.negated:
		return not(t.apply(vec.Or, mask, x))
	case mask.negated:
		return t.apply(vec.AndNot, x, mask)
	case x.negated:
		return t.apply(vec.AndNot, mask, x)
	}
	return t.apply(vec.And, mask, x)
}

func (t *translator) choose(mask, yes, no lanes) lanes {
	switch zero := t.number(0).node; {
	case yes.int32s || yes.negated || no.negated:
		t.refuse("a choice of anything but floats")
	case no.node == zero:
		return t.and(mask, yes)
	case yes.node == zero:
		return t.and(not(mask), no)
	case mask.negated:
		yes, no = no, yes
	}
	return t.apply(vec.Select, mask, yes, no)
}

// apply overwrites the first operand where that saves a vector loop a copy, and where the loop carries it.
func (t *translator) apply(op vec.Op, operands ...lanes) lanes {
	var from []*node
	for _, x := range operands {
		from = append(from, x.node)
	}
	var n *node
	l := t.loop
	n = t.node(op, 0, func(x []any) any {
		_, inMemory := x[0].(vec.Mem)
		isWhole := l != nil && (l.lanes == t.Lanes || from[0].emit == nil) // a piece may have too small a register
		spent := isWhole && from[0].uses == 1 && from[0].level == n.level && !inMemory && from[0].constant == ""
		switch fuses := op == vec.AddProduct || op == vec.SubProduct; {
		case fuses && spent:
			return t.Into(x[0], op, x[1:]...)
		case fuses:
			return t.Into(t.New(x[0]), op, x[1:]...)
		case spent && (op == vec.Select || from[0].emit == nil):
			return t.Into(x[0], op, x...)
		}
		return t.Do(op, x...)
	}, from...)
	n.op = op
	return lanes{node: n, int32s: operands[0].int32s}
}
