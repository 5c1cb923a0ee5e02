package translate

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// rangeLoop makes a vector loop of the innermost loop.
func (t *translator) rangeLoop(s *ast.RangeStmt) {
	over := t.expression(s.X)
	length, isInt := over.(form)
	if !isInt {
		length = over.(slice).length
	}
	body := func(i form) {
		if s.Key != nil {
			t.bind(twin.Info.Defs[s.Key.(*ast.Ident)], i)
		}
		if s.Value != nil {
			t.bind(twin.Info.Defs[s.Value.(*ast.Ident)], t.load(over.(slice), i))
		}
		if t.statements(s.Body.List) != nil {
			t.refuse("a return from a loop")
		}
	}
	if !hasLoop(s.Body) {
		t.vectorLoop(length, assigned(s), body)
		return
	}
	if assigned(s) != nil {
		t.refuse("a variable that an outer loop carries")
	}
	counter := &node{level: t.level() + 1}
	b := t.within(func() { body(formOf(counter)) })
	t.effect(func(x []any) { t.Each(x[0], 1, func(i vec.Int) { counter.value = i; b.run() }) }, t.integer(length))
}

func hasLoop(body ast.Node) (found bool) {
	for n := range ast.Preorder(body) {
		_, isLoop := n.(*ast.RangeStmt)
		name, _ := n.(*ast.Ident)
		f := twin.Functions[twin.Info.Uses[name]]
		found = found || isLoop || name != nil && name.Name == "copy" || f != nil && hasLoop(f.Body)
	}
	return found
}

// A vectorLoop takes its elements in pieces.
type vectorLoop struct {
	*translator
	counter  *node
	body     *block
	unrolled bool    // its length is a few whole vectors
	cursors  []*node // pointers that move with the counter
	sums     []sum

	// The piece that is being emitted has so many lanes, and starts so many elements after the counter.
	lanes, first int
	store        func(to vec.Mem, x vec.Operand)
}

// A sum is a variable that the loop adds to, or raises or lowers.
type sum struct {
	before, carried, after *node
	fold                   vec.Op
}

var folds = map[vec.Op]vec.Op{
	vec.Add: vec.Add, vec.Sub: vec.Add, vec.AddProduct: vec.Add, vec.SubProduct: vec.Add,
	vec.Min: vec.Min, vec.Max: vec.Max, vec.AtMost: vec.AtMost, vec.AtLeast: vec.AtLeast,
}

func (t *translator) vectorLoop(length form, carried []types.Object, read func(i form)) {
	if t.loop != nil || t.branches > 0 {
		t.refuse("a loop under a condition")
	}
	l, stores := &vectorLoop{translator: t, counter: &node{level: t.level() + 1}}, t.stores
	l.unrolled = len(length.terms) == 0 && length.constant%t.Lanes == 0 && length.constant <= 4*t.Lanes && carried == nil
	t.loop = l
	l.body = t.within(func() {
		for _, variable := range carried {
			l.sums = append(l.sums, sum{before: t.variables[variable].(lanes).node, carried: &node{level: t.level()}})
			l.sums[len(l.sums)-1].before.use()
			t.bind(variable, lanes{node: l.sums[len(l.sums)-1].carried})
		}
		read(formOf(l.counter))
	})
	t.loop = nil
	for i, variable := range carried {
		s, update := &l.sums[i], t.variables[variable].(lanes).node
		update.use()
		if s.fold = folds[update.op]; s.fold == 0 || update.from[0] != s.carried || s.carried.uses != 1 {
			t.refuse(variable.Name() + ", which is no sum, least or greatest")
		}
		s.after = &node{level: t.level(), uses: 1}
		t.bind(variable, lanes{node: s.after})
	}
	// The ends of short rows matter, and overlapping takes the fewest steps.
	overlaps := t.level() > 0 && t.Indexes && carried == nil && t.stores == stores+1 && l.body.nodes[len(l.body.nodes)-1].stores == stores
	t.effect(func(x []any) {
		l.store = func(to vec.Mem, x vec.Operand) { t.Store(to, x, l.lanes) }
		switch {
		case l.unrolled:
			l.run(length.constant, nil)
		case overlaps:
			l.overlap(x[0])
		default:
			l.count(x[0])
		}
	}, t.integer(length))
}

// address is translator.address for an index of the counter plus rest.
func (l *vectorLoop) address(s slice, rest form, size int) *node {
	index, scale := l.counter, size
	if l.unrolled && len(rest.terms) == 1 { // the counter is a constant, which frees the index
		index, scale = l.scaled(term{rest.terms[0].node, rest.terms[0].factor * size}, size)
		rest.terms = nil
	}
	s = l.moved(s, rest)
	if start := (vec.Mem{Offset: s.offset, Size: size}); !l.unrolled && !l.Indexes {
		cursor := l.node([3]any{"cursor", start, &l.counter}, l.level()-1, func(x []any) any { start.Base = x[0]; return l.Pointer(start) }, s.base)
		if !slices.Contains(l.cursors, cursor) {
			l.cursors = append(l.cursors, cursor)
		}
		return l.node("at", l.level(), func(x []any) any { return x[0].(vec.Mem).Next(l.first) }, cursor)
	}
	return l.node([3]int{s.offset, size, scale}, l.level(), func(x []any) any {
		return vec.Mem{Base: x[0], Index: x[1], Scale: scale, Offset: s.offset, Size: size}.Next(l.first)
	}, s.base, index)
}

// run emits so many elements. parts has, for each sum, a register for each vector of them.
func (l *vectorLoop) run(elements int, parts [][]vec.Vec) {
	l.lanes = min(elements, l.Lanes)
	for l.first = 0; l.first < elements; l.first += l.lanes {
		for i, s := range l.sums {
			s.carried.value = parts[i][l.first/l.Lanes]
		}
		l.body.run()
	}
	for _, cursor := range l.cursors {
		if cursor.uses > 0 {
			l.Advance(cursor.value.(vec.Mem), elements)
		}
	}
}

func (l *vectorLoop) overlap(n vec.Number) {
	l.Switch(l.NewInt(n), append(l.Pieces(), 0), func(lanes int) {
		if lanes == 0 {
			return
		}
		l.Overlap(n, lanes, func(i vec.Int) (store func()) {
			l.counter.value, l.store = i, func(to vec.Mem, x vec.Operand) {
				if from, ok := x.(vec.Mem); ok {
					x = l.Read(from)
				}
				store = func() { l.Store(to, x, lanes) }
			}
			l.run(lanes, nil)
			return store
		})
	})
}

// count keeps few sums in several parts, so that an addition need not wait for the last.
func (l *vectorLoop) count(n vec.Number) {
	i, parts := l.NewInt(0), make([][]vec.Vec, len(l.sums))
	l.counter.value = i
	steps := func(steps ...int) { l.Steps(i, n, slices.Compact(steps), func(step int) { l.run(step, parts) }) }
	if l.sums == nil {
		steps(l.Pieces()...)
		return
	}
	vectors := max(1, 4/len(l.sums))
	for k, s := range l.sums {
		start := s.before.value
		if s.fold == vec.Add {
			start = 0
		}
		parts[k] = l.Repeated(start, vectors)
	}
	steps(vectors*l.Lanes, l.Lanes)
	for k, s := range l.sums {
		s.after.value = l.New(l.Do(s.fold, s.before.value, l.Reduce(s.fold, parts[k]...)))
		parts[k] = []vec.Vec{s.after.value}
	}
	steps(1)
}
