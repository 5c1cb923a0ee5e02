//go:build toolkit

package main

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// The counts mean something only if the interpreter takes a kernel's real way, so these
// tests have it compute whole answers.

// words runs all of a job, and returns a function that reads its arrays.
func words(t *testing.T, j *job) func(array, i int) uint32 {
	memory := j.memory()
	_, err := j.run(&assembler{t.TempDir(), map[string]*kernel{}}, memory, allBlocks)
	require.NoError(t, err)
	return func(array, i int) uint32 {
		return binary.LittleEndian.Uint32(memory.At(uint64(array+1)<<arrayBits + uint64(4*i)))
	}
}

func filled(shape []int, value func(int) float32) kernels.View[float32] {
	data := make([]float32, product(shape))
	for i := range data {
		data[i] = value(i)
	}
	return kernels.ViewOf(data, shape...)
}

func TestSamplersMachineCodeGivesTheCPUsAnswers(t *testing.T) {
	for _, s := range []sampling{
		{name: "warp", guide: check.Theta, shape: []int{2, 3, 19, 37}},
		{name: "images", guide: check.Grid, shape: []int{2, 9, 11, 37}},
		{name: "volumes", guide: check.Grid, shape: []int{1, 5, 6, 7, 9}},
		{name: "images' gradients", guide: check.Grid, shape: []int{2, 9, 11, 37}, backward: true},
		{name: "volumes' gradients", guide: check.Grid, shape: []int{1, 5, 6, 7, 9}, backward: true},
	} {
		t.Run(s.name, func(t *testing.T) {
			src, guide, dst := filled(s.shape, noise), filled(s.guideValues()), filled(s.shape, noise)
			want := map[int]kernels.View[float32]{2: dst}
			switch {
			case s.backward:
				want[3], want[4] = filled(s.shape, noise), filled(guide.Shape, noise)
				require.NoError(t, kernels.GridSampleGrad(want[3], want[4], dst, src, guide, kernels.Sampling{}))
			case s.guide == check.Theta:
				require.NoError(t, kernels.Warp(dst, src, guide, kernels.Sampling{}))
			default:
				require.NoError(t, kernels.GridSample(dst, src, guide, kernels.Sampling{}))
			}
			got := words(t, s.job())
			for array, view := range want {
				for i, x := range view.Data {
					require.InDelta(t, x, math.Float32frombits(got(array, i)), 1e-4*max(1, math.Abs(float64(x))), "element %d of array %d", i, array)
				}
			}
		})
	}
}

func TestNMSMachineCodeKeepsTheCPUsBoxes(t *testing.T) {
	const n = 700
	boxes, scores := clustered(n)
	want, err := kernels.NMS(boxes, scores, nil, nmsThreshold, kernels.Suppression{})
	require.NoError(t, err)
	read, got := words(t, nmsJob(n)), make([]int, n)
	for i := range got {
		got[i] = int(int32(read(0, 2*i)))
	}
	assert.Equal(t, slices.Concat(want, slices.Repeat([]int{-1}, n-len(want))), got)
}

func TestProductMachineCodeIsExact(t *testing.T) {
	const rows, columns, terms = 19, 70, 300
	whole := func(i int) float32 { return float32(i%7 - 3) }
	j := &job{}
	j.err = j.queue().Multiply(device.Product{
		Elem: device.Float32, Rows: rows, Items: device.Plain(1), Columns: device.Plain(columns), Terms: device.Plain(terms), Slope: 1,
		Out:  device.MatricesAt(j.reserve(nil), rows, columns, false),
		Left: device.MatricesAt(j.reserve(whole), rows, terms, false), Right: device.MatricesAt(j.reserve(whole), terms, columns, true),
	})
	got := words(t, j)
	for i := range rows * columns {
		var want float32
		for k := range terms {
			want += whole(i/columns*terms+k) * whole(i%columns*terms+k)
		}
		require.Equal(t, want, math.Float32frombits(got(0, i)), i)
	}
}

func TestReportMeetsTheRequiredFigures(t *testing.T) {
	assert.NoError(t, run(io.Discard, ""))
}

func TestReportRefusesAPatternThatSelectsNothing(t *testing.T) {
	assert.ErrorContains(t, run(io.Discard, "nothing"), "no row matches")
}
