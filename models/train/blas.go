package train

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// UseFastBLAS gives Gorgonia's own machines our matrix product, for G.Mul and G.Conv2d in
// the whole program. Trainers and the machines of package machine have it anyway. Its
// results are the same for any number of threads.
func UseFastBLAS() { G.Use(fastBLAS{}) }

// fastBLAS takes the plain product C = A·B, which is all that Gorgonia asks for, and leaves
// the rest to gonum.
type fastBLAS struct{ gonum.Implementation }

func (f fastBLAS) Sgemm(tA, tB blas.Transpose, m, n, k int, alpha float32, a []float32, lda int,
	b []float32, ldb int, beta float32, c []float32, ldc int,
) {
	if alpha != 1 || beta != 0 || min(m, n, k) < 1 {
		f.Implementation.Sgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		return
	}
	linalg.Multiply(matrixOf(c, m, n, ldc, blas.NoTrans), matrixOf(a, m, k, lda, tA), matrixOf(b, k, n, ldb, tB))
}

func (f fastBLAS) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int,
	b []float64, ldb int, beta float64, c []float64, ldc int,
) {
	if alpha != 1 || beta != 0 || min(m, n, k) < 1 {
		f.Implementation.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		return
	}
	linalg.Multiply(matrixOf(c, m, n, ldc, blas.NoTrans), matrixOf(a, m, k, lda, tA), matrixOf(b, k, n, ldb, tB))
}

func matrixOf[T kernels.Float](data []T, rows, columns, stride int, t blas.Transpose) linalg.Matrix[T] {
	if t != blas.NoTrans {
		return linalg.Matrix[T]{Data: data, Rows: rows, Columns: columns, RowStride: 1, ColumnStride: stride}
	}
	return linalg.Matrix[T]{Data: data, Rows: rows, Columns: columns, RowStride: stride, ColumnStride: 1}
}
