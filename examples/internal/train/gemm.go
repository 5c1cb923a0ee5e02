package train

import (
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// UseFastBLAS gives all of Gorgonia a faster product of float32 matrices, on which
// G.Mul and G.Conv2d rest. Its results are the same for any number of threads.
func UseFastBLAS() { G.Use(fastBLAS{}) }

type fastBLAS struct{ gonum.Implementation }

// Sgemm takes the plain product C = A·B, which is all that Gorgonia asks for, and
// leaves the rest to gonum.
func (f fastBLAS) Sgemm(tA, tB blas.Transpose, m, n, k int, alpha float32, a []float32, lda int,
	b []float32, ldb int, beta float32, c []float32, ldc int,
) {
	if alpha != 1 || beta != 0 || min(m, n, k) < 1 {
		f.Implementation.Sgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		return
	}
	multiply(matrixOf(c, m, n, ldc, blas.NoTrans), matrixOf(a, m, k, lda, tA), matrixOf(b, k, n, ldb, tB))
}

// A matrix has element (i, j) at data[i*row+j*column].
type matrix struct {
	data          []float32
	height, width int
	row, column   int
}

func matrixOf(data []float32, height, width, stride int, t blas.Transpose) matrix {
	m := matrix{data, height, width, stride, 1}
	if t != blas.NoTrans {
		m.row, m.column = 1, stride
	}
	_ = data[(height-1)*m.row+(width-1)*m.column] // the assembly checks no bounds
	return m
}

// part returns at most height×width elements from (i, j) on.
func (m matrix) part(i, j, height, width int) matrix {
	return matrix{m.data[i*m.row+j*m.column:], min(height, m.height-i), min(width, m.width-j), m.row, m.column}
}

// copyTo writes m to dst in rows that are stride apart.
func (m matrix) copyTo(dst []float32, stride int) {
	for i := range m.height {
		to, from := dst[i*stride:][:m.width], m.data[i*m.row:]
		if m.column == 1 {
			copy(to, from)
			continue
		}
		for j := range to {
			to[j] = from[j*m.column]
		}
	}
}

// The product is made in tiles whose sums fit in registers.
const tileHeight, tileWidth = 6, 16

// multiply sets c to a·b. Each panel of tileWidth columns of b is copied out, so
// that it stays in the cache while all the rows of a pass by.
func multiply(c, a, b matrix) {
	const (
		band            = 64 * tileHeight // rows of one job
		productsPerUnit = 512             // that cost as much as parallel's unit of work, and its waking
	)
	panels, bands := (c.width+tileWidth-1)/tileWidth, (c.height+band-1)/band
	work := float64(c.height) * float64(c.width) * float64(a.width) / productsPerUnit
	parallel.Run(parallel.Workers(work), panels*bands, func(q *parallel.Queue) {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		s.prepare(a)
		for job := range q.Jobs {
			top, left := job/panels*band, job%panels*tileWidth
			b.part(0, left, b.height, tileWidth).copyTo(s.panel, tileWidth)
			for i := top; i < min(top+band, c.height); i += tileHeight {
				s.multiply(c.part(i, left, tileHeight, tileWidth), a.part(i, 0, tileHeight, a.width))
			}
		}
	})
}

// A scratch holds one worker's panel, and whole stand-ins for tiles cut by an edge.
type scratch struct {
	panel, lastRows []float32
	edge            [tileHeight * tileWidth]float32
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *scratch) prepare(a matrix) {
	s.panel = append(s.panel[:0], make([]float32, a.width*tileWidth)...)
	s.lastRows = append(s.lastRows[:0], make([]float32, a.width*tileHeight)...)
	if short := a.height % tileHeight; short > 0 {
		a.part(a.height-short, 0, short, a.width).copyTo(s.lastRows, a.width)
	}
}

// multiply sets one tile c to a·panel.
func (s *scratch) multiply(c, a matrix) {
	if a.height < tileHeight {
		a.data, a.row, a.column = s.lastRows, a.width, 1
	}
	if c.height == tileHeight && c.width == tileWidth {
		tile(c.data, c.row, a.data, a.row, a.column, s.panel)
		return
	}
	tile(s.edge[:], tileWidth, a.data, a.row, a.column, s.panel)
	matrix{s.edge[:], c.height, c.width, tileWidth, 1}.copyTo(c.data, c.row)
}

var tile = tileGo

// tileGo sets a whole tile c to a·panel. It skips the zeros of a, of which digits
// and rectified layers are mostly made.
func tileGo(c []float32, cRow int, a []float32, aRow, aColumn int, panel []float32) {
	for i := range tileHeight {
		var s [tileWidth]float32
		for from, at := 0, i*aRow; from < len(panel); from, at = from+tileWidth, at+aColumn {
			x := a[at]
			if x == 0 {
				continue
			}
			b := (*[tileWidth]float32)(panel[from:])
			s[0], s[1], s[2], s[3] = s[0]+x*b[0], s[1]+x*b[1], s[2]+x*b[2], s[3]+x*b[3]
			s[4], s[5], s[6], s[7] = s[4]+x*b[4], s[5]+x*b[5], s[6]+x*b[6], s[7]+x*b[7]
			s[8], s[9], s[10], s[11] = s[8]+x*b[8], s[9]+x*b[9], s[10]+x*b[10], s[11]+x*b[11]
			s[12], s[13], s[14], s[15] = s[12]+x*b[12], s[13]+x*b[13], s[14]+x*b[14], s[15]+x*b[15]
		}
		copy(c[i*cRow:], s[:])
	}
}
