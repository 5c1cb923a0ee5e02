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

	"github.com/gorgonia-spatial/spatial/models"
)

func readJSON[T any](t *testing.T, path ...string) (value T) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &value))
	return value
}

var tolerances = map[tensor.Dtype]float64{G.Float32: 1e-5, G.Float64: 1e-13}

func (m model) assertWeights(t *testing.T) {
	t.Helper()
	for k, n := range m.weights {
		assert.Equal(t, waves(n.Dtype(), k+1, n.Shape()...).Data(), n.Value().Data(), n.Name())
	}
}

func TestLoadWeightsReadsStoredFiles(t *testing.T) {
	for release, build := range map[string]func(*testing.T, tensor.Dtype) model{"0814d94": newDetector, "49852f0": newClassifier} {
		want := readJSON[[][]float64](t, "testdata", release, "models/outputs.json")
		files, err := filepath.Glob(filepath.Join("testdata", release, "models/float*"))
		require.NoError(t, err)
		require.NotEmpty(t, files)
		for _, file := range files {
			for dtype, tolerance := range tolerances {
				t.Run(file+"/"+dtype.String(), func(t *testing.T) {
					m := build(t, dtype)
					require.NoError(t, models.LoadWeights(file, m.weights))
					m.assertWeights(t)
					for i, got := range m.run(t) {
						assert.InDeltaSlice(t, want[i], got, tolerance, "output %d", i)
					}
				})
			}
		}
	}
}

func TestWeightMapReadsWhatItStored(t *testing.T) {
	m := newClassifier(t, G.Float32)
	stored := models.WeightMap{Rename: map[string]string{"": "module"}, Transpose: m.weights}
	require.NoError(t, stored.Load("testdata/49852f0/models/mapped.npz", m.weights))
	m.assertWeights(t)
}

func TestLoadWeightsReadsNormStoredWithoutStatistics(t *testing.T) {
	m := newNormalised(t, G.Float32)
	require.NoError(t, models.LoadWeights("testdata/49852f0/models/normalised.npz", m.weights))
	m.assertWeights(t)
}

func TestTrainerResumesStoredCheckpoints(t *testing.T) {
	for name, m := range map[string]model{
		"float32": newClassifier(t, G.Float32), "float64": newClassifier(t, G.Float64), "normalised": newNormalised(t, G.Float64),
	} {
		t.Run(name, func(t *testing.T) {
			path, trainer := "testdata/49852f0/checkpoints/"+name, m.trainer(t)
			require.NoError(t, trainer.Load(path+".npz"))
			want, got, tolerance := readJSON[sequel](t, path+".json"), m.goOn(t, trainer), tolerances[m.weights[0].Dtype()]
			assert.Equal(t, want.Steps, got.Steps)
			assert.InDeltaSlice(t, want.Losses, got.Losses, tolerance)
			for k, w := range m.weights {
				assert.InDeltaSlice(t, want.Weights[k], got.Weights[k], tolerance, w.Name())
			}
		})
	}
}
