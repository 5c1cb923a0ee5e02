package main

import (
	"image"
	"io"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
)

// The models find two boxes in an input of 64×64, of which one reaches over its right edge.
func TestModelTakesEachLayout(t *testing.T) {
	photo := filepath.Join(t.TempDir(), "photo.png")
	require.NoError(t, picture.Save(photo, image.NewGray(image.Rect(0, 0, 128, 64))))
	for model, right := range map[string]float64{"plain": 128, "nms": 128, "detr": 136} {
		out := t.TempDir()
		require.NoError(t, run([]string{"-model", "testdata/" + model + ".onnx", "-out", out, photo}, io.Discard))
		found := readDetections(t, out)
		require.Len(t, found, 2, model)
		assert.Equal(t, []string{"cat", "dog's bowl"}, []string{found[0].Label, found[1].Label}, model)
		assert.InDeltaSlice(t, []float64{0.9, 0.6}, []float64{found[0].Score, found[1].Score}, 1e-6, model)
		assert.Equal(t, [][4]float64{{16, 16, 48, 48}, {104, 24, right, 40}}, [][4]float64{found[0].Box, found[1].Box}, model)
		assert.FileExists(t, filepath.Join(out, "photo.png"))
	}
}

func TestModelRefusesWhatItCannotHonour(t *testing.T) {
	for message, args := range map[string][]string{
		"chooses its own boxes": {"-model", "testdata/nms.onnx", "-iou", "0.5"},
		"are for YOLOv3-tiny":   {"-model", "testdata/plain.onnx", "-head", "head.npz"},
		"give a.onnx to -model": {"-weights", "a.onnx"},
		"metadata lacks":        {"-model", "../infer/testdata/free.onnx"},
		"not a valid ONNX":      {"-model", "main.go"},
	} {
		assert.ErrorContains(t, run(append(args, "-out", t.TempDir()), io.Discard), message)
	}
}
