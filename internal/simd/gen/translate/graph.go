package translate

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A node is a value or an effect. A vector loop's nodes are emitted once for each size of piece.
type node struct {
	from  []*node
	emit  func(from []any) any
	value any // from the last emit: an Operand, a Number or a Mem

	level    int // the number of loops round it
	uses     int
	op       vec.Op
	constant vec.Constant
	// A load may be left to its one user, if no store lies between them.
	stores     int
	afterStore bool
}

// A block is the body of a function or of a loop.
type block struct {
	nodes []*node
	known map[string]*node
}

func newBlock() *block { return &block{known: map[string]*node{}} }

func (b *block) run() {
	for _, n := range b.nodes {
		if n.uses > 0 {
			n.value = n.emit(vec.List(len(n.from), func(i int) any { return n.from[i].value }))
		}
	}
}

// evaluate emits a node by itself.
func (n *node) evaluate() any {
	return n.emit(vec.List(len(n.from), func(i int) any { return n.from[i].evaluate() }))
}

// level is that of the innermost open block.
func (t *translator) level() int { return len(t.blocks) - 1 }

// node returns the one node of that name and those operands. It lies as deep as they do, and at least at a level.
func (t *translator) node(name any, level int, emit func(from []any) any, from ...*node) *node {
	key := fmt.Sprintf("%T %[1]v", name)
	for _, operand := range from {
		key, level = fmt.Sprintf("%s %p", key, operand), max(level, operand.level)
	}
	b := t.blocks[level]
	if b.known[key] == nil {
		b.known[key] = &node{from: from, emit: emit, level: level, stores: t.stores}
		b.nodes = append(b.nodes, b.known[key])
	}
	return b.known[key]
}

// effect adds a node that is emitted, here, though nothing uses it.
func (t *translator) effect(emit func(from []any), from ...*node) {
	t.node(len(t.blocks[t.level()].nodes), t.level(), func(x []any) any { emit(x); return nil }, from...).use()
}

func (n *node) use() {
	if n.uses++; n.uses > 1 {
		return
	}
	for _, operand := range n.from {
		operand.afterStore = operand.afterStore || operand.stores != n.stores
		operand.use()
	}
}

// within opens a block for what read reads.
func (t *translator) within(read func()) *block {
	b := newBlock()
	t.blocks = append(t.blocks, b)
	read()
	t.blocks = t.blocks[:t.level()]
	return b
}

// given returns the node of a Number that needs no instruction.
func (t *translator) given(x any) *node {
	n := t.node(fmt.Sprintf("%#v", x), 0, func([]any) any { return x })
	n.value = x
	return n
}
