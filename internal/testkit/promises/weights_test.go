package promises

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/models"
)

func readJSON[T any](t *testing.T, path ...string) (value T) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &value))
	return value
}

func TestLoadWeightsReadsOldFiles(t *testing.T) {
	want := readJSON[[][]float64](t, "testdata/models/outputs.json")
	for _, saved := range []tensor.Dtype{G.Float32, G.Float64} {
		for dtype, tolerance := range map[tensor.Dtype]float64{G.Float32: 1e-5, G.Float64: 1e-13} {
			weights, run := tinyModel(t, dtype)
			require.NoError(t, models.LoadWeights("testdata/models/"+saved.String()+".npz", weights))
			for k, n := range weights {
				assert.Equal(t, waves(dtype, k+1, n.Shape()...).Data(), n.Value().Data(), n.Name())
			}
			for i, got := range run() {
				assert.InDeltaSlice(t, want[i], got, tolerance, "output %d of %v weights as %v", i, saved, dtype)
			}
		}
	}
}

func TestSTNLoadsOldWeights(t *testing.T) {
	type report struct {
		STN      float64 `json:"stn_error"`
		Baseline float64 `json:"baseline_error"`
	}
	out := t.TempDir()
	run(t, "stn", "stn", "-data", "data", "-load", "weights.npz", "-steps", "0", "-out", out)
	assert.Equal(t, readJSON[report](t, "testdata/stn/report.json"), readJSON[report](t, out, "report.json"))

	want, err := npy.LoadArchive("testdata/stn/weights.npz")
	require.NoError(t, err)
	got, err := npy.LoadArchive(filepath.Join(out, "weights.npz"))
	require.NoError(t, err)
	for name, array := range want {
		assert.True(t, assert.ObjectsAreEqual(array, got[name]), "%s was not saved as it was loaded", name)
	}
}

func TestDetectorLoadsAnOldHead(t *testing.T) {
	type detection struct {
		Class int
		Label string
		Score float64
		Box   []float64
	}
	out := t.TempDir()
	run(t, "detector", "detector", "-head", "head.npz", "-score", "0.401", "-out", out, "picture.png")
	want, got := readJSON[[]detection](t, "testdata/detector/detections.json"), readJSON[[]detection](t, out, "detections.json")
	require.Len(t, got, len(want))
	for i, w := range want {
		assert.Equal(t, []any{w.Class, w.Label}, []any{got[i].Class, got[i].Label})
		assert.InDelta(t, w.Score, got[i].Score, 1e-5)
		assert.InDeltaSlice(t, w.Box, got[i].Box, 1e-3)
	}
}
