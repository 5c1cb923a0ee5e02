package models_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/internal/weightfile"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// A port is the model of testdata/record.py, of layers from both nn and models.
type port struct {
	logits, loss   *G.Node
	weights, dense G.Nodes // dense are those from models
	want           []float64
}

var portMap = models.WeightMap{
	Rename: map[string]string{"localiser": "fc_loc", "theta": "fc_loc.2", "localiser.filters": "localization.0"},
	Skip:   []string{"unused.running_*", "unused.[wb]*", "*.num_batches_tracked"},
}

func newPort(t *testing.T, dtype tensor.Dtype) (p port) {
	run, err := npy.LoadArchive("testdata/run.npz")
	require.NoError(t, err)
	b := graphtest.New(dtype, 1)
	var pixels any = npy.Values[float64](run["images"])
	if dtype == G.Float32 {
		pixels = npy.Values[float32](run["images"])
	}
	var classes []int
	for _, label := range npy.Values[int64](run["labels"]) {
		classes = append(classes, int(label))
	}
	images := G.NodeFromAny(b.Graph, tensor.New(tensor.WithShape(3, 1, 8, 8), tensor.WithBacking(pixels)), G.WithName("images"))
	labels := G.NodeFromAny(b.Graph, tensor.New(tensor.WithBacking(classes)), G.WithName("labels"))
	layer := func(name string, shape ...int) (w, bias *G.Node) {
		w, bias = b.Input(name+".weight", -1, 1, shape...), b.Input(name+".bias", -1, 1, shape[0])
		p.weights = append(p.weights, w, bias)
		return w, bias
	}

	w, bias := layer("localiser.filters", 2, 1, 3, 3)
	x := G.Must(nn.ReLU(G.Must(nn.MaxPool(G.Must(nn.Conv(images, w, bias, nn.Window{})), []int{2, 2}, nn.Window{}))))
	localiser, err := models.NewMLP(x, models.MLPConfig{Name: "localiser", Hidden: []int{6}})
	require.NoError(t, err)
	stn, err := models.NewTransformer(images, localiser.Output, models.TransformerConfig{Name: "theta", Size: []int{6, 6}})
	require.NoError(t, err)
	w, bias = layer("conv1", 3, 1, 3, 3)
	x = G.Must(nn.ReLU(G.Must(nn.Conv(stn.Output, w, bias, nn.Window{Stride: []int{2, 2}, Pad: []int{1, 1}}))))
	w, bias = layer("fc1", 4, 27)
	x = G.Must(nn.ReLU(G.Must(nn.Linear(G.Must(G.Reshape(x, tensor.Shape{3, 27})), w, bias))))
	w, bias = layer("fc2", 4, 4)
	p.logits = G.Must(nn.Linear(x, w, bias))

	p.dense = slices.Concat(localiser.Weights, stn.Weights)
	p.loss, p.weights, p.want = G.Must(models.CrossEntropy(p.logits, labels)), append(p.weights, p.dense...), npy.Values[float64](run["logits"])
	return p
}

func TestStateDictGivesPyTorchsLogitsAndGradients(t *testing.T) {
	for _, file := range []string{"float16.safetensors", "bfloat16.safetensors", "float32.safetensors", "float64.safetensors", "float16.npz", "bfloat16.npz"} {
		for dtype, tolerance := range map[tensor.Dtype]float64{G.Float32: 1e-5, G.Float64: 1e-13} {
			p, m := newPort(t, dtype), portMap
			if filepath.Ext(file) == ".npz" {
				require.ErrorContains(t, m.Load("testdata/"+file, p.weights), "WeightMap.Transpose")
				m.Transpose = p.dense
			}
			require.NoError(t, m.Load("testdata/"+file, p.weights))
			gradients, err := G.Grad(p.loss, p.weights...)
			require.NoError(t, err)
			got := graphtest.Run(t, append(gradients, p.logits)...)
			assert.InDeltaSlice(t, p.want, got[len(gradients)], tolerance, file)

			// The recorded gradients have the weights' names and layouts.
			want := newPort(t, G.Float64).weights
			require.NoError(t, portMap.Load("testdata/gradients.safetensors", want))
			for i, w := range want {
				values := w.Value().Data().([]float64)
				require.Greater(t, max(slices.Max(values), -slices.Min(values)), 1e-4, w.Name())
				assert.InDeltaSlice(t, values, got[i], tolerance, "%s of %s", w.Name(), file)
			}
		}
	}
}

func TestSaveWritesPyTorchsArrays(t *testing.T) {
	arrays := func(path string) map[string]npy.Array {
		all := map[string]npy.Array{}
		require.NoError(t, weightfile.With(path, func(f weightfile.File) (err error) {
			for name := range f.Shapes {
				if all[name], err = f.Read(name); err != nil {
					return err
				}
			}
			return nil
		}))
		return all
	}
	const theirs = "testdata/gradients.safetensors"
	p := newPort(t, G.Float64)
	require.NoError(t, portMap.Load(theirs, p.weights))
	for file, transpose := range map[string]G.Nodes{"a.safetensors": nil, "b.safetensors": p.dense, "c.npz": p.dense} {
		m, path := portMap, filepath.Join(t.TempDir(), file)
		m.Transpose = transpose
		require.NoError(t, m.Save(path, p.weights))
		assert.Equal(t, arrays(theirs), arrays(path), file)
	}
}
