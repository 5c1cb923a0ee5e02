package models_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
)

func TestWeightMapRenamesByTheLongestKey(t *testing.T) {
	b, path := graphtest.New(G.Float32, 1), filepath.Join(t.TempDir(), "weights.npz")
	var weights G.Nodes
	for _, name := range []string{"a.1.w", "a.10.w", "a.1.b", "ab", "net.x"} {
		weights = append(weights, b.Input(name, 0, 1, 2))
	}
	m := models.WeightMap{Rename: map[string]string{"": "module", "a": "A", "a.1": "one", "a.1.b": "bias", "net": ""}}
	require.NoError(t, m.Save(path, weights))
	require.NoError(t, npy.WithArchive(path, func(a npy.Archive) error {
		assert.Equal(t, []string{"A.10.w", "bias", "module.ab", "one.w", "x"}, a.Names())
		return nil
	}))
	require.NoError(t, m.Load(path, weights))
	require.ErrorContains(t, models.LoadWeights(path, weights), `no array "a.1.b"; 5 match no node and begin ["A.10.w" "bias"`)

	m.Rename["ab"] = "x"
	require.ErrorContains(t, m.Save(path, weights), `two weights the name "x"`)
}

func TestWeightMapSkipsOnlyWhatNoNodeTakes(t *testing.T) {
	from, to := someWeights(G.Float32, 1), someWeights(G.Float32, 2)
	path := savedWeights(t, from)
	require.ErrorContains(t, models.WeightMap{Skip: []string{"b*"}}.Load(path, to[:1]), `"scale" is not a weight`)
	require.NoError(t, models.WeightMap{Skip: []string{"*"}}.Load(path, to[:1]))
	assert.Equal(t, from[0].Value().Data(), to[0].Value().Data())

	require.ErrorContains(t, models.WeightMap{Skip: []string{"a["}}.Load(path, to), `Skip[0] is "a["`)
	require.ErrorContains(t, models.WeightMap{Transpose: from}.Load(path, to), "Transpose[0] is")
	require.ErrorContains(t, models.WeightMap{Transpose: G.Nodes{nil}}.Load(path, to), "Transpose[0] is")
}

func TestWeightMapTransposesASquareMLP(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	mlp, err := models.NewMLP(b.Input("x", 0, 1, 1, 2), models.MLPConfig{Name: "m", Outputs: 2})
	require.NoError(t, err)
	linear := G.Nodes{b.Input("linear.weight", 0, 1, 2, 2), b.Input("linear.bias", 0, 1, 2)}
	w := linear[0].Value().Data().([]float32)
	same, turned := w, []float32{w[0], w[2], w[1], w[3]}
	for _, c := range []struct {
		file      string
		transpose G.Nodes
		want      []float32
	}{{"a.safetensors", nil, turned}, {"a.safetensors", G.Nodes{}, same}, {"a.npz", nil, same}, {"a.npz", mlp.Weights, turned}} {
		path := filepath.Join(t.TempDir(), c.file)
		require.NoError(t, models.SaveWeights(path, linear))
		require.NoError(t, models.WeightMap{Rename: map[string]string{"m.0": "linear"}, Transpose: c.transpose}.Load(path, mlp.Weights))
		assert.Equal(t, c.want, mlp.Weights[0].Value().Data(), c.file)
	}
}

func TestWeightMapRefusesAnotherProgramsSquareOfUnknownLayout(t *testing.T) {
	asItIs, turned := []float32{1, 2, 3, 4}, []float32{1, 3, 2, 4}
	for _, c := range []struct {
		file, second string
		transpose    []int     // among the weights
		want         []float32 // nil is a refusal
	}{
		{"square.npz", "", nil, nil},
		{"square.npz", "", []int{0, 1}, turned},
		{"square.npz", "", []int{}, asItIs},
		{"square.npz", "next", []int{2}, nil},
		{"square.npz", "next", []int{0, 2}, turned},
		{"square.npz", "keras", nil, asItIs},
		{"square.safetensors", "next", nil, turned},
		{"square.safetensors", "next", []int{2}, nil},
	} {
		config := models.MLPConfig{Name: "m", Hidden: []int{2}, Outputs: min(len(c.second), 1)}
		weights := mlp(t, graphtest.New(G.Float32, 1).Input("x", 0, 1, 1, 2), config).Weights
		m := models.WeightMap{Rename: map[string]string{"m.0": "fc", "m.1": c.second}, Skip: []string{"*"}}
		if c.transpose != nil {
			m.Transpose = G.Nodes{}
		}
		for _, i := range c.transpose {
			m.Transpose = append(m.Transpose, weights[i])
		}
		err := m.Load("testdata/"+c.file, weights)
		if c.want == nil {
			require.ErrorContains(t, err, `"fc.weight" (for the node "m.0.weight") is square`, c)
			continue
		}
		require.NoError(t, err, c)
		assert.Equal(t, c.want, weights[0].Value().Data(), c)
	}
}

func TestLoadWeightsSaysHowToConvertAPickle(t *testing.T) {
	for _, stem := range []string{"testdata/fc2", "testdata/fc2-old"} {
		err := models.LoadWeights(stem+".pt", someWeights(G.Float32, 1))
		require.ErrorContains(t, err, `torch.load("`+stem+`.pt", map_location="cpu").items()}, "`+stem+`.safetensors")`)
	}
}
