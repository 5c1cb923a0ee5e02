package gpu_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/boxes"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// suppress runs NMS, or soft NMS if there is a decay, with scratch memory that is all one byte.
// It requires the CPU's answer.
func suppress(t *testing.T, set boxes.Set[float32], rows int, decay *kernels.Decay, s kernels.Suppression, scratchByte uint8) {
	t.Helper()
	const iou = 0.4
	q, n := gputest.Open(t).Queue(), len(set.Scores)
	bytes, err := gpu.NMSScratch[float32](1, n)
	require.NoError(t, err)
	scratch := arrayOf(t, slices.Repeat([]uint8{scratchByte}, bytes), bytes).dev
	in := gpu.Candidates[float32]{Boxes: arrayOf(t, set.Boxes, 1, n, 4).dev, Scores: arrayOf(t, set.Scores, 1, n).dev}
	if set.Classes != nil {
		in.Classes = arrayOf(t, set.Classes, 1, n).dev
	}
	out := gpu.Detections[float32]{Indices: arrayOf(t, make([]int, rows), 1, rows).dev, Count: arrayOf(t, []int{-1}, 1).dev}
	var want []int
	if decay == nil {
		require.NoError(t, gpu.NMS(q, out, scratch, in, iou, s))
		want, err = kernels.NMS(set.Boxes, set.Scores, set.Classes, iou, s)
	} else {
		require.NoError(t, gpu.SoftNMS(q, out, scratch, in, *decay, s))
		want, _, err = kernels.SoftNMS(set.Boxes, set.Scores, set.Classes, *decay, s)
	}
	require.NoError(t, err)
	want = want[:min(len(want), rows)]
	require.Equal(t, []int{len(want)}, download(t, out.Count))
	require.Equal(t, append(want, slices.Repeat([]int{-1}, rows-len(want))...), download(t, out.Indices))
}

// chain has boxes that each suppress only the next, so that every choice hangs on the one before.
func chain(n int) (set boxes.Set[float32]) {
	for i := range n {
		set.Boxes, set.Scores = append(set.Boxes, float32(i), 0, float32(i+3), 1), append(set.Scores, float32(n-i))
	}
	return set
}

func TestNMSFollowsAChainThroughItsTiles(t *testing.T) {
	set := chain(530)
	suppress(t, set, 530, nil, kernels.Suppression{}, 0xff)
	set.Scores[0] = float32(math.NaN())
	suppress(t, set, 700, nil, kernels.Suppression{MaxPerClass: 200}, 0)
}

// In one band and in several, nothing may be taken from what the scratch memory held.
func TestNMSIgnoresBadBoxesAndOldScratchMemory(t *testing.T) {
	for _, n := range []int{300, 4200} {
		set := boxes.Generate[float32](boxes.Clusters, n, boxes.Options{Classes: 2, Levels: 40})
		for i := range 40 { // the best scores have no box, and the first candidates have no score
			set.Boxes[4*(n-1-i)+i%4], set.Scores[n-1-i], set.Scores[i] = float32(math.Inf(1)), 2, float32(math.NaN())
		}
		for _, b := range []uint8{0x01, 0xff} {
			suppress(t, set, 9, &kernels.Decay{Sigma: 0.5}, kernels.Suppression{MaxOutput: 9}, b)
			suppress(t, set, n, nil, kernels.Suppression{MinScore: new(0.8)}, b)
		}
	}
}

// The first band keeps a number of boxes that the blocks of the second cannot share out evenly.
func TestNMSRemembersTheLastBoxOfABand(t *testing.T) {
	const n, distinct = 4097, 1025
	var set boxes.Set[float32]
	for i := range n {
		set.Boxes, set.Scores, set.Classes = append(set.Boxes, 0, 0, 1, 1), append(set.Scores, 1), append(set.Classes, min(i, distinct-1))
	}
	suppress(t, set, n, nil, kernels.Suppression{}, 0)
}

// Under a MinScore, the bands after the first share one launch, whose blocks wait for each other. In a chain,
// a block that starts early keeps a wrong box. The emulator runs one block at a time, so only a GPU can show that.
func TestNMSBlocksWaitForEarlierBands(t *testing.T) {
	n, runs := 40000, 20
	if testing.Short() || strings.Contains(gputest.Open(t).String(), "emulator") {
		n, runs = 4200, 1
	}
	sets := []boxes.Set[float32]{chain(n), boxes.Generate[float32](boxes.Clusters, n, boxes.Options{Classes: 3})}
	sets[0].Boxes[3] = 0 // now flat, so that the last box of each band suppresses the first of the next
	for run := range runs {
		suppress(t, sets[run%2], n, nil, kernels.Suppression{MinScore: new(0.01)}, uint8(run))
	}
}

func TestNMSWithNoRowsCountsNone(t *testing.T) {
	suppress(t, chain(3), 0, nil, kernels.Suppression{}, 0xff)
}

func TestSoftNMSMarksAnImageWhoseScoresWouldRise(t *testing.T) {
	q, set := gputest.Open(t).Queue(), chain(2)
	bytes, err := gpu.NMSScratch[float32](2, 2)
	require.NoError(t, err)
	in := gpu.Candidates[float32]{
		Boxes: arrayOf(t, slices.Repeat(set.Boxes, 2), 2, 2, 4).dev, Scores: arrayOf(t, []float32{1, -5, 1, float32(math.Inf(-1))}, 2, 2).dev,
	}
	out := gpu.Detections[float32]{
		Indices: arrayOf(t, make([]int, 2), 2, 1).dev, Scores: arrayOf(t, make([]float32, 2), 2, 1).dev, Count: arrayOf(t, make([]int, 2), 2).dev,
	}
	require.NoError(t, gpu.SoftNMS(q, out, arrayOf(t, make([]uint8, bytes), bytes).dev, in, kernels.Decay{Sigma: 0.5}, kernels.Suppression{}))
	require.Equal(t, []int{-1, 1}, download(t, out.Count))
	require.Equal(t, []int{-1, 0}, download(t, out.Indices))
	require.Equal(t, "[NaN 1]", fmt.Sprint(download(t, out.Scores)))
}
