package device

import "github.com/gorgonia-spatial/spatial/internal/ints"

// A Fold is a way to combine many terms into one. It is Fold in reduce.cu.
type Fold int

// The folds.
const (
	Sum Fold = iota
	Max
)

// A Reduction splits the axes of a row-major array in two. Each list has at most
// [MostAxes], the fastest first.
type Reduction struct {
	Kept, Folded []Axis
}

// grid returns the results that a block takes at once, the blocks that all results
// take, and the parts into which the terms are cut so that there are enough blocks.
func (r Reduction) grid() (across, blocks, parts int) {
	const (
		enoughBlocks   = 1024
		termsPerThread = 32
	)
	results, terms := Count(r.Kept), Count(r.Folded)
	across = Threads / powerOfTwo(min(ints.CeilDiv(terms, 4), Threads))
	if len(r.Kept) > 0 && r.Kept[0].Stride == 1 {
		across = max(across, 32) // a warp then reads adjacent addresses
	}
	across = min(across, powerOfTwo(results))
	blocks = min(ints.CeilDiv(results, across), 1<<16)
	return across, blocks, max(1, min(enoughBlocks/blocks, terms/(termsPerThread*Threads/across)))
}

// ScratchBytes is the memory that [Queue.Fold] needs for partial results.
func (r Reduction) ScratchBytes() int {
	if _, _, parts := r.grid(); parts > 1 {
		return parts * Count(r.Kept) * Float64.Size()
	}
	return 0
}

// Fold reduces x into out and divides by divisor, in one launch or two.
func (q Queue) Fold(f Fold, r Reduction, out, x Array, divisor float64, scratch Ptr) error {
	across, blocks, parts := r.grid()
	if parts == 1 {
		return q.fold(f, r, out, x, divisor, across, blocks, 1)
	}
	partial, results := Array{Ptr: scratch, Elem: Float64}, Count(r.Kept)
	if err := q.fold(f, r, partial, x, 1, across, blocks, parts); err != nil {
		return err
	}
	return q.foldParts(f, out, partial, results, parts, divisor)
}

// foldParts reduces the rows of partial, each of which has a part of every result.
func (q Queue) foldParts(f Fold, out, partial Array, results, parts int, divisor float64) error {
	r := Reduction{[]Axis{{results, 1}}, []Axis{{parts, results}}}
	across, blocks, _ := r.grid()
	return q.fold(f, r, out, partial, divisor, across, blocks, 1)
}

func (q Queue) fold(f Fold, r Reduction, out, x Array, divisor float64, across, blocks, parts int) error {
	return q.Run(out.Elem.Kernel(x.Elem.Kernel("fold")), blocks, parts,
		int(f), out.Ptr, x.Ptr, axes(r.Kept), axes(r.Folded), across, divisor)
}
