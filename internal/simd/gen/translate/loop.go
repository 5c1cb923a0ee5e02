package translate

import (
	"go/ast"
	"go/token"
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
	lines    []*node // the pointers that the counter indexes
	sums     []sum

	// The piece that is being emitted has so many lanes, and starts so many elements after at.
	lanes, first int
	at           []vec.Mem // in each line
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
		switch lines := vec.List(len(l.lines), func(k int) vec.Mem { return l.lines[k].value.(vec.Mem) }); {
		case l.unrolled:
			l.run(length.constant, lines, nil)
		case overlaps:
			l.overlap(x[0], lines)
		case carried != nil:
			l.sum(x[0], lines)
		default:
			t.Steps(x[0], t.Pieces(), func(step int, at []vec.Mem) { l.run(step, at, nil) }, lines...)
		}
	}, t.integer(length))
}

// address is translator.address for an index of the counter plus rest.
func (l *vectorLoop) address(s slice, rest form, size int) *node {
	if l.unrolled && len(rest.terms) == 1 { // the counter is a constant, which frees the index
		index, scale := l.scaled(term{rest.terms[0].node, rest.terms[0].factor * size}, size)
		offset := s.offset + rest.constant*size
		return l.node([3]int{offset, size, scale}, l.level(), func(x []any) any {
			return vec.Mem{Base: x[0], Index: x[1], Scale: scale, Offset: offset, Size: size}.Next(l.first)
		}, s.base, index)
	}
	line := l.place(l.moved(s, rest))
	if !slices.Contains(l.lines, line) {
		l.lines = append(l.lines, line)
		line.use()
	}
	return l.node("at", l.level(), func([]any) any { return l.at[slices.Index(l.lines, line)].Next(l.first) }, line)
}

// run emits so many elements. parts has, for each sum, a register for each vector of them.
func (l *vectorLoop) run(elements int, at []vec.Mem, parts [][]vec.Vec) {
	l.lanes, l.at = min(elements, l.Lanes), at
	for l.first = 0; l.first < elements; l.first += l.lanes {
		for i, s := range l.sums {
			s.carried.value = parts[i][l.first/l.Lanes]
		}
		l.body.run()
	}
}

// overlap covers n with pieces of the greatest size that fits. The last is computed first and stored last,
// since the loop may read what it writes.
func (l *vectorLoop) overlap(n vec.Number, lines []vec.Mem) {
	l.Switch(l.NewInt(n), append(l.Pieces(), 0), func(lanes int) {
		compute := func(i vec.Int) (store func()) {
			l.store = func(to vec.Mem, x vec.Operand) {
				if from, ok := x.(vec.Mem); ok {
					x = l.Read(from)
				}
				store = func() { l.Store(to, x, lanes) }
			}
			l.run(lanes, vec.List(len(lines), func(k int) vec.Mem { return lines[k].At(i) }), nil)
			return store
		}
		if lanes > 0 {
			last := l.Compute(nil, n, token.SUB, lanes)
			store := compute(last)
			l.Each(last, lanes, func(i vec.Int) { compute(i)() })
			store()
		}
	})
}

// sum keeps few sums in several parts, so that an addition need not wait for the last.
func (l *vectorLoop) sum(n vec.Number, lines []vec.Mem) {
	vectors, parts := max(1, 4/len(l.sums)), make([][]vec.Vec, len(l.sums))
	for k, s := range l.sums {
		start := s.before.value
		if s.fold == vec.Add {
			start = 0
		}
		parts[k] = l.Repeated(start, vectors)
	}
	l.Sum(n, vectors, func(step int, at []vec.Mem) { l.run(step, at, parts) }, func() {
		for k, s := range l.sums {
			s.after.value = l.New(l.Do(s.fold, s.before.value, l.Reduce(s.fold, parts[k]...)))
			parts[k] = []vec.Vec{s.after.value}
		}
	}, lines...)
}
