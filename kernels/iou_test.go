package kernels_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/testkit/boxes"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

func TestIoUEqualsTheReference(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for f := kernels.XYXY; f <= kernels.XYZXYZ; f++ {
		for _, size := range [][2]int{{0, 3}, {3, 0}, {1, 1}, {40, 3}, {5, 530}, {260, 33}} {
			checkIoU[float32](t, rng, f, size[0], size[1])
			checkIoU[float64](t, rng, f, size[0], size[1])
		}
	}
	checkIoU[float32](t, rng, kernels.XYXY, 600, 1100)
}

func checkIoU[T kernels.Float](t *testing.T, rng *rand.Rand, f kernels.BoxFormat, n, m int) {
	all := spoil(rng, boxes.Generate[T](boxes.Spreads[rng.IntN(len(boxes.Spreads))], n+m, boxes.Options{Seed: rng.Uint64(), Format: f}).Boxes)
	a, b := all[:len(all)/(n+m)*n], all[len(all)/(n+m)*n:]
	got := inAnyOrder(rng, slices.Repeat([]T{-1}, n*m), n, m)
	want := kernels.View[T]{Data: slices.Clone(got.Data), Shape: got.Shape, Strides: got.Strides}
	require.NoError(t, ref.IoU(want, a, b, f))
	require.NoError(t, kernels.IoU(got, a, b, f))
	require.True(t, slices.Equal(want.Data, got.Data), "%v, %d by %d", f, n, m)
	require.False(t, slices.ContainsFunc(got.Data, func(v T) bool { return !(v >= 0 && v <= 1) }))
}

func TestIoURefusesBadInput(t *testing.T) {
	memory := make([]float32, 20)
	a, b, dst := memory[:8], memory[8:12], kernels.ViewOf(memory[12:], 2, 1)
	for _, c := range []struct {
		err, kind error
		text      string
	}{
		{kernels.IoU(dst, a, b, 9), kernels.ErrOption, "IoU: bad option: Format is BoxFormat(9)"},
		{kernels.IoU(dst, a, b, kernels.CXCYWHA), kernels.ErrShape, "a has 8 numbers, want 5 for each box"},
		{kernels.IoU(dst, b, a, kernels.XYXY), kernels.ErrShape, "dst is [2 1], want [1 2]"},
		{kernels.IoU(kernels.ViewOf(memory[19:], 2, 1), a, b, kernels.XYXY), kernels.ErrShape, "data of length 1"},
		{kernels.IoU(kernels.ViewOf(memory[11:], 2, 1), a, b, kernels.XYXY), kernels.ErrOverlap, "dst shares elements with b"},
		{kernels.IoULoss(memory[12:13], b, b, 4, kernels.XYXY), kernels.ErrOption, "kind is IoUKind(4)"},
		{kernels.IoULoss(memory[12:13], b, b, kernels.GIoU, kernels.CXCYWHA), kernels.ErrOption, "Format is CXCYWHA, want XYXY, XYWH or CXCYWH"},
		{kernels.IoULoss(memory[12:13], a[:5], b, kernels.GIoU, kernels.XYXY), kernels.ErrShape, "a is [5]"},
		{kernels.IoULoss(memory[12:14], a, b, kernels.GIoU, kernels.XYXY), kernels.ErrShape, "b is [1 4], want [2 4]"},
		{kernels.IoULoss(memory[12:14], b, b, kernels.GIoU, kernels.XYXY), kernels.ErrShape, "dst is [2], want [1]"},
		{kernels.IoULossGrad(nil, a, memory[12:13], b, b, kernels.GIoU, kernels.XYXY), kernels.ErrShape, "dB is [2 4], want [1 4]"},
		{kernels.IoULossGrad(b, nil, memory[12:13], b, b, kernels.GIoU, kernels.XYXY), kernels.ErrOverlap, "dA shares elements with a"},
	} {
		assert.ErrorIs(t, c.err, c.kind, c.text)
		assert.ErrorContains(t, c.err, c.text)
	}
	assert.Equal(t, make([]float32, 20), memory)
}

// Small whole numbers give many boxes that are equal, touch, or have no area.
func TestIoULossEqualsTheReference(t *testing.T) {
	const n = 1100
	rng := rand.New(rand.NewPCG(3, 4))
	some := func(count int) []float64 {
		values := make([]float64, count)
		for i := range values {
			if values[i] = float64(rng.IntN(4) - 1); i < count/2 {
				values[i] += rng.Float64()
			}
		}
		return values
	}
	for kind := kernels.PlainIoU; kind <= kernels.CIoU; kind++ {
		for f := kernels.XYXY; f <= kernels.CXCYWH; f++ {
			a, b, dDst, want, got := some(4*n), some(4*n), some(n), some(9*n), some(9*n)
			copy(b[3*n:], a[3*n:][:n/2])
			require.NoError(t, ref.IoULoss(want[:n], a, b, kind, f))
			require.NoError(t, ref.IoULossGrad(want[n:5*n], want[5*n:], dDst, a, b, kind, f))
			require.NoError(t, kernels.IoULoss(got[:n], a, b, kind, f))
			require.NoError(t, kernels.IoULossGrad(got[n:5*n], nil, dDst, a, b, kind, f))
			require.NoError(t, kernels.IoULossGrad(nil, got[5*n:], dDst, a, b, kind, f))
			for i := range want {
				if !(math.Abs(got[i]-want[i]) <= 1e-11) {
					t.Fatalf("%v of %v: number %d is %v, want %v", kind, f, i, got[i], want[i])
				}
			}
		}
	}
}

func TestIoULossOfDegeneratePairs(t *testing.T) {
	a := []float32{1, 2, 4, 7, 3, 3, 3, 3, 0, 0, 1, float32(math.NaN()), 0, 0, 1, float32(math.Inf(1))}
	for kind := kernels.PlainIoU; kind <= kernels.CIoU; kind++ {
		loss, dA := make([]float32, 4), make([]float32, 16)
		require.NoError(t, kernels.IoULoss(loss, a, a, kind, kernels.XYXY))
		require.NoError(t, kernels.IoULossGrad(dA, nil, []float32{1, 1, 1, 1}, a, a, kind, kernels.XYXY))
		assert.Equal(t, "[0 1 NaN NaN]", fmt.Sprint(loss), kind)
		assert.InDeltaSlice(t, make([]float32, 8), dA[:8], 1e-15, kind)
		assert.Equal(t, "[NaN NaN NaN NaN]", fmt.Sprint(dA[8:12]), kind)
	}
}

func BenchmarkIoU(b *testing.B) {
	for _, f := range boxes.Formats {
		set, dst := boxes.Generate[float32](boxes.Clusters, 1000, boxes.Options{Format: f}), kernels.ViewOf(make([]float32, 1e6), 1000, 1000)
		b.Run(f.String(), func(b *testing.B) {
			for b.Loop() {
				_ = kernels.IoU(dst, set.Boxes, set.Boxes, f)
			}
		})
	}
}

func BenchmarkIoULoss(b *testing.B) {
	const n = 100_000
	all, dst := boxes.Generate[float32](boxes.Alike, 2*n, boxes.Options{}).Boxes, make([]float32, n)
	for b.Loop() {
		_ = kernels.IoULoss(dst, all[:4*n], all[4*n:], kernels.CIoU, kernels.XYXY)
	}
}
