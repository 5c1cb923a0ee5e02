package yolo

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/examples/internal/modfile"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

var twoLayers = []layer{{"a", 1, 2, 1, true}, {"b", 1, 1, 1, false}}

// darknetFile is a file for twoLayers: a bias, scale, mean and variance, two taps, a bias and a tap.
func darknetFile(header []uint32, variance float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, header)
	data, _ = binary.Append(data, binary.LittleEndian, []float32{1, 6, 5, variance, 10, 20, 7, 8})
	return data
}

func TestDarknetFilesOfEitherHeader(t *testing.T) {
	for _, header := range [][]uint32{{0, 1, 0, 99}, {0, 2, 0, 99, 0}, {1, 0, 0, 99, 0}} {
		w, err := readDarknet(bytes.NewReader(darknetFile(header, 4)), twoLayers)
		require.NoError(t, err)
		for name, want := range map[string][]float32{"a.weight": {30, 60}, "a.bias": {-14}, "b.weight": {8}, "b.bias": {7}} {
			assert.InDeltaSlice(t, want, w[name].Data, 1e-4, name)
		}
	}
}

func TestBrokenDarknetFiles(t *testing.T) {
	whole := darknetFile([]uint32{0, 2, 0, 0, 0}, 4)
	for text, data := range map[string][]byte{
		"truncated in its header":         whole[:18],
		"truncated in convolution 1 of 2": whole[:20],
		"truncated in convolution 2 of 2": whole[:len(whole)-1],
		"goes on after":                   append(slices.Clone(whole), 0),
		"not finite":                      darknetFile([]uint32{0, 1, 0, 0}, -4),
	} {
		_, err := readDarknet(bytes.NewReader(data), twoLayers)
		require.ErrorContains(t, err, text)
	}
}

func FuzzDarknet(f *testing.F) {
	f.Add(darknetFile([]uint32{0, 2, 0, 0, 0}, 4))
	f.Fuzz(func(t *testing.T, data []byte) {
		w, err := readDarknet(bytes.NewReader(data), twoLayers)
		if err == nil {
			assert.Contains(t, []int{48, 52}, len(data))
			assert.True(t, allFinite(npy.Values[float32](w["a.weight"])))
		}
	})
}

func TestHeadSurvivesItsFile(t *testing.T) {
	g, labels := G.NewGraph(), []string{`a "b"`, "血小板\n", "<=c>"}
	input := func(name string, channels int) *G.Node {
		return G.NewTensor(g, G.Float32, 4, G.WithShape(1, channels, 1, 1), G.WithName(name))
	}
	d, err := models.NewDetector(G.Nodes{input("coarse", 256), input("fine", 384)}, HeadConfig(3, 2, 5))
	require.NoError(t, err)
	head, path := HeadOf(labels, d.Weights...), filepath.Join(t.TempDir(), "head.npz")
	require.NoError(t, head.Save(path))
	loaded, err := LoadHead(path)
	require.NoError(t, err)
	assert.Equal(t, head, loaded)

	saved, err := npy.LoadArchive(path)
	require.NoError(t, err)
	for text, spoil := range map[string]func(weights){
		`want an array "labels"`:          func(w weights) { delete(w, labelsName) },
		"its weights are":                 func(w weights) { delete(w, "head.1.1.bias") },
		`"head.0.1.bias" is [24], want [`: func(w weights) { w[labelsName] = npy.Of([]byte(`["a"]`), 5) },
		`"head.0.0.bias" is []`:           func(w weights) { w["head.0.0.bias"] = npy.Of([]float32{1}) },
		"not finite":                      func(w weights) { w["head.0.0.bias"] = npy.Of([]float64{1, math.NaN()}, 2) },
	} {
		arrays := maps.Clone(saved)
		spoil(arrays)
		require.NoError(t, npy.SaveArchive(path, arrays))
		_, err := LoadHead(path)
		require.ErrorContains(t, err, path)
		require.ErrorContains(t, err, text)
	}
	require.NoError(t, os.Truncate(path, 1000))
	_, err = LoadHead(path)
	require.ErrorContains(t, err, path)
}

// evaluate runs the nodes' graph once, and returns their data.
func evaluate(t *testing.T, nodes ...*G.Node) (data []any) {
	values := make([]G.Value, len(nodes))
	for i, n := range nodes {
		G.Read(n, &values[i])
	}
	m, err := machine.New(nodes[0].Graph(), nil)
	require.NoError(t, err)
	defer m.Close()
	require.NoError(t, m.RunAll())
	for _, v := range values {
		data = append(data, v.Data())
	}
	return data
}

// Gorgonia's module has the raw outputs of a full YOLOv3, and each level's boxes
// and probabilities as another implementation decodes them.
func TestDecodingTakesTheOutputsOfAFullYOLOv3(t *testing.T) {
	const classes = 80
	g, c := G.NewGraph(), models.DetectorConfig{Classes: classes}
	var raw G.Nodes
	var want [][]float32 // for each box: x, y, w, h, objectness, and the classes
	for i, anchors := range [][][2]float64{{{116, 90}, {156, 198}, {373, 326}}, {{30, 61}, {62, 45}, {59, 119}}, {{10, 13}, {16, 30}, {33, 23}}} {
		load := func(kind string) npy.Array {
			path, err := modfile.Gorgonia.Find(fmt.Sprintf("%stest_yolo_op/1%s.[(%v, %v), (%v, %v), (%v, %v)].npy",
				DataFolder, kind, anchors[0][0], anchors[0][1], anchors[1][0], anchors[1][1], anchors[2][0], anchors[2][1]))
			require.NoError(t, err)
			a, err := npy.Load(path)
			require.NoError(t, err)
			return a
		}
		name := fmt.Sprint("level", i)
		raw = append(raw, weights{name: load("input")}.node(g, name))
		c.Levels = append(c.Levels, models.DetectorLevel{Stride: float64(int(32) >> i), Anchors: anchors})
		rows := slices.Collect(slices.Chunk(npy.Values[float32](load("output")), 5+classes))
		for anchor := range anchors { // theirs go by cell, then anchor
			for row := anchor; row < len(rows); row += len(anchors) {
				want = append(want, rows[row])
			}
		}
	}
	d, err := models.DecodeDetector(raw, c)
	require.NoError(t, err)
	s := ops.Suppression{MinScore: new(1e-6)}
	found, err := d.Detect(0.45, s)
	require.NoError(t, err)
	values := evaluate(t, d.Boxes, d.Scores, found.Indices, found.Classes, found.Count)

	boxes, scores := values[0].([]float32), values[1].([]float32)
	require.Len(t, want, 10647)
	for i, w := range want {
		require.InDeltaSlice(t, []float32{w[0] - w[2]/2, w[1] - w[3]/2, w[0] + w[2]/2, w[1] + w[3]/2}, boxes[4*i:][:4], 1e-2)
		require.InDelta(t, w[4]*w[5+i%classes], scores[i*classes+i%classes], 1e-6)
	}

	repeated, labels := make([]float32, 0, 4*len(scores)), make([]int, len(scores))
	for i := range scores {
		repeated, labels[i] = append(repeated, boxes[i/classes*4:][:4]...), i%classes
	}
	kept, err := ref.NMS(repeated, scores, labels, 0.45, s)
	require.NoError(t, err)
	require.Greater(t, len(kept), 1000)
	require.Equal(t, []int{len(kept)}, values[4])
	for at, i := range kept {
		require.Equal(t, i, values[2].([]int)[at]*classes+values[3].([]int)[at])
	}
}
