package device

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// This file is the Go side of the parameter macros in common.cuh.

// Threads is the size of a block, and the most that one has.
const Threads = 256

// A large GPU holds about this many blocks at a time.
const residentBlocks = 1024

// An Array is device memory with strides, in elements, for the batch, the channel
// and x, y, z. The zero value is a null pointer.
type Array struct {
	Ptr  Ptr
	Elem Elem
	N, C int
	Step [3]int
}

// An Extent is the lengths of an Array.
type Extent struct {
	Batch, Channels int
	Length          [3]int
}

// Empty reports whether there is no pixel to visit.
func (e Extent) Empty() bool { return min(e.Batch, e.Length[0], e.Length[1], e.Length[2]) == 0 }

// Run launches x by y blocks, each a row of threads.
func (q Queue) Run(kernel string, x, y int, args ...any) error {
	return q.launch(kernel, [3]int{x, y, 1}, [3]int{Threads, 1, 1}, args)
}

// Each launches a kernel that visits count elements by for_each_index.
func (q Queue) Each(kernel string, count int, args ...any) error {
	const (
		perThread  = 4
		mostBlocks = 1 << 16 // beyond which the kernel loops
	)
	// A thread takes several elements only when every multiprocessor has a block.
	blocks := max(ints.CeilDiv(count, perThread*Threads), min(ints.CeilDiv(count, Threads), largeDevice))
	return q.Run(kernel, min(blocks, mostBlocks), 1, args...)
}

// Over launches a kernel that visits the pixels of e, which is its first argument.
// It does nothing if there are none.
func (q Queue) Over(kernel string, e Extent, args ...any) error {
	if e.Empty() {
		return nil
	}
	const (
		rowsPerThread = 4    // to spread the cost of a block's matrix and of its sums
		mostBlocks    = 4096 // along y and z, where the kernels loop: enough to fill any device
	)
	block, rows := blockOver(e, Threads), e.Length[1]*e.Length[2]
	grid := [3]int{
		ints.CeilDiv(e.Length[0], block[0]),
		min(ints.CeilDiv(rows, rowsPerThread*block[1]), mostBlocks),
		min(e.Batch, mostBlocks),
	}
	if float64(grid[0])*float64(grid[1]*grid[2]) < residentBlocks { // filling the device comes first
		grid[1] = ints.CeilDiv(rows, block[1])
	}
	return q.launch(kernel, grid, block, []any{e.Batch, e.Channels, e.Length, args})
}

// blockOver shapes a block. A warp lies along x, and a block is as square as the extent
// lets it be, so that a rotated block reads few cache lines.
func blockOver(e Extent, threads int) [3]int {
	width := min(powerOfTwo(e.Length[0]), max(32, threads/powerOfTwo(min(e.Length[1]*e.Length[2], threads))))
	return [3]int{width, threads / width, 1}
}

// powerOfTwo rounds n up to one.
func powerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }

func (q Queue) launch(kernel string, grid, block [3]int, args []any) error {
	l := Launch{kernel, grid, block, appendWords(make([]uint64, 0, 64), args...)}
	if err := q.Launch(l); err != nil {
		return fmt.Errorf("launching %s: %w", kernel, err)
	}
	return nil
}

// appendWords flattens arguments into the 8 bytes that each parameter takes.
func appendWords(words []uint64, args ...any) []uint64 {
	for _, arg := range args {
		switch arg := arg.(type) {
		case int:
			words = append(words, uint64(arg))
		case uint64:
			words = append(words, arg)
		case bool:
			words = append(words, 0)
			if arg {
				words[len(words)-1] = 1
			}
		case float64:
			words = append(words, math.Float64bits(arg))
		case Ptr:
			words = append(words, uint64(arg))
		case [3]int:
			words = appendWords(words, arg[0], arg[1], arg[2])
		case Array:
			words = appendWords(words, arg.Ptr, int(arg.Elem), arg.N, arg.C, arg.Step)
		case axes:
			words = appendWords(words, arg.parameters()...)
		case []any:
			words = appendWords(words, arg...)
		default:
			panic(fmt.Sprintf("device: a kernel takes no %T", arg))
		}
	}
	return words
}

// Matrices returns the extent of a batch of matrices.
func Matrices(batch, rows, columns int) Extent { return Extent{batch, 1, [3]int{columns, rows, 1}} }
