package device

import (
	"fmt"
	"math"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Product sets Out(item, row, column) to the sum over the terms of
// Left(item, row, term) × Right(item, term, column).
//
// The factors need not be laid out as matrices. Each operand is a row of volumes, and an item,
// a column or a term is a pixel of such a row too, whose volume and position move through the
// operands by steps of their own. That makes a convolution and its gradients products,
// with nothing copied. A term that is outside the volume of Left or Right does not count, and
// Out is not written outside its own.
type Product struct {
	Elem                  Elem
	Rows                  int
	Items, Columns, Terms Counter
	Left, Right, Out      Operand

	// Bias, if there is one, has a value to add to each column, or to each row of each of the items'
	// volumes. Slope then multiplies what is negative.
	Bias         Ptr
	BiasByColumn bool
	Slope        float64
	Ending
}

// A Counter numbers the pixels of a row of volumes. Lengths and positions go z, y, x.
type Counter struct {
	Volumes int
	Lengths [3]int
}

// Point is the lengths of a volume that is one element.
var Point = [3]int{1, 1, 1}

// Plain counts n things that have no position.
func Plain(n int) Counter { return Counter{n, Point} }

func (c Counter) count() int { return c.Volumes * c.Lengths[0] * c.Lengths[1] * c.Lengths[2] }

func (c Counter) parameters() []any { return []any{c.count(), Lengths(c.Lengths)} }

// An Operand is a factor or the result. Down and Across follow its first and its second
// counter after the item. Rows have no position. The position in Left goes by the item and
// the term, and that in Out by the item and the column.
type Operand struct {
	Ptr                Ptr
	Lengths, Origin    [3]int
	Item, Down, Across Walk
}

// A Walk moves by Stride elements for each of a counter's volumes, and by Step for each position.
type Walk struct {
	Stride int
	Step   [3]int
}

// MatricesAt returns a batch of matrices that lie one after another, each row by row
// or else column by column.
func MatricesAt(ptr Ptr, rows, columns int, transposed bool) Operand {
	o := Operand{Ptr: ptr, Lengths: Point, Item: Walk{Stride: rows * columns}, Down: Walk{Stride: columns}, Across: Walk{Stride: 1}}
	if transposed {
		o.Down.Stride, o.Across.Stride = 1, rows
	}
	return o
}

func (o Operand) parameters() []any {
	return []any{o.Ptr, o.Lengths, o.Origin, o.Item.Stride, o.Item.Step, o.Down.Stride, o.Down.Step, o.Across.Stride, o.Across.Step}
}

// overruns reports whether any of the counters' positions lies outside the volume.
func (o Operand) overruns(item, down, across Counter) bool {
	for axis, length := range o.Lengths {
		low, high := o.Origin[axis], o.Origin[axis]
		for _, reach := range []int{
			o.Item.Step[axis] * (item.Lengths[axis] - 1), o.Down.Step[axis] * (down.Lengths[axis] - 1), o.Across.Step[axis] * (across.Lengths[axis] - 1),
		} {
			low, high = low+min(reach, 0), high+max(reach, 0)
		}
		if low < 0 || high >= length {
			return true
		}
	}
	return false
}

// run is how many of a counter's numbers in a row are neighbours, or nearly, in an operand.
func (w Walk) run(c Counter) int {
	switch {
	case c.Lengths[2] > 1:
		return c.Lengths[2]
	case w.Stride == 1:
		return c.Volumes
	}
	return c.Lengths[1]
}

// ScratchBytes is the memory that [Queue.Multiply] needs.
func (p Product) ScratchBytes() int {
	if parts := p.plan().parts; parts > 1 {
		return parts * p.results() * p.Elem.Size()
	}
	return 0
}

func (p Product) results() int { return p.Items.count() * p.Rows * p.Columns.count() }

// Multiply runs a product. If it has too few results to fill a device, and many terms, several
// blocks share those, and a second launch adds up their sums in order.
func (q Queue) Multiply(p Product, scratch Ptr) error { return q.multiply(p, p.plan(), scratch) }

func (q Queue) multiply(p Product, plan productPlan, scratch Ptr) error {
	const most = math.MaxInt32 - 2*Threads
	if max(p.Rows, p.Columns.count(), p.Terms.count()) > most || plan.tiles > most {
		return fmt.Errorf("%w: %d products of %d×%d by %[3]d×%d, want each side, and the number of tiles, under 2³¹ on a device",
			kernels.ErrSize, p.Items.count(), p.Rows, p.Terms.count(), p.Columns.count())
	}
	if plan.tiles == 0 {
		return nil
	}
	padded := p.Left.overruns(p.Items, Plain(p.Rows), p.Terms) || p.Right.overruns(p.Items, p.Terms, p.Columns)
	alongTerms := p.Right.Down.run(p.Terms) > p.Right.Across.run(p.Columns)
	product := []any{
		p.Rows, p.Columns.parameters(), p.Terms.parameters(), p.Items.parameters(), p.Left.parameters(), p.Right.parameters(), p.Out.parameters(),
		padded, alongTerms, p.Bias, p.BiasByColumn, p.Slope, int(p.Activation), p.Addend, scratch, plan.parts,
	}
	if plan.parts > 0 {
		err := q.Run(p.Elem.Kernel("product_"+plan.name), int(plan.tiles), plan.parts, product, Divisor(plan.down), Divisor(plan.across), plan.partTerms)
		if err != nil || plan.parts == 1 {
			return err
		}
	}
	return q.Each(p.Elem.Kernel("product_sums"), p.results(), product)
}

// An Ending is what a product does last to each result: an activation, and then the sum with its place in Addend, unless that is 0.
type Ending struct {
	Activation Activation
	Addend     Ptr
}

// An Activation is that of activate.cuh.
type Activation int

// The activations.
const (
	NoActivation Activation = iota
	Sigmoid
	SiLU
	HardSwish
	GELU
)
