package separable

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// Where a plane of floats shrinks far without being averaged, no two pixels share a tap. The table
// then loads a window for each tap, and the ring saves nothing. Such filters go from the source to
// the output in one loop, which loads a pixel's taps together.

// A sparseTable is the filter along x as that loop takes it.
type sparseTable struct {
	width  int       // of a pixel's window: 2 or 4
	first  []int32   // where each window begins in a line
	across []float32 // a row of weights for each element of a window
}

// isSparse reports whether that loop suits the geometry and the filters, given the width of a window.
func (r *Resizer) isSparse(width int) bool {
	plainFloats := !r.Src.Bytes && !r.Dst.Bytes && r.LineChannels() == 1 && r.isDense() && !r.hasFill && !r.Stream
	fits := r.Filters[0].longest > 1 && width <= 4 && r.Out[0] >= lanes && r.Filters[1].longest*r.Filters[2].longest <= mostMixed
	apart := float64(r.In[0]) >= 1.5*float64(width*r.Out[0])
	return HasAssembly && plainFloats && fits && apart && r.Filters[1].fresh() == len(r.Filters[1].taps)
}

// fitSparse fills the sparse table, or reports that it does not serve.
func (r *Resizer) fitSparse() bool {
	f, t, n := &r.Filters[0], &r.sparse, r.Out[0]
	if t.width = ints.RoundUp(f.longest, 2); !r.isSparse(t.width) {
		return false
	}
	t.first, t.across = scratch.Resized(t.first, n), scratch.Resized(t.across, t.width*n)
	clear(t.across)
	for x := range n {
		taps := f.of(x)
		first := min(taps[0].Pixel, int32(r.In[0]-t.width))
		if slices.ContainsFunc(taps, func(tap Tap) bool { return int(tap.Pixel-first) >= t.width }) {
			return false // they wrap round
		}
		t.first[x] = first
		for _, tap := range taps {
			t.across[int(tap.Pixel-first)*n+x] = tap.Weight
		}
	}
	return true
}

// tapsOfRow lists the lines that a row reads, and their weights, until the next call. None may be the fill.
func (r *Resizer) tapsOfRow(y, z int) (lines []int, weights []float32) {
	lines, weights = r.row.lines[:0], r.row.weights[:0]
	for line, weight := range r.linesOf(r.Filters[1].of(y), r.Filters[2].of(z)) {
		lines, weights = append(lines, line), append(weights, weight)
	}
	return lines, weights
}

// rowTaps is the memory of tapsOfRow.
type rowTaps struct {
	lines   [mostMixed]int
	weights [mostMixed]float32
}

func (r *Resizer) drawSparse(dst, src []float32, b Band) {
	t := &r.sparse
	for y := b.Y; y < b.End; y++ {
		lines, down := r.tapsOfRow(y, b.Z)
		single.WeighWindows(dst[(y-b.Y)*r.Dst.Pixel[1]:][:r.Out[0]], src, t.first, t.across, lines, down, t.width)
	}
}

// weighWindows makes a row of at least lanes pixels. Each is a weighted sum of a window from each
// of some lines. A weight of 0 across hides even NaN.
func weighWindows(dst, src []float32, first []int32, across []float32, lines []int, down []float32, width int) {
	for x := range dst {
		var sum float32
		for k := range width {
			var column float32
			for i, line := range lines {
				column += down[i] * src[line+int(first[x])+k]
			}
			sum += lane.Times(across[k*len(dst)+x], column)
		}
		dst[x] = sum
	}
}
