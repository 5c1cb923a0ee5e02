package train

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/guard"
)

// eachPath runs a test on the routines that this CPU gets, and on the portable ones.
func eachPath(t *testing.T, test func(t *testing.T)) {
	t.Run("default", test)
	oldTile, oldAdam := tile, adamVectors
	defer func() { tile, adamVectors = oldTile, oldAdam }()
	tile, adamVectors = tileGo, adamGo
	t.Run("portable", test)
}

func TestSgemmEqualsGonums(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	eachPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 0))
		// Small whole numbers make every sum exact.
		random := func(height, width int, transposed blas.Transpose) ([]float32, int) {
			if transposed == blas.Trans {
				height, width = width, height
			}
			stride := width + rng.IntN(3)
			data := guard.Copy(t, make([]float32, (height-1)*stride+width), guard.End)
			for i := range data {
				data[i] = float32(rng.IntN(9) - 4)
			}
			return data, stride
		}
		transposes := []blas.Transpose{blas.NoTrans, blas.Trans}
		for i := range 200 {
			m, n, k := 1+rng.IntN(20), 1+rng.IntN(40), 1+rng.IntN(9)
			if i == 1 {
				m, n, k = 800, 100, 500 // several bands, on several threads
			}
			var beta float32
			if i%10 == 0 {
				beta = 2
			}
			tA, tB := transposes[rng.IntN(2)], transposes[rng.IntN(2)]
			a, lda := random(m, k, tA)
			b, ldb := random(k, n, tB)
			got, ldc := random(m, n, blas.NoTrans)
			want := slices.Clone(got)
			fastBLAS{}.Sgemm(tA, tB, m, n, k, 1, a, lda, b, ldb, beta, got, ldc)
			gonum.Implementation{}.Sgemm(tA, tB, m, n, k, 1, a, lda, b, ldb, beta, want, ldc)
			require.True(t, slices.Equal(want, got), "%c%c %d×%d×%d", tA, tB, m, n, k)
		}
	})
}

// bowl returns a loss whose least value is at a random point.
func bowl() (loss, w *G.Node) {
	b := graphtest.New(G.Float32, 1)
	w = b.Input("w", -1, 1, 3, 7)
	return G.Must(G.Sum(G.Must(G.Square(G.Must(G.Sub(w, b.Input("least", -1, 1, 3, 7))))))), w
}

func TestStepsEqualThoseOfGorgoniasAdam(t *testing.T) {
	const rate, steps = 0.05, 30
	loss, want := bowl()
	_, err := G.Grad(loss, want)
	require.NoError(t, err)
	machine, solver := G.NewTapeMachine(loss.Graph(), G.BindDualValues(want)), G.NewAdamSolver(G.WithLearnRate(rate))
	defer machine.Close()
	for range steps {
		require.NoError(t, machine.RunAll())
		require.NoError(t, solver.Step([]G.ValueGrad{want}))
		machine.Reset()
	}

	eachPath(t, func(t *testing.T) {
		loss, got := bowl()
		trainer, err := New(loss, Group{Weights: G.Nodes{got}, Rate: 2 * rate})
		require.NoError(t, err)
		defer trainer.Close()
		for range steps {
			_, err := trainer.Step(0.5)
			require.NoError(t, err)
		}
		assert.InDeltaSlice(t, want.Value().Data(), got.Value().Data(), 1e-4)
	})
}

func TestAWeightWithoutGradientDecaysAndItsAveragesStayNormal(t *testing.T) {
	eachPath(t, func(t *testing.T) {
		w := slices.Repeat([]float32{1}, 9)
		m := moments{slices.Repeat([]float32{1e-12}, 9), make([]float32, 9)}
		for step := range 1000 {
			m.update(w, make([]float32, 9), step+1, 1e-3, 1)
		}
		assert.InDeltaSlice(t, slices.Repeat([]float64{1 / math.E}, 9), w, 1e-3)
		assert.Greater(t, slices.Min(append(m.mean, m.square...)), float32(0x1p-126))
	})
}

func TestDivergenceIsAnError(t *testing.T) {
	loss, w := bowl()
	w.Value().Data().([]float32)[0] = float32(math.NaN())
	trainer, err := New(loss, Group{Weights: G.Nodes{w}, Rate: 1})
	require.NoError(t, err)
	defer trainer.Close()
	_, err = trainer.Step(1)
	assert.ErrorContains(t, err, "diverged")
}

func TestCosineRisesAndFalls(t *testing.T) {
	assert.InDeltaSlice(t, []float64{0.02, 0.994, 0.5, 0},
		[]float64{Cosine(0, 1000), Cosine(49, 1000), Cosine(500, 1000), Cosine(999, 1000)}, 1e-3)
}

func BenchmarkSgemm(b *testing.B) {
	for name, impl := range map[string]blas.Float32{"ours": fastBLAS{}, "gonum": gonum.Implementation{}} {
		for _, size := range [][3]int{{64, 256, 441}, {676, 256, 1152}} {
			m, n, k := size[0], size[1], size[2]
			x, y, z := slices.Repeat([]float32{1}, m*k), slices.Repeat([]float32{1}, k*n), make([]float32, m*n)
			b.Run(fmt.Sprint(name, size), func(b *testing.B) {
				for b.Loop() {
					impl.Sgemm(blas.NoTrans, blas.NoTrans, m, n, k, 1, x, k, y, n, 0, z, n)
				}
				b.ReportMetric(2*float64(m*n*k)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}
