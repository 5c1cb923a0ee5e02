package models_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
)

func someWeights(dtype tensor.Dtype, seed uint64) G.Nodes {
	b := graphtest.New(dtype, seed)
	return G.Nodes{b.Input("a.weight", -1, 1, 3, 3), b.Input("b/one", -1, 1, 1), b.Input("scale", -1, 1)}
}

func savedWeights(t *testing.T, weights G.Nodes) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "weights.npz")
	require.NoError(t, models.SaveWeights(path, weights))
	return path
}

func TestWeightsComeBackInEitherType(t *testing.T) {
	from := someWeights(G.Float32, 1)
	require.NoError(t, from[0].Value().(*tensor.Dense).T())
	for _, file := range []string{"weights.npz", "weights.safetensors"} {
		path := filepath.Join(t.TempDir(), file)
		require.NoError(t, models.SaveWeights(path, append(from, from[0])))
		for _, dtype := range graphtest.Floats {
			to := someWeights(dtype, 2)
			require.NoError(t, models.LoadWeights(path, to))
			assert.Equal(t, graphtest.Run(t, from...), graphtest.Run(t, to...))
		}
	}
}

func TestLoadWeightsNamesAWrongFileAndChangesNothing(t *testing.T) {
	right := someWeights(G.Float32, 1)
	b := graphtest.New(G.Float32, 3)
	whole, err := os.ReadFile(savedWeights(t, right))
	require.NoError(t, err)
	file := func(data []byte) string {
		path := filepath.Join(t.TempDir(), "broken.npz")
		require.NoError(t, os.WriteFile(path, data, 0o600))
		return path
	}
	cases := map[string]string{
		savedWeights(t, right[:2]):                                      `no array "scale"`,
		savedWeights(t, append(right[:3:3], b.Input("more", 0, 1, 2))):  `"more" is not a weight`,
		savedWeights(t, append(right[:2:2], b.Input("scale", 0, 1, 2))): `"scale" is [2], want []`,
		filepath.Join(t.TempDir(), "absent.npz"):                        "",
		file([]byte("not an archive")):                                  "",
	}
	cases[savedWeights(t, append(right[:2:2], graphtest.New(G.Float64, 1).Input("scale", 1e300, 2e300)))] = "overflows float32"
	for length := 0; length < len(whole); length += 41 {
		cases[file(whole[:length])] = ""
	}

	weights := someWeights(G.Float32, 2)
	for path, want := range cases {
		err := models.LoadWeights(path, weights)
		require.ErrorContains(t, err, path)
		require.ErrorContains(t, err, want)
	}
	assert.Equal(t, graphtest.Run(t, someWeights(G.Float32, 2)...), graphtest.Run(t, weights...))
}

func TestLoadWeightsRefusesFromTheHeaders(t *testing.T) {
	const large = 16 << 20
	weights := G.Nodes{graphtest.New(G.Float32, 1).Input("w", 0, 1, 2)}
	small, huge := npy.Of([]float32{1, 2}, 2), npy.Of(make([]uint8, large), large)
	path := filepath.Join(t.TempDir(), "weights.npz")
	for want, arrays := range map[string]map[string]npy.Array{
		`"extra" is not a weight`: {"w": small, "extra": huge},
		`"w" is [16777216]`:       {"w": huge},
		`no array "w"`:            {"v": huge},
	} {
		require.NoError(t, npy.SaveArchive(path, arrays))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.ErrorContains(t, models.LoadWeights(path, weights), want)
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(large/8), want)
	}
}

func TestLoadWeightsRefusesIntegersUnlessSkipped(t *testing.T) {
	weights := G.Nodes{graphtest.New(G.Float32, 1).Input("w", 0, 1, 2)}
	path := filepath.Join(t.TempDir(), "weights.npz")
	for _, codes := range []npy.Array{
		npy.Of([]int8{127, -64}, 2), npy.Of([]uint16{1, 2}, 2), npy.Of([]int64{1, 2}, 2), {Shape: []int{2}, Data: []uint8{0, 1}, Bool: true},
	} {
		require.NoError(t, npy.SaveArchive(path, map[string]npy.Array{"w": codes}))
		require.ErrorContains(t, models.LoadWeights(path, weights), "holds "+codes.Type()+", want floats")
		require.NoError(t, npy.SaveArchive(path, map[string]npy.Array{"w": npy.Of([]float32{1, 2}, 2), "count": codes}))
		require.NoError(t, models.WeightMap{Skip: []string{"count"}}.Load(path, weights))
	}
}

func TestSaveWeightsRefusesWhatCouldNotBeLoaded(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	w := b.Input("w", 0, 1, 2)
	path := filepath.Join(t.TempDir(), "weights.npz")
	for want, other := range map[string]*G.Node{
		"weights[1] is nil":         nil,
		`two weights are named "w"`: b.Input("w", 0, 1, 3),
		"with a name":               b.Input("", 0, 1, 2),
		"want an input node":        G.Must(G.Neg(w)),
		`"unbound"`:                 G.NewVector(b.Graph, G.Float32, G.WithName("unbound"), G.WithShape(2)),
	} {
		require.ErrorContains(t, models.SaveWeights(path, G.Nodes{w, other}), want)
	}
	assert.NoFileExists(t, path)
}
