package kernels_test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gorgonia-spatial/spatial/internal/testkit/boxes"
	"github.com/gorgonia-spatial/spatial/internal/testkit/guard"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

type nmsFunc[T kernels.Float] func(boxes, scores []T, classes []int, iou float64, s kernels.Suppression) ([]int, error)

// eachNMS runs a test on the reference and on the kernel.
func eachNMS[T kernels.Float](t *testing.T, test func(*testing.T, nmsFunc[T])) {
	t.Helper()
	t.Run(fmt.Sprintf("ref/%T", T(0)), func(t *testing.T) { test(t, ref.NMS[T]) })
	t.Run(fmt.Sprintf("kernel/%T", T(0)), func(t *testing.T) { test(t, kernels.NMS[T]) })
}

func requireNMSEqualsRef[T kernels.Float](t require.TestingT, set boxes.Set[T], iou float64, s kernels.Suppression) {
	want, err := ref.NMS(set.Boxes, set.Scores, set.Classes, iou, s)
	require.NoError(t, err)
	got, err := kernels.NMS(set.Boxes, set.Scores, set.Classes, iou, s)
	require.NoError(t, err)
	require.Equal(t, want, got, "%d boxes of %T at IoU %v", len(set.Scores), T(0), iou)
}

func TestNMSCases(t *testing.T) {
	eachNMS(t, testNMSCases[float32])
	eachNMS(t, testNMSCases[float64])
}

func testNMSCases[T kernels.Float](t *testing.T, nms nmsFunc[T]) {
	for _, c := range boxes.Cases[T]() {
		got, err := nms(c.Boxes, c.Scores, c.Classes, c.IoU, c.Options)
		require.NoError(t, err, c.Name)
		assert.Equal(t, c.Want, got, c.Name)
	}
}

func TestNMSRefusesBadInput(t *testing.T) {
	type options = kernels.Suppression
	eachNMS(t, func(t *testing.T, nms nmsFunc[float32]) {
		for _, c := range []struct {
			numbers int
			classes []int
			iou     float64
			options options
			kind    error
			text    string
		}{
			{7, nil, 0.5, options{}, kernels.ErrShape, "boxes has 7 numbers, want 4 for each of 2 scores"},
			{9, nil, 0.5, options{}, kernels.ErrShape, "boxes has 9 numbers"},
			{12, nil, 0.5, options{}, kernels.ErrShape, "boxes has 12 numbers"},
			{8, []int{}, 0.5, options{}, kernels.ErrShape, "classes has 0 labels"},
			{8, []int{1, 2, 3}, 0.5, options{}, kernels.ErrShape, "classes has 3 labels"},
			{8, nil, -0.1, options{}, kernels.ErrOption, "iou is -0.1, want a number from 0 to 1"},
			{8, nil, 45, options{}, kernels.ErrOption, "iou is 45"},
			{8, nil, math.NaN(), options{}, kernels.ErrOption, "iou is NaN"},
			{8, nil, 0.5, options{Format: 99}, kernels.ErrOption, "Format is BoxFormat(99)"},
			{8, nil, 0.5, options{Format: -1}, kernels.ErrOption, "Format is BoxFormat(-1)"},
			{8, nil, 0.5, options{MinScore: new(math.NaN())}, kernels.ErrOption, "MinScore is NaN"},
			{8, nil, 0.5, options{MaxOutput: -1}, kernels.ErrOption, "MaxOutput is -1"},
			{8, nil, 0.5, options{MaxPerClass: -1}, kernels.ErrOption, "MaxPerClass is -1"},
			{8, nil, 0.5, options{Threads: -1}, kernels.ErrOption, "Threads is -1"},
		} {
			_, err := nms(make([]float32, c.numbers), make([]float32, 2), c.classes, c.iou, c.options)
			require.ErrorIs(t, err, c.kind, c.text)
			require.ErrorContains(t, err, c.text)
		}
	})
}

func TestNMSOnEverySpread(t *testing.T) {
	for _, spread := range boxes.Spreads {
		t.Run(spread.Name, func(t *testing.T) {
			for seed, iou := range []float64{0, 1e-3, 0.25, 1.0 / 3, 0.5, 0.8, 0.97, 1} {
				o := boxes.Options{Seed: uint64(seed), Levels: 50 * (seed % 2)}
				requireNMSEqualsRef(t, boxes.Generate[float32](spread, 1000, o), iou, kernels.Suppression{})
				requireNMSEqualsRef(t, boxes.Generate[float64](spread, 600, o), iou, kernels.Suppression{})
			}
			// This many boxes need a fourth level of the tree.
			requireNMSEqualsRef(t, boxes.Generate[float32](spread, 4097, boxes.Options{}), 0.4, kernels.Suppression{})
		})
	}
}

// These searches are so costly that the tree is rebuilt on the way.
func TestNMSOnRandomCorners(t *testing.T) {
	requireNMSEqualsRef(t, boxes.Generate[float32](boxes.Corners, 5000, boxes.Options{Levels: 50}), 0.9, kernels.Suppression{})
	requireNMSEqualsRef(t, boxes.Generate[float64](boxes.Corners, 9000, boxes.Options{Classes: 2}), 0.85, kernels.Suppression{MaxPerClass: 3500})
}

func TestNMSWithAnyOptions(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, checkNMSOptions[float32])
	rapid.Check(t, checkNMSOptions[float64])
}

func checkNMSOptions[T kernels.Float](t *rapid.T) {
	oneOf := func(name string, values ...int) int { return rapid.SampledFrom(values).Draw(t, name) }
	s := kernels.Suppression{
		Format:      kernels.BoxFormat(oneOf("format", 0, 1, 2)),
		MinScore:    rapid.Ptr(rapid.Float64Range(0, 1), true).Draw(t, "MinScore"),
		MaxOutput:   oneOf("MaxOutput", 0, 1, 3, 20, 300, math.MaxInt),
		MaxPerClass: oneOf("MaxPerClass", 0, 1, 5, 100, math.MaxInt),
	}
	spread := boxes.Spreads[rapid.IntRange(0, len(boxes.Spreads)-1).Draw(t, "spread")]
	set := boxes.Generate[T](spread, oneOf("n", 1, 16, 17, 33, 256, 257, 700, 1500), boxes.Options{
		Seed: rapid.Uint64().Draw(t, "seed"), Format: s.Format,
		Classes: oneOf("classes", 0, 1, 2, 80, 1<<30), Levels: oneOf("levels", 0, 1, 3, 100),
	})
	requireNMSEqualsRef(t, set, rapid.Float64Range(0, 1).Draw(t, "iou"), s)
}

// Where areas are subnormal or overflow, the rounded IoU is far from the true
// one, and an index that reasons about true IoUs goes wrong.
func TestNMSAtExtremeScales(t *testing.T) {
	testNMSAtScales[float32](t, -145, -82, -80, -78, -70, 56, 57, 58, 100)
	testNMSAtScales[float64](t, -1070, -544, -542, -540, -530, 504, 505, 506, 990)
}

func testNMSAtScales[T kernels.Float](t *testing.T, exponents ...int) {
	for _, exponent := range exponents {
		for _, spread := range boxes.Spreads {
			set := boxes.Generate[T](spread, 300, boxes.Options{})
			for i, v := range set.Boxes {
				set.Boxes[i] = T(math.Ldexp(float64(v), exponent))
			}
			requireNMSEqualsRef(t, set, 0, kernels.Suppression{})
			requireNMSEqualsRef(t, set, 0.6, kernels.Suppression{})
		}
	}
}

// The threshold is a pair's own IoU, and then the number below it, so any step that
// rounds otherwise, as a fused multiply-add does, changes the answer.
func TestNMSRoundsAsDefined(t *testing.T) {
	testNMSRounding(t, func(x float32) float32 { return math.Nextafter32(x, 0) })
	testNMSRounding(t, func(x float64) float64 { return math.Nextafter(x, 0) })
}

func testNMSRounding[T kernels.Float](t *testing.T, below func(T) T) {
	rng := rand.New(rand.NewPCG(1, 1))
	eachNMS(t, func(t *testing.T, nms nmsFunc[T]) {
		for range 300 {
			w1, h1, w2, h2 := T(1+rng.Float64()), T(1+rng.Float64()), T(1+rng.Float64()), T(1+rng.Float64())
			inter := T(min(w1, w2) * min(h1, h2))
			iou := inter / (T(w1*h1) + T(w2*h2) - inter)
			for threshold, want := range map[T][]int{iou: {0, 1}, below(iou): {0}} {
				got, err := nms([]T{0, 0, w1, h1, 0, 0, w2, h2}, []T{2, 1}, nil, float64(threshold), kernels.Suppression{})
				require.NoError(t, err)
				require.Equal(t, want, got)
			}
		}
	})
}

// An infinite width times no height is a NaN area, which must not spread to the hulls.
func TestNMSAmongBoxesThatAreNotFinite(t *testing.T) {
	set := boxes.Generate[float32](boxes.Clusters, 500, boxes.Options{})
	for i := range 10 {
		copy(set.Boxes[4*i:], []float32{-math.MaxFloat32, 50, math.MaxFloat32, 50})
	}
	for i, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		for side := range 4 {
			set.Boxes[4*(20+4*i+side)+side] = float32(v)
		}
	}
	requireNMSEqualsRef(t, set, 0.3, kernels.Suppression{})
}

// Keys are sorted 32 bits at a time, and only by the bits that vary.
func TestNMSSortsByEveryBit(t *testing.T) {
	set := boxes.Generate[float64](boxes.Clusters, 900, boxes.Options{Classes: 6})
	for i, score := range set.Scores {
		set.Scores[i] = []float64{-3, 1e-300, 1}[i%3] * (1 + score*1e-13)
		set.Classes[i] += []int{math.MinInt, 0, math.MaxInt - 6}[i%3]
	}
	requireNMSEqualsRef(t, set, 0.3, kernels.Suppression{})
	set.Classes = nil
	requireNMSEqualsRef(t, set, 0.3, kernels.Suppression{})

	for i := range set.Scores {
		set.Scores[i], set.Classes = 1, append(set.Classes, []int{math.MinInt, 0}[i%2])
	}
	requireNMSEqualsRef(t, set, 0.3, kernels.Suppression{})

	last := boxes.Generate[float32](boxes.Clusters, 33, boxes.Options{Levels: 1})
	last.Scores[32] = 1
	requireNMSEqualsRef(t, last, 0.3, kernels.Suppression{})
}

func TestNMSKeepsItsOrderFromStageToStage(t *testing.T) {
	for _, spread := range []boxes.Spread{boxes.Clusters, boxes.Corners} {
		for seed, levels := range []int{0, 1, 3, 40} { // of the scores, so that ties straddle the stages
			o := boxes.Options{Seed: uint64(seed), Levels: levels}
			for _, s := range []kernels.Suppression{{}, {MaxOutput: 50}, {MaxOutput: 200, MinScore: new(0.3)}} {
				requireNMSEqualsRef(t, boxes.Generate[float32](spread, 900, o), 0.5, s)
				requireNMSEqualsRef(t, boxes.Generate[float64](spread, 500, o), 0.9, s)
			}
		}
	}
}

// A small MaxOutput starts from a sample of the scores, which may be of no use.
func TestNMSStopsEarlyAmongNaN(t *testing.T) {
	for _, every := range []int{2, 50, 1000} {
		set := boxes.Generate[float32](boxes.Clusters, 3000, boxes.Options{})
		for i := range set.Scores {
			if i%every != 1 {
				set.Scores[i] = float32(math.NaN())
			}
		}
		requireNMSEqualsRef(t, set, 0.5, kernels.Suppression{MaxOutput: 10})
	}
}

func TestNMSTakesMemoryInProportion(t *testing.T) {
	const n = 400_000
	set := boxes.Generate[float32](boxes.Clusters, n, boxes.Options{})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	kept, err := kernels.NMS(set.Boxes, set.Scores, nil, 0.5, kernels.Suppression{})
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(128*n))

	want, err := ref.NMS(set.Boxes, set.Scores, nil, 0.5, kernels.Suppression{MaxOutput: 3000})
	require.NoError(t, err)
	assert.Equal(t, want, kept[:len(want)])
}

func TestNMSAllocatesOnlyItsResult(t *testing.T) {
	for _, n := range []int{100, 20_000} {
		set := boxes.Generate[float32](boxes.Clusters, n, boxes.Options{Classes: 3})
		// The best of several calls, since a pool may drop what it holds at any time.
		least := math.Inf(1)
		for range 10 {
			least = min(least, testing.AllocsPerRun(1, func() {
				_, _ = kernels.NMS(set.Boxes, set.Scores, set.Classes, 0.5, kernels.Suppression{})
			}))
		}
		assert.LessOrEqual(t, least, 1.0, "%d boxes", n)
	}
}

func TestNMSFromManyGoroutines(t *testing.T) {
	var group sync.WaitGroup
	for _, spread := range boxes.Spreads {
		set := boxes.Generate[float32](spread, 500, boxes.Options{Classes: 2})
		want, err := ref.NMS(set.Boxes, set.Scores, set.Classes, 0.5, kernels.Suppression{})
		require.NoError(t, err)
		group.Go(func() {
			for range 20 {
				got, err := kernels.NMS(set.Boxes, set.Scores, set.Classes, 0.5, kernels.Suppression{})
				assert.NoError(t, err)
				assert.Equal(t, want, got)
			}
		})
	}
	group.Wait()
}

// FuzzNMS overwrites parts of a spread with any bits at all. Each 10 bytes of
// damage are a place among the boxes, scores and classes, and a value.
func FuzzNMS(f *testing.F) {
	for i := range uint8(len(boxes.Spreads)) {
		f.Add(i, uint16(40*i), i, i, float64(i)/9, []byte("\x01\x00\xff\xff\xff\x7f\xff\xff\xef\x7f"))
	}
	f.Fuzz(func(t *testing.T, spread uint8, n uint16, options, limit uint8, iou float64, damage []byte) {
		s := kernels.Suppression{Format: kernels.BoxFormat(options % 3), MaxOutput: int(limit % 16), MaxPerClass: int(limit / 16)}
		if options >= 128 {
			s.MinScore = new(float64(options%8) / 8)
		}
		o := boxes.Options{Seed: uint64(n), Format: s.Format, Classes: int(options / 3 % 3), Levels: int(spread / 32)}
		layout := boxes.Spreads[int(spread)%len(boxes.Spreads)]
		if !(iou >= 0 && iou <= 1) {
			iou = 0.5
		}
		single := func(bits uint64) float32 { return math.Float32frombits(uint32(bits)) }
		requireNMSEqualsRef(t, damaged(t, boxes.Generate[float32](layout, 1+int(n%400), o), damage, single), iou, s)
		requireNMSEqualsRef(t, damaged(t, boxes.Generate[float64](layout, 1+int(n%400), o), damage, math.Float64frombits), iou, s)
	})
}

func damaged[T kernels.Float](t *testing.T, set boxes.Set[T], damage []byte, number func(uint64) T) boxes.Set[T] {
	for record := range slices.Chunk(damage[:len(damage)/10*10], 10) {
		place, bits := int(binary.LittleEndian.Uint16(record)), binary.LittleEndian.Uint64(record[2:])
		switch i, field := place/6%len(set.Scores), place%6; {
		case field < 4:
			set.Boxes[4*i+field] = number(bits)
		case field == 4:
			set.Scores[i] = number(bits)
		case set.Classes != nil:
			set.Classes[i] = int(bits)
		}
	}
	set.Boxes, set.Scores = guard.Copy(t, set.Boxes, guard.End), guard.Copy(t, set.Scores, guard.End)
	return set
}

func BenchmarkNMS(b *testing.B) {
	for _, spread := range boxes.Spreads {
		for _, n := range []int{1000, 6000, 30_000} {
			set := boxes.Generate[float32](spread, n, boxes.Options{})
			b.Run(fmt.Sprintf("%s/%d", spread.Name, n), func(b *testing.B) {
				for b.Loop() {
					_, _ = kernels.NMS(set.Boxes, set.Scores, nil, 0.5, kernels.Suppression{})
				}
			})
		}
	}
}

// BenchmarkNMSGrowth has the slowest inputs known: nearly every box is kept, yet overlaps most others.
func BenchmarkNMSGrowth(b *testing.B) {
	for spread, iou := range map[*boxes.Spread]float64{&boxes.Corners: 0.9, &boxes.Alike: 0.99} {
		for _, n := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", spread.Name, n), func(b *testing.B) {
				set := boxes.Generate[float32](*spread, n, boxes.Options{})
				for b.Loop() {
					_, _ = kernels.NMS(set.Boxes, set.Scores, nil, iou, kernels.Suppression{})
				}
			})
		}
	}
}

func ExampleNMS() {
	corners := []float32{
		0, 0, 10, 10,
		1, 1, 11, 11,
		20, 20, 30, 30,
		40, 40, 50, 50,
	}
	scores := []float32{0.8, 0.9, 0.7, 0.1}
	fmt.Println(kernels.NMS(corners, scores, nil, 0.5, kernels.Suppression{MinScore: new(0.25)}))

	// Boxes of different classes leave each other alone.
	fmt.Println(kernels.NMS(corners, scores, []int{0, 1, 0, 0}, 0.5, kernels.Suppression{MaxOutput: 3}))
	// Output:
	// [1 2] <nil>
	// [1 0 2] <nil>
}

func TestAppendNMSUsesTheRoomThatItIsGiven(t *testing.T) {
	room := append(make([]int, 0, 3), 7)
	kept, err := kernels.AppendNMS(room, []float32{0, 0, 1, 1, 2, 2, 3, 3}, []float32{1, 2}, nil, 0.5, kernels.Suppression{})
	require.NoError(t, err)
	assert.Equal(t, []int{7, 1, 0}, kept)
	assert.Same(t, &room[0], &kept[0])
}
