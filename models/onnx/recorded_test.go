package onnx

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/rules"
)

// A recorded case is a folder as ONNX's own tests have them: model.onnx, and test_data_set_N with inputs and outputs.

func casesIn(t testing.TB, folder string) []string {
	models, err := filepath.Glob(filepath.Join(folder, "*", "model.onnx"))
	require.NoError(t, err)
	require.NotEmpty(t, models, folder)
	for i := range models {
		models[i] = filepath.Dir(models[i])
	}
	return models
}

func folderIn(t testing.TB, variable, target string) string {
	if os.Getenv(variable) == "" {
		t.Skip("make", target, "sets", variable)
	}
	return os.Getenv(variable)
}

type trial struct{ inputs, outputs []Tensor }

func trialsOf(t testing.TB, folder string) (trials []trial) {
	read := func(set, kind string) (tensors []Tensor) {
		for i := 0; ; i++ {
			data, err := os.ReadFile(filepath.Join(set, fmt.Sprintf("%s_%d.pb", kind, i)))
			if errors.Is(err, os.ErrNotExist) {
				return tensors
			}
			require.NoError(t, err)
			parsed, err := file.ParseTensor(data)
			require.NoError(t, err)
			tensors = append(tensors, tensorOf(parsed.Tensor))
		}
	}
	sets, _ := filepath.Glob(filepath.Join(folder, "test_data_set_*"))
	require.NotEmpty(t, sets)
	for _, set := range sets {
		trials = append(trials, trial{read(set, "input"), read(set, "output")})
	}
	return trials
}

func floatsOf(t Tensor) []float64 {
	v, _ := t.view()
	if v.Size() == 0 {
		return nil
	}
	wide, _ := op.Evaluate(array.Convert(op.Fixed("", v), tensor.Float64))
	return wide[0].Floats()
}

// errorOf returns the greatest difference as a share of its output's largest finite element, or an error if forms differ.
func errorOf(got, want []Tensor) (worst float64, err error) {
	if len(got) != len(want) {
		return 0, fmt.Errorf("%d outputs, want %d", len(got), len(want))
	}
	for i := range want {
		a, _ := got[i].view()
		if b, _ := want[i].view(); !a.Equal(b.Form) {
			return 0, fmt.Errorf("output %d is %v, want %v", i, a.Form, b.Form)
		} else if !b.IsFloat() && !assert.ObjectsAreEqual(got[i].Data, want[i].Data) {
			return 0, fmt.Errorf("output %d is %.200s, want %.200s", i, fmt.Sprint(got[i].Data), fmt.Sprint(want[i].Data))
		}
		ours, gap, largest := floatsOf(got[i]), 0.0, math.SmallestNonzeroFloat32
		for j, v := range floatsOf(want[i]) {
			if math.Abs(v) < math.Inf(1) {
				largest = max(largest, math.Abs(v))
			}
			if ours[j] != v && !(math.IsNaN(v) && math.IsNaN(ours[j])) {
				gap = max(gap, math.Abs(ours[j]-v))
			}
		}
		worst = max(worst, gap/largest)
	}
	return worst, nil
}

const tolerance = 1e-4

// replay runs all of a case's trials in one session, and returns the worst of their errors by some measure.
func replay(t *testing.T, folder string, o Options, measure func(got, want []Tensor) (float64, error)) (worst float64, err error) {
	m, err := Load(filepath.Join(folder, "model.onnx"))
	if err != nil {
		return 0, err
	}
	s, err := m.Open(o)
	if err != nil {
		return 0, err
	}
	defer func() { assert.NoError(t, s.Close()) }()
	for i, trial := range trialsOf(t, folder) {
		var gap float64
		got, err := s.Run(t.Context(), trial.inputs...)
		if err == nil {
			gap, err = measure(got, trial.outputs)
		}
		if worst = max(worst, gap); err != nil {
			return worst, fmt.Errorf("trial %d: %w", i, err)
		}
	}
	return worst, nil
}

func TestWholeModels(t *testing.T) {
	for _, folder := range casesIn(t, folderIn(t, "SPATIAL_ONNX_MODELS", "test-onnx-models")) {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			swaps := 0
			measure := func(got, want []Tensor) (float64, error) {
				if gap, err := errorOf(got, want); err == nil && gap > tolerance && len(want[0].Shape) == 3 {
					swaps += matchRows(got[0], want[0])
				}
				return errorOf(got, want)
			}
			worst, err := replay(t, folder, Options{}, measure)
			require.NoError(t, err)
			t.Logf("%s: %.1e of the largest output, with %d rows swapped", filepath.Base(folder), worst, swaps)
			assert.LessOrEqual(t, worst, tolerance)

			trial := trialsOf(t, folder)[0]
			if n, err := applied(t, folder, nodesOf(G.NewGraph(), trial.inputs)); !errors.Is(err, errVaries) {
				require.NoError(t, err)
				worst, err = measure(valuesOf(t, n.Outputs, func(g *G.ExprGraph) G.VM { return graphtest.Machine(t, g, nil) }), trial.outputs)
				require.NoError(t, err)
				assert.LessOrEqual(t, worst, tolerance, "in a graph")
			}
		})
	}
}

// matchRows gives each wanted row the nearest of the next few. A detector
// sorts its boxes by scores, of which several may differ by less than a rounding error.
func matchRows(got, want Tensor) (swaps int) {
	width := want.Shape[len(want.Shape)-1]
	ours, theirs := slices.Collect(slices.Chunk(got.Data.([]float32), width)), slices.Collect(slices.Chunk(want.Data.([]float32), width))
	distance := func(a, b []float32) (sum float32) {
		for i := range a {
			sum += max(a[i]-b[i], b[i]-a[i])
		}
		return sum
	}
	for i, wanted := range theirs {
		const reach = 8 // scores that tie within a rounding error make short runs
		row := slices.MinFunc(ours[i:min(i+reach, len(ours))], func(a, b []float32) int { return cmp.Compare(distance(a, wanted), distance(b, wanted)) })
		if &row[0] != &ours[i][0] {
			for j := range row {
				row[j], ours[i][j] = ours[i][j], row[j]
			}
			swaps++
		}
	}
	return swaps
}

// byONNXsRule is the measure of ONNX's own runner, which allows each element 1e-7 and a thousandth of itself.
func byONNXsRule(got, want []Tensor) (float64, error) {
	gap, err := errorOf(got, want)
	for i := 0; i < len(want) && err == nil; i++ {
		ours := floatsOf(got[i])
		for j, v := range floatsOf(want[i]) {
			if math.IsNaN(gap) || math.IsInf(gap, 0) || math.Abs(ours[j]-v) > 1e-7+1e-3*math.Abs(v) {
				return gap, fmt.Errorf("element %d of output %d is %v, want %v", j, i, ours[j], v)
			}
		}
	}
	return gap, err
}

var unpacked string

func TestMain(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(unpacked) // it is temporary
}

// smallCases returns the folder of those that testdata/record.py has written, which it unpacks once.
func smallCases(t testing.TB) string {
	if unpacked == "" {
		archive, err := zip.OpenReader("testdata/cases.zip")
		require.NoError(t, err)
		defer archive.Close()
		unpacked, err = os.MkdirTemp("", "cases") //nolint:usetesting // it outlasts this test
		require.NoError(t, err)
		require.NoError(t, os.CopyFS(unpacked, archive))
	}
	return unpacked
}

func TestOperatorsAgreeWithONNXRuntime(t *testing.T) {
	cases := casesIn(t, smallCases(t))
	gputest.Each(t, func(t *testing.T, d *gpu.Device) {
		for _, folder := range cases {
			worst, err := replay(t, folder, Options{Device: d}, errorOf)
			assert.NoError(t, err, filepath.Base(folder))
			assert.Less(t, worst, 1e-5, filepath.Base(folder))
		}
	})
}

func TestOperatorsAllHaveCasesAndAreInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/onnx.md")
	require.NoError(t, err)
	assert.Contains(t, strings.Join(strings.Fields(string(manual)), " "), strings.Join(rules.Operators(), ", "))
	folder := smallCases(t)
	for _, name := range rules.Operators() {
		if name != "If" { // which is in two_stages
			assert.DirExists(t, filepath.Join(folder, name+"_0"))
		}
	}
}

// TestConformance runs those of ONNX's node tests that use only our operators. Those of later opsets than 22
// are counted apart: most of what is refused there is Cast, to and from the types that those opsets add.
func TestConformance(t *testing.T) {
	var counts [2]struct{ passed, refused int }
	for _, folder := range casesIn(t, folderIn(t, "SPATIAL_ONNX_NODES", "test-onnx-nodes")) {
		m, err := Load(filepath.Join(folder, "model.onnx"))
		require.NoError(t, err)
		if _, err := m.Open(Options{}); err != nil && strings.Contains(err.Error(), "the operator ") {
			continue
		}
		count := &counts[0]
		if m.file.Opset < 9 || m.file.Opset > 22 {
			count = &counts[1]
		}
		switch _, err := replay(t, folder, Options{}, byONNXsRule); {
		case err == nil:
			count.passed++
		case errors.Is(err, ErrUnsupported):
			count.refused++
			t.Logf("%s, opset %d: %.100s", filepath.Base(folder), m.file.Opset, strings.Join(strings.Fields(err.Error()), " "))
		default:
			t.Errorf("%s: %v", filepath.Base(folder), err)
		}
	}
	t.Logf("opsets 9 to 22: %+v; the others: %+v", counts[0], counts[1])
	assert.LessOrEqual(t, 10*counts[0].refused, counts[0].passed+counts[0].refused)
}
