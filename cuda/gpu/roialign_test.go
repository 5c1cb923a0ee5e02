package gpu_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func regionsOnDevice[T kernels.Float](t *testing.T) cases.Regions[T] {
	q := gputest.Open(t).Queue()
	listed := func(items []int) gpu.View[int] {
		if items == nil {
			return gpu.View[int]{}
		}
		return mirror(t, kernels.ViewOf(items, len(items)))
	}
	return cases.Regions[T]{
		Forward: func(dst, src, boxes kernels.View[T], items []int, p kernels.Pooling) error {
			out := mirror(t, dst)
			err := gpu.RoIAlign(q, out, mirror(t, src), mirror(t, boxes), listed(items), p)
			copy(dst.Data, download(t, out))
			return err
		},
		Backward: func(dSrc, dBoxes, dDst, src, boxes kernels.View[T], items []int, p kernels.Pooling) error {
			a, b := mirror(t, dSrc), mirror(t, dBoxes)
			err := gpu.RoIAlignGrad(q, a, b, mirror(t, dDst), mirror(t, src), mirror(t, boxes), listed(items), p)
			copy(dSrc.Data, download(t, a))
			copy(dBoxes.Data, download(t, b))
			return err
		},
	}
}

func TestRoIAlignEqualsTheReference(t *testing.T) {
	for seed := range uint64(80) {
		regionsOnDevice[float32](t).Check(t, 2*seed)
		regionsOnDevice[float64](t).Check(t, 2*seed+1)
	}
}

func TestRoIAlignGivesZerosForAnItemOutsideTheBatch(t *testing.T) {
	q, dst := gputest.Open(t).Queue(), random(t, 1, 2, 2, 1, 1, 1)
	src, boxes, items := random(t, 1, 2, 1, 1, 4, 4), random(t, 1, 3, 2, 4), arrayOf(t, []int{1, -7}, 2)
	require.NoError(t, gpu.RoIAlign(q, dst.dev, src.dev, boxes.dev, items.dev, kernels.Pooling{Samples: 1}))
	assert.Equal(t, []float32{0, 0}, download(t, dst.dev))
	require.ErrorIs(t, gpu.RoIAlign(q, dst.dev, src.dev, boxes.dev, gpu.View[int]{}, kernels.Pooling{}), kernels.ErrShape)
}

// The one sample lies on a pixel's centre along x, and before the first centre along y.
func TestRoIAlignReadsNothingThatHasNoWeight(t *testing.T) {
	inf, regions, p := float32(math.Inf(1)), regionsOnDevice[float32](t), kernels.Pooling{Samples: 1}
	src, box := kernels.ViewOf([]float32{1, 2, inf, 3, 4, 5}, 1, 1, 2, 3), kernels.ViewOf([]float32{1, 0, 2, 0.5}, 1, 1, 4)
	dst, dSrc, dBox := noise[float32](0, 1, 1, 1, 1, 1), noise[float32](0, 1, src.Shape...), noise[float32](0, 1, box.Shape...)
	require.NoError(t, regions.Forward(dst, src, box, nil, p))
	assert.Equal(t, []float32{2}, dst.Data)
	require.NoError(t, regions.Backward(dSrc, floats{}, kernels.ViewOf([]float32{inf}, dst.Shape...), src, box, nil, p))
	assert.Equal(t, []float32{0, inf, 0, 0, 0, 0}, dSrc.Data)
	require.NoError(t, regions.Backward(floats{}, dBox, dst, src, box, nil, p))
	assert.Equal(t, []float32{inf, 0, inf, 0}, dBox.Data)
}
