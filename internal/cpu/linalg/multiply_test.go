package linalg

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/testkit/guard"
)

// eachPath runs a test in both types, on the loops that this CPU gets and on the portable ones.
func eachPath(t *testing.T, inSingle, inDouble func(*testing.T)) {
	t.Run("float32", inSingle)
	t.Run("float64", inDouble)
	if reflect.ValueOf(single.Tile).Pointer() == reflect.ValueOf(portable[float32]().Tile).Pointer() {
		return // those were the portable ones
	}
	oldSingle, oldDouble := single, double
	defer func() { single, double = oldSingle, oldDouble }()
	single, double = portable[float32](), portable[float64]()
	t.Run("portable float32", inSingle)
	t.Run("portable float64", inDouble)
}

type layout int

const (
	byRows layout = iota
	byColumns
	spaced
	repeated
	layouts
)

// randomMatrix lies against a protected page. The gaps between its elements are filled too.
func randomMatrix[T float](t *testing.T, rng *rand.Rand, rows, columns int, l layout, value func() T) Matrix[T] {
	gap := rng.IntN(3)
	strides := [][2]int{byRows: {columns + gap, 1}, byColumns: {1, rows + gap}, spaced: {2*columns + gap, 2}, repeated: {gap % 2, 0}}[l]
	m := Matrix[T]{nil, rows, columns, strides[0], strides[1]}
	if rows*columns > 0 {
		m.Data = guard.Zeros[T](t, (rows-1)*m.RowStride+(columns-1)*m.ColumnStride+1, rng.IntN(2) == 0)
	}
	for i := range m.Data {
		m.Data[i] = value()
	}
	return m
}

func plainProduct[T float](c, a, b Matrix[T]) []T {
	want := slices.Clone(c.Data)
	for i := range c.Rows {
		for j := range c.Columns {
			var sum T
			for k := range a.Columns {
				sum += a.Data[i*a.RowStride+k*a.ColumnStride] * b.Data[k*b.RowStride+j*b.ColumnStride]
			}
			want[i*c.RowStride+j] = sum
		}
	}
	return want
}

func same[T float](a, b []T) bool {
	return slices.EqualFunc(a, b, func(x, y T) bool { return x == y || math.IsNaN(float64(x)) && math.IsNaN(float64(y)) })
}

// largeShapes are rows, depth and columns that cross the limit of each kind of block.
var largeShapes = [][3]int{{520, 30, 41}, {13, 530, 270}, {7, 4500, 27}, {1, 4100, 1}, {1, 2100, 300}, {2100, 300, 1}, {1, 70000, 9}}

func TestMultiplyEqualsThePlainLoop(t *testing.T) {
	eachPath(t, testMultiply[float32], testMultiply[float64])
}

func testMultiply[T float](t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	check := func(m, k, n int, la, lb layout, specials bool) {
		value := func() T { // small whole numbers make every sum exact
			if specials && rng.IntN(40) == 0 {
				return T([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[rng.IntN(3)])
			}
			return T(rng.IntN(5) - 2)
		}
		a, b, c := randomMatrix(t, rng, m, k, la, value), randomMatrix(t, rng, k, n, lb, value), randomMatrix(t, rng, m, n, byRows, value)
		want := plainProduct(c, a, b)
		Multiply(c, a, b)
		require.True(t, same(want, c.Data), "%d×%d by %d×%d in layouts %d and %d", m, k, k, n, la, lb)
	}
	side := func() int { return []int{1, rng.IntN(10), rng.IntN(50)}[rng.IntN(3)] }
	for i := range 1000 {
		check(side(), side(), side(), layout(rng.IntN(int(layouts))), layout(rng.IntN(int(layouts))), i%3 == 0)
	}
	for _, s := range largeShapes {
		for l := range repeated {
			check(s[0], s[1], s[2], l, l, false)
		}
	}
}

func TestMultiplyIgnoresTheThreadCount(t *testing.T) {
	eachPath(t, testMultiplyThreads[float32], testMultiplyThreads[float64])
}

func testMultiplyThreads[T float](t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	value := func() T { return T(rng.Float64() - 0.5) }
	for _, s := range largeShapes {
		for l := range spaced {
			a, b := randomMatrix(t, rng, s[0], s[1], l, value), randomMatrix(t, rng, s[1], s[2], l, value)
			// Through Run, only products too slow for a test would get many workers.
			var want []T
			for _, workers := range []int{1, 2, 7, 300} {
				// Finish takes each result away, so that one which it misses or meets twice shows.
				c, got := make([]T, s[0]*s[2]), make([]T, s[0]*s[2])
				p := Product[T]{C: Matrix[T]{c, s[0], s[2], s[2], 1}, A: a, B: b, Batch: 1, Finish: func(at, n int) {
					copy(got[at:], c[at:at+n])
					clear(c[at : at+n])
				}}
				if workers == 7 {
					p.Packed = Pack(b)
				}
				if p.run(workers); want == nil {
					Multiply(p.C, a, b)
					want = c
				}
				require.True(t, slices.Equal(want, got), "%v in layout %d on %d workers", s, l, workers)
			}
		}
	}
}

func TestMultiplyRefusesWhatDoesNotFit(t *testing.T) {
	square := Matrix[float32]{make([]float32, 4), 2, 2, 2, 1}
	assert.Panics(t, func() { Multiply(square, square, square.part(0, 0, 1, 2)) })
	assert.Panics(t, func() { Multiply(square.Transposed(), square, square) })
	assert.Panics(t, func() { Multiply(square, Matrix[float32]{square.Data, 2, 2, 3, 1}, square) })
	assert.Panics(t, func() { Multiply(square, square, Matrix[float32]{square.Data, 2, 2, -2, 1}) })
}

func BenchmarkMultiply(b *testing.B) {
	b.Run("float32", benchmarkMultiply[float32])
	b.Run("float64", benchmarkMultiply[float64])
}

func benchmarkMultiply[T float](b *testing.B) {
	for _, s := range []struct {
		m, k, n    int
		transposes string
	}{
		{64, 441, 256, "NN"}, {64, 441, 256, "NT"}, {441, 64, 256, "TN"}, {64, 1764, 32, "NN"}, {1764, 64, 32, "TN"}, {64, 128, 10, "NN"},
		{16, 27, 173056, "NN"}, {16, 173056, 27, "NT"}, {256, 1152, 676, "NN"}, {1024, 4608, 169, "NN"},
		{4, 1024, 1024, "NN"}, {4, 1024, 1024, "NT"}, {400, 32, 400, "NN"}, {1024, 1024, 1024, "NT"}, {1, 1024, 1024, "NN"}, {1024, 1024, 1, "NN"},
	} {
		operand := func(rows, columns int, transpose byte) Matrix[T] {
			data := slices.Repeat([]T{1}, rows*columns)
			if transpose == 'T' {
				return Matrix[T]{data, rows, columns, 1, rows}
			}
			return Matrix[T]{data, rows, columns, columns, 1}
		}
		b.Run(fmt.Sprintf("%dx%dx%d%s", s.m, s.k, s.n, s.transposes), func(b *testing.B) {
			x, y, z := operand(s.m, s.k, s.transposes[0]), operand(s.k, s.n, s.transposes[1]), operand(s.m, s.n, 'N')
			b.ReportAllocs()
			for b.Loop() {
				Multiply(z, x, y)
			}
			b.ReportMetric(2*float64(s.m*s.n)*float64(s.k)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
		})
	}
}

func TestTransposeTakesAnySides(t *testing.T) {
	t.Run("float32", testTranspose[float32])
	t.Run("float64", testTranspose[float64])
}

func testTranspose[T float](t *testing.T) {
	for rows := 1; rows < 20; rows++ {
		for width := 1; width < 20; width++ {
			src, want, got := make([]T, rows*width), make([]T, rows*width), make([]T, rows*width)
			for i := range src {
				src[i], want[i%width*rows+i/width] = T(i), T(i)
			}
			Transpose(got, src, rows, width, rows, width)
			assert.Equal(t, want, got, "%d by %d", rows, width)
		}
	}
}
