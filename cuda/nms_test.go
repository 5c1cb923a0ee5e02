//go:build cuda

package cuda_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda"
	"github.com/gorgonia-spatial/spatial/internal/testkit/boxes"
	"github.com/gorgonia-spatial/spatial/internal/testkit/cudatest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

type suppression = kernels.Suppression

func scratchFor[T kernels.Float](t testing.TB, d *device, shape ...int) cuda.Scratch {
	t.Helper()
	bytes, err := cuda.NMSScratch[T](shape...)
	require.NoError(t, err)
	return cuda.Scratch{Ptr: d.Alloc(bytes), Bytes: bytes}
}

func candidatesOf[T kernels.Float](d *device, set boxes.Set[T]) cuda.Candidates[T] {
	n, numbers := len(set.Scores), 4
	if n > 0 {
		numbers = len(set.Boxes) / n
	}
	in := cuda.Candidates[T]{Boxes: cudatest.Of(d, set.Boxes, 1, n, numbers), Scores: cudatest.Of(d, set.Scores, 1, n)}
	if set.Classes != nil {
		in.Classes = cudatest.Of(d, set.Classes, 1, n)
	}
	return in
}

// nms is kernels.NMS by way of the device.
func nms[T kernels.Float](t testing.TB, d *device, set boxes.Set[T], iou float64, s suppression) []int {
	t.Helper()
	defer d.Free()
	n := len(set.Scores)
	out := cuda.Detections[T]{Indices: cudatest.Fresh[int](d, 1, n), Count: cudatest.Fresh[int](d, 1)}
	require.NoError(t, cuda.NMS(d.Queue, out, scratchFor[T](t, d, 1, n), candidatesOf(d, set), iou, s))
	indices, count := cudatest.Download(d, out.Indices), cudatest.Download(d, out.Count)[0]
	require.Equal(t, slices.Repeat([]int{-1}, n-count), indices[count:])
	return indices[:count]
}

func requireNMSEqualsRef[T kernels.Float](t testing.TB, d *device, set boxes.Set[T], iou float64, s suppression) {
	t.Helper()
	want, err := ref.NMS(set.Boxes, set.Scores, set.Classes, iou, s)
	require.NoError(t, err)
	require.Equal(t, want, nms(t, d, set, iou, s), "%d boxes of %T at IoU %v with %+v", len(set.Scores), T(0), iou, s)
}

func TestNMSCases(t *testing.T) {
	testNMSCases[float32](t)
	testNMSCases[float64](t)
}

func testNMSCases[T kernels.Float](t *testing.T) {
	d := cudatest.Open(t)
	for _, c := range boxes.Cases[T]() {
		assert.Equal(t, c.Want, nms(t, d, c.Set, c.IoU, c.Options), c.Name)
	}
}

func TestNMSOnEverySpread(t *testing.T) {
	d := cudatest.Open(t)
	for _, spread := range boxes.Spreads {
		for seed, iou := range []float64{0, 0.25, 1.0 / 3, 0.5, 0.97, 1} {
			o := boxes.Options{Seed: uint64(seed), Levels: 50 * (seed % 2)}
			requireNMSEqualsRef(t, d, boxes.Generate[float32](spread, 600, o), iou, suppression{})
			requireNMSEqualsRef(t, d, boxes.Generate[float64](spread, 257, o), iou, suppression{})
		}
	}
}

// Bands are 4,096 candidates long, and limits must hold across them.
func TestNMSAcrossBands(t *testing.T) {
	d := cudatest.Open(t)
	for i, s := range []suppression{{}, {MaxPerClass: 215}, {MaxOutput: 640}, {MinScore: new(0.45)}, {MinScore: new(-1.0), MaxPerClass: 215}} {
		o := boxes.Options{Seed: uint64(i), Classes: 3 * min(i, 1), Levels: 9 * (i % 2)}
		requireNMSEqualsRef(t, d, boxes.Generate[float32](boxes.Clusters, 8300, o), 0.4-0.1*float64(min(i, 1)), s)
	}
	requireNMSEqualsRef(t, d, boxes.Generate[float64](boxes.Clusters, 4097, boxes.Options{}), 0.9, suppression{})
}

func TestNMSTakesEveryShapeAcrossBands(t *testing.T) {
	d := cudatest.Open(t)
	for _, format := range []kernels.BoxFormat{kernels.XYXY, kernels.CXCYWHA, kernels.XYZXYZ} {
		for _, least := range []*float64{nil, new(0.01)} {
			o, s := boxes.Options{Format: format, Classes: 40}, suppression{Format: format, MinScore: least}
			requireNMSEqualsRef(t, d, boxes.Generate[float32](boxes.Clusters, 4300, o), 0.3, s)
			requireNMSEqualsRef(t, d, boxes.Generate[float64](boxes.Clusters, 4300, o), 0.3, s)
		}
	}
}

// Past 8,192 kept boxes, each block that prunes takes more than one tile of them.
// Here all boxes are alike, and only the high bits of their labels tell them apart.
func TestNMSRemembersEveryKeptBox(t *testing.T) {
	const distinct, repeats = 3 * 4096, 48
	var set boxes.Set[float32]
	for i := range distinct + repeats {
		label := i
		if i >= distinct {
			label = (i - distinct) * 256
		}
		set.Boxes, set.Scores, set.Classes = append(set.Boxes, 0, 0, 1, 1), append(set.Scores, 1), append(set.Classes, label<<32)
	}
	requireNMSEqualsRef(t, cudatest.Open(t), set, 0.5, suppression{})
}

// checkRandomNMS draws a spread, a size and options from a seed.
func checkRandomNMS[T kernels.Float](t testing.TB, d *device, seed uint64, sizes ...int) {
	rng := rand.New(rand.NewPCG(seed, 0))
	oneOf := func(values ...int) int { return values[rng.IntN(len(values))] }
	s := suppression{
		Format:      kernels.BoxFormat(rng.IntN(3)),
		MaxOutput:   oneOf(0, 0, 1, 20, 300, math.MaxInt),
		MaxPerClass: oneOf(0, 0, 1, 5, 100, 1<<32+1, math.MaxInt),
	}
	if rng.IntN(2) == 0 {
		s.MinScore = new(rng.Float64())
	}
	set := boxes.Generate[T](boxes.Spreads[rng.IntN(len(boxes.Spreads))], oneOf(sizes...), boxes.Options{
		Seed: seed, Format: s.Format, Classes: oneOf(0, 1, 2, 80, 1<<30), Levels: oneOf(0, 1, 3, 100),
	})
	for i := range set.Classes {
		set.Classes[i] <<= 32 // labels must differ in any of their bits
	}
	for range oneOf(0, 5) {
		wild := T([]float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 3e38}[rng.IntN(5)])
		set.Boxes[rng.IntN(len(set.Boxes))], set.Scores[rng.IntN(len(set.Scores))] = wild, wild
	}
	requireNMSEqualsRef(t, d, set, rng.Float64(), s)
}

func TestNMSWithAnyOptions(t *testing.T) {
	d := cudatest.Open(t)
	for seed := range uint64(60) {
		checkRandomNMS[float32](t, d, seed, 1, 31, 33, 256, 257, 700, 1025, 2100)
		checkRandomNMS[float64](t, d, seed+100, 2, 32, 255, 1030)
	}
}

func FuzzNMS(f *testing.F) {
	f.Add(uint64(1), uint16(300), true)
	f.Fuzz(func(t *testing.T, seed uint64, n uint16, double bool) {
		check := checkRandomNMS[float32]
		if double {
			check = checkRandomNMS[float64]
		}
		check(t, cudatest.Open(t), seed, 1+int(n)%9000)
	})
}

// At a threshold equal to a pair's IoU, or the float just below it, a fused
// multiply-add anywhere in the IoU changes the answer for some pairs.
func TestNMSRoundsAsTheCPUDoes(t *testing.T) {
	d, rng := cudatest.Open(t), rand.New(rand.NewPCG(1, 2))
	for range 50 {
		w, h, x, y := 1+rng.Float32(), 1+rng.Float32(), rng.Float32(), rng.Float32()
		set := boxes.Set[float32]{Boxes: []float32{0, 0, w, h, x, y, 3, 3}, Scores: []float32{2, 1}}
		inter := float32((w - x) * (h - y))
		iou := inter / (float32((3-x)*(3-y)) + float32(w*h) - inter)
		require.Equal(t, []int{0, 1}, nms(t, d, set, float64(iou), suppression{}))
		require.Equal(t, []int{0}, nms(t, d, set, float64(math.Nextafter32(iou, 0)), suppression{}))
	}
}

func TestNMSOf400000BoxesTakesLinearMemory(t *testing.T) {
	const n = 400_000
	bytes, err := cuda.NMSScratch[float32](1, n)
	require.NoError(t, err)
	require.Less(t, bytes, 56*n)

	// Thirty objects in turn, with the last of them found only at the very end.
	set := boxes.Set[float32]{}
	for i := range n {
		x := float32(i % 29 * 10)
		if i == n-1 {
			x = -10
		}
		set.Boxes, set.Scores = append(set.Boxes, x, 0, x+9, 9), append(set.Scores, float32(-i%1000-i/(n-1)*1000))
	}
	requireNMSEqualsRef(t, cudatest.Open(t), set, 0.5, suppression{})
}

func TestNMSFillsEveryFieldForABatchOfClasses(t *testing.T) {
	d := cudatest.Open(t)
	// One set of boxes serves both images, whose scores are stored class by class.
	in := cuda.Candidates[float32]{
		Boxes:  cudatest.Of(d, []float32{0, 0, 4, 4, 0, 0, 4, 3, 9, 9, 8, 8}, 2, 3, 4),
		Scores: cudatest.Of(d, []float32{5, 6, 0, 6, 1, 2, 0, 0, 0, 0, 0, 7}, 2, 3, 2),
	}
	in.Boxes.Strides, in.Scores.Strides = []int{0, 4, 1}, []int{6, 1, 3}
	ints := func() cuda.View[int] { return cudatest.Fresh[int](d, 2, 4) }
	out := cuda.Detections[float32]{
		Boxes: cudatest.Fresh[float32](d, 2, 4, 4), Scores: cudatest.Fresh[float32](d, 2, 4),
		Indices: ints(), Classes: ints(), Places: ints(), Count: cudatest.Fresh[int](d, 2),
	}
	require.NoError(t, cuda.NMS(d.Queue, out, scratchFor[float32](t, d, 2, 3, 2), in, 0.5, suppression{MinScore: new(0.0)}))
	assert.Equal(t, []int{3, 1}, cudatest.Download(d, out.Count))
	assert.Equal(t, []int{0, 1, 2, -1, 2, -1, -1, -1}, cudatest.Download(d, out.Indices))
	assert.Equal(t, []int{1, 0, 1, -1, 1, -1, -1, -1}, cudatest.Download(d, out.Classes))
	assert.Equal(t, []int{1, 2, 5, -1, 5, -1, -1, -1}, cudatest.Download(d, out.Places))
	assert.Equal(t, []float32{6, 6, 2, 0, 7, 0, 0, 0}, cudatest.Download(d, out.Scores))
	want := make([]float32, 32)
	copy(want, []float32{0, 0, 4, 4, 0, 0, 4, 3, 9, 9, 8, 8, 0, 0, 0, 0, 9, 9, 8, 8})
	assert.Equal(t, want, cudatest.Download(d, out.Boxes))
}

func TestNMSKeepsTheImagesOfABatchApart(t *testing.T) {
	const batch, n, rows = 3, 4200, 500
	d := cudatest.Open(t)
	var all boxes.Set[float32]
	var want []int
	for b := range batch {
		set := boxes.Generate[float32](boxes.Clusters, n, boxes.Options{Seed: uint64(b)})
		kept, err := ref.NMS(set.Boxes, set.Scores, nil, 0.3, suppression{MaxOutput: rows})
		require.NoError(t, err)
		want = slices.Concat(want, kept, slices.Repeat([]int{-1}, rows-len(kept)))
		all.Boxes, all.Scores = append(all.Boxes, set.Boxes...), append(all.Scores, set.Scores...)
	}
	in := cuda.Candidates[float32]{Boxes: cudatest.Of(d, all.Boxes, batch, n, 4), Scores: cudatest.Of(d, all.Scores, batch, n)}
	out := cuda.Detections[float32]{Indices: cudatest.Fresh[int](d, batch, rows)}
	require.NoError(t, cuda.NMS(d.Queue, out, scratchFor[float32](t, d, batch, n), in, 0.3, suppression{}))
	require.Equal(t, want, cudatest.Download(d, out.Indices))
}

func TestGatherAndItsGradient(t *testing.T) {
	d := cudatest.Open(t)
	indices := cudatest.Of(d, []int{1, -1, 1, 2, 0, -7}, 2, 3)
	dst := cudatest.Fresh[uint8](d, 2, 3, 2)
	require.NoError(t, cuda.Gather(d.Queue, dst, cudatest.Of(d, []uint8{1, 2, 3, 4, 5, 6, 7, 8}, 2, 2, 2), indices))
	assert.Equal(t, []uint8{3, 4, 0, 0, 3, 4, 0, 0, 5, 6, 0, 0}, cudatest.Download(d, dst))

	dSrc := cudatest.Fresh[float64](d, 2, 2, 1)
	require.NoError(t, cuda.GatherGrad(d.Queue, dSrc, cudatest.Of(d, []float64{1, 2, 4, 8, 16, 32}, 2, 3, 1), indices))
	assert.Equal(t, []float64{0, 5, 16, 0}, cudatest.Download(d, dSrc))
}
