package translate

import (
	"go/ast"
	"go/token"
	"go/types"
	"math/bits"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A form is an int, as a constant plus multiples of nodes.
type form struct {
	constant int
	terms    []term
}

type term struct {
	*node
	factor int
}

func formOf(n *node) form { return form{terms: []term{{n, 1}}} }

// plus adds a multiple of g.
func (f form) plus(g form, factor int) form {
	f = form{f.constant + factor*g.constant, slices.Clone(f.terms)}
	for _, x := range g.terms {
		if i := slices.IndexFunc(f.terms, func(y term) bool { return x.node == y.node }); i >= 0 {
			f.terms[i].factor += factor * x.factor
		} else {
			f.terms = append(f.terms, term{x.node, factor * x.factor})
		}
	}
	f.terms = slices.DeleteFunc(f.terms, func(x term) bool { return x.factor == 0 })
	slices.SortStableFunc(f.terms, func(x, y term) int { return x.level - y.level })
	return f
}

func (t *translator) combine(f form, op token.Token, g form) form {
	switch {
	case op == token.ADD:
		return f.plus(g, 1)
	case op == token.SUB:
		return f.plus(g, -1)
	case op == token.MUL && len(g.terms) == 0:
		return form{}.plus(f, g.constant)
	case op == token.MUL && len(f.terms) == 0:
		return form{}.plus(g, f.constant)
	case op == token.QUO && len(g.terms) == 0 && bits.OnesCount(uint(g.constant)) == 1:
		return formOf(t.compute(t.integer(f), token.SHR, t.given(bits.TrailingZeros(uint(g.constant)))))
	case op != token.MUL:
		t.refuse(op.String() + " of these ints")
	}
	return formOf(t.compute(t.integer(f), op, t.integer(g)))
}

func (t *translator) compute(a *node, op token.Token, b *node) *node {
	if t.loop != nil && (a == t.loop.counter || b == t.loop.counter) {
		t.refuse("the element's number in anything but an index of stride 1")
	}
	return t.node(op, 0, func(x []any) any { return t.Compute(nil, x[0], op, x[1]) }, a, b)
}

// integer returns a form as a Number.
func (t *translator) integer(f form) *node {
	switch {
	case len(f.terms) == 0:
		return t.given(f.constant)
	case f.constant != 0:
		return t.compute(t.integer(form{terms: f.terms}), token.ADD, t.given(f.constant))
	case len(f.terms) > 1:
		return t.addTerms(t.register(form{terms: f.terms[:1]}), f.terms[1:])
	case f.terms[0].factor != 1:
		return t.compute(f.terms[0].node, token.MUL, t.given(f.terms[0].factor))
	}
	return f.terms[0].node
}

// register returns a form as an Int.
func (t *translator) register(f form) *node {
	n := t.integer(f)
	if n.value == nil && (t.loop == nil || n != t.loop.counter) { // it is not given
		return n
	}
	return t.compute(n, token.ASSIGN, t.given(0))
}

// scaled parts a term into a register and the greatest scale that an address has for it, given a unit.
func (t *translator) scaled(x term, unit int) (index *node, scale int) {
	scale = min(8, x.factor/unit&-(x.factor/unit))
	return t.register(form{terms: []term{{x.node, x.factor / scale}}}), scale
}

func (t *translator) addTerms(sum *node, terms []term) *node {
	for _, x := range terms {
		index, scale := t.scaled(x, 1)
		sum = t.node([2]any{"sum", scale}, 0, func(x []any) any { return t.Address(nil, vec.Mem{Base: x[0], Index: x[1], Scale: scale}) }, sum, index)
	}
	return sum
}

// A slice is also an array, or a pointer to one.
type slice struct {
	base    *node
	offset  int // in bytes
	element types.Type
	length  form
}

func (t *translator) argument(parameter *types.Var) value {
	name, of := parameter.Name(), parameter.Type()
	if s, ok := of.(*types.Slice); ok {
		return slice{t.node(name, 0, func([]any) any { return t.Array(name).Base }), 0, s.Elem(), formOf(t.given(t.Length(name)))}
	}
	if is(of, types.Int) {
		return formOf(t.given(t.Argument(name)))
	}
	if _, ok := of.(*types.TypeParam); !ok {
		t.refuse("the argument " + name)
	}
	return lanes{node: t.node(name, 0, func([]any) any { return t.Scalar(name) })}
}

func (t *translator) sizeOf(element types.Type) int {
	if array, ok := element.Underlying().(*types.Array); ok {
		return int(array.Len()) * t.sizeOf(array.Elem())
	}
	return t.Twin.ElementSize(element)
}

func (t *translator) moved(s slice, by form) slice {
	bytes := form{}.plus(by, t.sizeOf(s.element))
	return slice{t.addTerms(s.base, bytes.terms), s.offset + bytes.constant, s.element, s.length.plus(by, -1)}
}

func (t *translator) cut(s slice, low, high ast.Expr) slice {
	if high != nil {
		s.length = t.expression(high).(form)
	}
	if low != nil {
		s = t.moved(s, t.expression(low).(form))
	}
	return s
}

func (t *translator) element(s slice, index ast.Expr) value {
	if array, ok := s.element.Underlying().(*types.Array); ok {
		s = t.moved(s, t.expression(index).(form))
		return slice{s.base, s.offset, array.Elem(), form{constant: int(array.Len())}}
	}
	if inner, ok := index.(*ast.IndexExpr); ok && is(twin.Info.TypeOf(index), types.Int32) {
		return t.gather(s, t.address(t.expression(inner.X).(slice), t.expression(inner.Index).(form)))
	}
	return t.load(s, t.expression(index).(form))
}

// address returns the node of a Mem. It is at the vector loop's level if it differs between elements.
func (t *translator) address(s slice, i form) *node {
	if t.loop == nil || !slices.Contains(i.terms, term{t.loop.counter, 1}) {
		return t.place(t.moved(s, i))
	}
	return t.loop.address(s, i.plus(formOf(t.loop.counter), -1), t.sizeOf(s.element))
}

// place returns the node of a slice's first element.
func (t *translator) place(s slice) *node {
	size := t.sizeOf(s.element)
	return t.node([2]int{s.offset, size}, 0, func(x []any) any { return vec.Mem{Base: x[0], Offset: s.offset, Size: size} }, s.base)
}

func (t *translator) varies(n *node) bool { return t.loop != nil && n.level == t.level() }

// load leaves a vector loop if it can, but no other loop, which might store there.
func (t *translator) load(s slice, i form) value {
	address, level, l := t.address(s, i), t.level(), t.loop
	name, varies := [2]any{"load", t.stores}, t.varies(address)
	if l != nil && !varies {
		level--
	}
	if is(s.element, types.Int) && !varies {
		return formOf(t.node(name, level, func(x []any) any { return t.LoadInt(x[0].(vec.Mem)) }, address))
	}
	t.needLanes(s)
	var n *node
	n = t.node(name, level, func(x []any) any {
		switch from := x[0].(vec.Mem); {
		case !varies || l.lanes == 1: // so that a sum's lanes stay alike
			return t.Broadcast(from)
		case n.uses > 1 || n.afterStore || l.lanes*from.Size < t.Lanes*t.Size:
			return t.Load(from, l.lanes)
		}
		return x[0]
	}, address)
	if is(s.element, types.Float32) && t.Size == 8 {
		return t.apply(vec.Widen, lanes{node: n})
	}
	return lanes{node: n, int32s: is(s.element, types.Int32)}
}

func (t *translator) needLanes(s slice) {
	if _, ok := s.element.(*types.TypeParam); !ok && !is(s.element, types.Int32) && !is(s.element, types.Float32) {
		t.refuse("a vector of " + s.element.String())
	}
}

func (t *translator) gather(s slice, offsets *node) lanes {
	if _, ok := s.element.(*types.TypeParam); !ok || !t.varies(offsets) {
		t.refuse("this gather")
	}
	l := t.loop
	return lanes{node: t.node(t.stores, 0, func(x []any) any { return t.Gather(x[0].(vec.Mem), x[1].(vec.Mem), l.lanes) }, t.place(s), offsets)}
}

func (t *translator) store(s slice, i form, x lanes) {
	t.needLanes(s)
	address, l := t.address(s, i), t.loop
	if t.branches > 0 || l != nil && !t.varies(address) {
		t.refuse("a store under a condition, or of all elements to one place")
	}
	t.effect(func(x []any) {
		if l == nil {
			t.Store(x[0].(vec.Mem), x[1], 1)
		} else {
			l.store(x[0].(vec.Mem), x[1])
		}
	}, address, x.node)
	t.stores++
}
