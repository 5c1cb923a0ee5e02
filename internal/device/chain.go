package device

// A Chain is elementwise functions for one launch. Each thread keeps its values in rows, the operands' first.
type Chain struct {
	Operands []ChainOperand
	Steps    []ChainStep // of which the last gives the result
}

// A ChainOperand is part of an array, or a number if Ptr is 0.
type ChainOperand struct {
	Ptr    Ptr
	Axes   []Axis
	Number float64
}

// A ChainStep fills a row from two others, by a function in formulas.cuh.
type ChainStep struct {
	Formula  uint32
	To, A, B int
}

// Chain fills count elements.
func (q Queue) Chain(e Elem, out Ptr, count int, c Chain) error {
	var operands [8]ChainOperand // as many as chain.cu has parameters for
	var steps [16]ChainStep
	copy(operands[:], c.Operands)
	copy(steps[:], c.Steps)
	args := []any{count, out, len(c.Operands), len(c.Steps)}
	for _, o := range operands {
		args = append(args, o.Ptr, o.Number, axes(o.Axes))
	}
	for _, s := range steps {
		args = append(args, uint64(s.Formula)<<32|uint64(s.To<<16|s.A<<8|s.B))
	}
	return q.Each(e.Kernel("chain"), count, args...)
}

// Softmax normalises so many lines of x, whose elements lie inner apart. Where they are adjacent a
// warp takes a line, or a part of a warp if that is short. Otherwise a thread does.
func (q Queue) Softmax(e Elem, y, x Ptr, lines, length, inner int) error {
	lanes := 1
	if inner < 8 {
		lanes = min(32, powerOfTwo(length))
	}
	return q.Each(e.Kernel("softmax"), lines*lanes, lines, length, inner, lanes, y, x)
}
