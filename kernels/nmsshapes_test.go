package kernels_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/testkit/boxes"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

func TestNMSShapeCases(t *testing.T) {
	testShapeCases[float32](t)
	testShapeCases[float64](t)
}

func testShapeCases[T kernels.Float](t *testing.T) {
	for _, c := range boxes.ShapeCases[T]() {
		for _, nms := range []nmsFunc[T]{ref.NMS[T], kernels.NMS[T]} {
			got, err := nms(c.Boxes, c.Scores, nil, c.IoU, c.Options)
			require.NoError(t, err)
			assert.Equal(t, c.Want, got, c.Name)
		}
	}
}

func TestNMSOfEveryShapeOnEverySpread(t *testing.T) {
	for _, f := range boxes.Formats[1:] {
		s := kernels.Suppression{Format: f}
		for _, spread := range boxes.Spreads {
			for seed, iou := range []float64{0, 1.0 / 3, 0.5, 0.9} {
				o := boxes.Options{Seed: uint64(seed), Format: f, Levels: 50 * (seed / 2)}
				requireNMSEqualsRef(t, boxes.Generate[float32](spread, 400, o), iou, s)
				requireNMSEqualsRef(t, boxes.Generate[float64](spread, 257, o), iou, s)
			}
		}
		requireNMSEqualsRef(t, boxes.Generate[float32](boxes.Clusters, 4200, boxes.Options{Format: f}), 0.4, s)
		s.MaxOutput = 9
		requireNMSEqualsRef(t, boxes.Generate[float32](boxes.Clusters, 4200, boxes.Options{Format: f}), 0.1, s)
	}
}

func requireSoftNMSEqualsRef[T kernels.Float](t *testing.T, set boxes.Set[T], d kernels.Decay, s kernels.Suppression) {
	t.Helper()
	want, wantScores, err := ref.SoftNMS(set.Boxes, set.Scores, set.Classes, d, s)
	require.NoError(t, err)
	got, gotScores, err := kernels.SoftNMS(set.Boxes, set.Scores, set.Classes, d, s)
	require.NoError(t, err)
	require.Equal(t, want, got, "%+v %+v", d, s)
	require.Equal(t, wantScores, gotScores, "%+v %+v", d, s)
}

func TestSoftNMSOnEverySpread(t *testing.T) {
	for _, f := range boxes.Formats {
		for i, spread := range boxes.Spreads {
			o := boxes.Options{Seed: uint64(i), Format: f, Levels: 20 * (i % 3)}
			requireSoftNMSEqualsRef(t, boxes.Generate[float32](spread, 300, o), kernels.Decay{Sigma: 0.5}, kernels.Suppression{Format: f})
			requireSoftNMSEqualsRef(t, boxes.Generate[float64](spread, 270, o), kernels.Decay{IoU: 0.25}, kernels.Suppression{Format: f, MinScore: new(0.01)})
		}
	}
	requireSoftNMSEqualsRef(t, boxes.Generate[float32](boxes.Clusters, 4200, boxes.Options{}), kernels.Decay{Sigma: 0.1}, kernels.Suppression{MinScore: new(0.3)})
}

func TestSoftNMSByHand(t *testing.T) {
	// The first box has an IoU of 1/2 with the second, and of 1/4 with the third. Those two have 1/2.
	corners, scores := []float64{0, 0, 4, 1, 0, 0, 2, 1, 0, 0, 1, 1}, []float64{1, 0.75, 0.5}
	for _, c := range []struct {
		d       kernels.Decay
		s       kernels.Suppression
		indices []int
		scores  []float64
	}{
		{kernels.Decay{IoU: 0.25}, kernels.Suppression{}, []int{0, 2, 1}, []float64{1, 0.5, 0.1875}},
		{kernels.Decay{IoU: 0.2}, kernels.Suppression{}, []int{0, 1, 2}, []float64{1, 0.375, 0.1875}},
		{kernels.Decay{IoU: 0.25}, kernels.Suppression{MinScore: new(0.1875)}, []int{0, 2}, []float64{1, 0.5}},
		{kernels.Decay{Sigma: 0.5, IoU: 1}, kernels.Suppression{MaxOutput: 2}, []int{0, 1}, []float64{1, 0.75 * math.Exp(-0.5)}},
	} {
		indices, decayed, err := kernels.SoftNMS(corners, scores, nil, c.d, c.s)
		require.NoError(t, err)
		assert.Equal(t, c.indices, indices)
		assert.InDeltaSlice(t, c.scores, decayed, 1e-15)
	}
}

func TestSoftNMSRefusesScoresThatWouldRise(t *testing.T) {
	corners, d := []float32{0, 0, 4, 4, 0, 0, 4, 3, 9, 9, 12, 12}, kernels.Decay{Sigma: 0.5}
	for _, single := range []func([]float32, []float32, []int, kernels.Decay, kernels.Suppression) ([]int, []float32, error){
		kernels.SoftNMS[float32], ref.SoftNMS[float32],
	} {
		_, _, err := single(corners, []float32{-1, -5, -2}, nil, d, kernels.Suppression{})
		require.ErrorIs(t, err, kernels.ErrOption)
		assert.ErrorContains(t, err, "scores has -2, which decay would raise")
		_, _, err = single(corners, []float32{1, -0.5, 2}, nil, d, kernels.Suppression{MinScore: new(-1.0)})
		require.ErrorIs(t, err, kernels.ErrOption)

		kept, _, err := single(corners, []float32{1, -5, 2}, nil, d, kernels.Suppression{MinScore: new(-5.0)})
		require.NoError(t, err)
		assert.Equal(t, []int{2, 0}, kept)
		kept, _, err = single(corners, []float32{0, float32(math.Inf(-1)), 2}, nil, d, kernels.Suppression{})
		require.NoError(t, err)
		assert.Equal(t, []int{2, 0, 1}, kept)
	}
	for _, batch := range []func([][]kernels.Detection[float32], kernels.Candidates[float32], kernels.Decay, kernels.Suppression) error{
		kernels.BatchSoftNMS[float32], ref.BatchSoftNMS[float32],
	} {
		scores := kernels.View[float32]{Data: []float32{1, -1, 3, -4, 5, 6}, Shape: []int{3, 2}, Strides: []int{1, 3}}
		in, dst := kernels.Candidates[float32]{Boxes: kernels.ViewOf(corners, 3, 4), Scores: scores}, [][]kernels.Detection[float32]{{{Index: 7}}}
		require.ErrorIs(t, batch(dst, in, d, kernels.Suppression{}), kernels.ErrOption)
		assert.Equal(t, []kernels.Detection[float32]{{Index: 7}}, dst[0])
		require.NoError(t, batch(dst, in, d, kernels.Suppression{BestClass: true}), "no negative score competes")
		scores.Data[0] = -2
		require.ErrorIs(t, batch(dst, in, d, kernels.Suppression{BestClass: true}), kernels.ErrOption)
	}
}

func TestSoftNMSRefusesBadInput(t *testing.T) {
	for text, d := range map[string]kernels.Decay{
		"Sigma is -1": {Sigma: -1}, "Sigma is NaN": {Sigma: math.NaN()}, "Sigma is +Inf": {Sigma: math.Inf(1)}, "Decay.IoU is 2": {IoU: 2},
	} {
		_, _, err := kernels.SoftNMS[float32](nil, nil, nil, d, kernels.Suppression{})
		assert.ErrorIs(t, err, kernels.ErrOption)
		assert.ErrorContains(t, err, text)
	}
	_, _, err := kernels.SoftNMS(make([]float32, 4), []float32{1}, nil, kernels.Decay{}, kernels.Suppression{Format: kernels.CXCYWHA})
	assert.ErrorContains(t, err, "boxes has 4 numbers, want 5 for each of 1 scores")
}

// inAnyOrder lays row-major values out with their axes in a random order, and with gaps.
func inAnyOrder[E any](rng *rand.Rand, values []E, shape ...int) kernels.View[E] {
	v, size := kernels.View[E]{Shape: shape, Strides: make([]int, len(shape))}, 1
	if rng.IntN(3) == 0 {
		return kernels.ViewOf(values, shape...)
	}
	for _, axis := range rng.Perm(len(shape)) {
		v.Strides[axis], size = size, size*shape[axis]+rng.IntN(2)
	}
	v.Data = make([]E, size)
	for i, value := range values {
		at := 0
		for axis, n := range slices.Backward(shape) {
			at, i = at+i%n*v.Strides[axis], i/n
		}
		v.Data[at] = value
	}
	return v
}

// spoil puts values that other libraries trip over in a few places.
func spoil[T kernels.Float](rng *rand.Rand, values []T) []T {
	for range min(len(values), rng.IntN(3)*rng.IntN(9)) {
		values[rng.IntN(len(values))] = T([]float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, -0.5, 1e30, 1e-40}[rng.IntN(7)])
	}
	return values
}

func TestBatchNMSWithAnyOptions(t *testing.T) {
	for seed := range uint64(300) {
		checkBatch[float32](t, seed)
		checkBatch[float64](t, 1000+seed)
	}
}

func checkBatch[T kernels.Float](t *testing.T, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 0))
	pick := func(values ...int) int { return values[rng.IntN(len(values))] }
	batch, n, classes := pick(0, 1, 1, 1, 2, 3), pick(0, 1, 7, 40, 40, 90), pick(-1, -1, -1, 0, 1, 3, 8, 13)
	s := kernels.Suppression{Format: kernels.BoxFormat(rng.IntN(5)), MaxOutput: pick(0, 0, 1, 9), MaxPerClass: pick(0, 0, 1, 4), BestClass: rng.IntN(2) == 0}
	if rng.IntN(2) == 0 {
		s.MinScore = new([]float64{-0.1, 0, 0.3, math.Inf(1), math.Inf(-1)}[rng.IntN(5)])
	}
	if seed%50 == 0 {
		batch, n, s.MinScore = 1, 1100, new(0.9) // more than a tile of boxes
	}
	each := []int{batch, n}
	if batch == 1 && rng.IntN(2) == 0 {
		each = each[1:]
	}
	set := boxes.Generate[T](boxes.Spreads[rng.IntN(len(boxes.Spreads))], batch*n, boxes.Options{Seed: seed, Format: s.Format, Classes: 3})
	scores, lowest := make([]T, batch*n*max(classes, -classes)), T(pick(0, 0, -8))
	for i := range scores {
		scores[i] = (lowest + T(rng.IntN(32))) / 32
	}
	in := kernels.Candidates[T]{Boxes: inAnyOrder(rng, spoil(rng, set.Boxes), slices.Concat(each, []int{check.BoxNumbers(s.Format)})...)}
	if classes >= 0 {
		in.Scores = inAnyOrder(rng, spoil(rng, scores), slices.Concat(each, []int{classes})...)
	} else if in.Scores = inAnyOrder(rng, spoil(rng, scores), each...); rng.IntN(2) == 0 {
		in.Classes = inAnyOrder(rng, set.Classes, each...)
	}

	want, got, iou := make([][]kernels.Detection[T], batch), make([][]kernels.Detection[T], batch), float64(rng.IntN(5))/4
	require.NoError(t, ref.BatchNMS(want, in, iou, s))
	require.NoError(t, kernels.BatchNMS(got, in, iou, s))
	require.Equal(t, fmt.Sprint(want), fmt.Sprint(got), "seed %d", seed)

	d := kernels.Decay{Sigma: []float64{0, 0.5, 1e-4}[rng.IntN(3)], IoU: iou}
	if refusal := ref.BatchSoftNMS(want, in, d, s); refusal != nil {
		require.EqualError(t, kernels.BatchSoftNMS(got, in, d, s), refusal.Error())
		for i, score := range in.Scores.Data {
			if score < 0 && score > -1 {
				in.Scores.Data[i] = -score
			}
		}
	}
	require.NoError(t, ref.BatchSoftNMS(want, in, d, s))
	require.NoError(t, kernels.BatchSoftNMS(got, in, d, s))
	require.Equal(t, fmt.Sprint(want), fmt.Sprint(got), "soft, seed %d", seed)
}

func TestBatchNMSRefusesBadInput(t *testing.T) {
	view := func(shape ...int) kernels.View[float32] { return kernels.ViewOf(make([]float32, 60), shape...) }
	type candidates = kernels.Candidates[float32]
	labels := kernels.ViewOf(make([]int, 10), 2, 5)
	for text, in := range map[string]candidates{
		"Boxes is [], want (B,N,4) or (N,4) for XYXY": {},
		"Boxes is [2 5 5]":                            {Boxes: view(2, 5, 5), Scores: view(2, 5)},
		"Boxes is [2 10 4] with data of length 60":    {Boxes: view(2, 10, 4), Scores: view(2, 10)},
		"Scores is [2 3 5], want [2 5]":               {Boxes: view(2, 5, 4), Scores: view(2, 3, 5)},
		"dst has length 2, want a list for each of 1": {Boxes: view(5, 4), Scores: view(5, 3)},
		"when each box has one class":                 {Boxes: view(2, 5, 4), Scores: view(2, 5, 3), Classes: labels},
		"Classes is [2 5], want [2 4]":                {Boxes: view(2, 4, 4), Scores: view(2, 4), Classes: labels},
	} {
		dst := [][]kernels.Detection[float32]{{{Index: 7}}, nil}
		for _, err := range []error{
			kernels.BatchNMS(dst, in, 0.5, kernels.Suppression{}), ref.BatchNMS(dst, in, 0.5, kernels.Suppression{}),
			kernels.BatchSoftNMS(dst, in, kernels.Decay{}, kernels.Suppression{}),
		} {
			assert.ErrorIs(t, err, kernels.ErrShape)
			assert.ErrorContains(t, err, text)
		}
		assert.Equal(t, []kernels.Detection[float32]{{Index: 7}}, dst[0])
	}
	_, err := kernels.Packed(view(1, 4, 9), kernels.CXCYWH)
	assert.ErrorContains(t, err, "output is [1 4 9], want (B,4+C,N) for CXCYWH")
}

func BenchmarkNMSShapes(b *testing.B) {
	for _, f := range boxes.Formats {
		for _, spread := range []boxes.Spread{boxes.Clusters, boxes.Alike} {
			set, s := boxes.Generate[float32](spread, 3000, boxes.Options{Format: f}), kernels.Suppression{Format: f}
			b.Run(fmt.Sprint("hard/", f, "/", spread.Name), func(b *testing.B) {
				for b.Loop() {
					_, _ = kernels.NMS(set.Boxes, set.Scores, nil, 0.5, s)
				}
			})
			b.Run(fmt.Sprint("soft/", f, "/", spread.Name), func(b *testing.B) {
				for b.Loop() {
					_, _, _ = kernels.SoftNMS(set.Boxes, set.Scores, nil, kernels.Decay{Sigma: 0.5}, s)
				}
			})
		}
	}
}
