package main

import (
	"encoding/json"
	"image"
	"image/color"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/draw"

	"github.com/gorgonia-spatial/spatial/examples/internal/modfile"
	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/examples/internal/yolo"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// openCV is what OpenCV 4.13's DNN module finds in the default photograph, given
// the pixels that Go decodes as a PNG.
var openCV = []yolo.Object{
	{Class: 16, Label: "dog", Score: 0.826, Box: [4]float64{67.8, 157.1, 206.1, 374.5}},
	{Class: 2, Label: "car", Score: 0.748, Box: [4]float64{252.3, 59.9, 372.1, 124.1}},
	{Class: 7, Label: "truck", Score: 0.559, Box: [4]float64{287.2, 68.1, 341.1, 116.6}},
	{Class: 2, Label: "car", Score: 0.435, Box: [4]float64{287.2, 68.1, 341.1, 116.6}},
	{Class: 1, Label: "bicycle", Score: 0.389, Box: [4]float64{124.3, 142.5, 302.7, 320.2}},
	{Class: 7, Label: "truck", Score: 0.366, Box: [4]float64{252.3, 59.9, 372.1, 124.1}},
}

func readDetections(t *testing.T, out string) (found []detection) {
	data, err := os.ReadFile(filepath.Join(out, "detections.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &found))
	require.NotNil(t, found, "a list, not null")
	return found
}

func assertAgreesWithOpenCV(t *testing.T, found []detection, scale [2]float64) {
	require.Len(t, found, len(openCV))
	for i, want := range openCV {
		assert.Equal(t, want.Class, found[i].Class)
		assert.Equal(t, want.Label, found[i].Label)
		assert.InDelta(t, want.Score, found[i].Score, 0.01)
		for j, v := range found[i].Box {
			assert.InDelta(t, want.Box[j], v/scale[j%2], 1)
		}
	}
}

func TestDefaultAgreesWithOpenCVAtAnySize(t *testing.T) {
	out := t.TempDir()
	require.NoError(t, run([]string{"-out", out}, io.Discard))
	found := readDetections(t, out)
	assertAgreesWithOpenCV(t, found, [2]float64{1, 1})
	assert.FileExists(t, filepath.Join(out, "dog_416x416.png"))

	photo, err := picture.Load(found[0].Image)
	require.NoError(t, err)
	large, path := image.NewRGBA(image.Rect(0, 0, 3*yolo.Side, 2*yolo.Side)), filepath.Join(t.TempDir(), "large.png")
	draw.NearestNeighbor.Scale(large, large.Rect, photo, photo.Bounds(), draw.Src, nil)
	require.NoError(t, picture.Save(path, large))
	missing := filepath.Join(out, "missing.jpg")
	require.ErrorContains(t, run([]string{missing, path, "-out", out}, io.Discard), missing)
	found = readDetections(t, out)
	assertAgreesWithOpenCV(t, found, [2]float64{3, 2})
	assert.Equal(t, path, found[0].Image)
}

// A picture that is letterboxed gives the boxes of one that has the bars drawn on it.
func TestLetterboxFindsBoxesInThePicturesPixels(t *testing.T) {
	const bar = 40
	path, err := modfile.Gorgonia.Find(yolo.DataFolder + "dog_416x416.jpg")
	require.NoError(t, err)
	photo, err := picture.Load(path)
	require.NoError(t, err)
	canvas, barred, window := picture.Canvas(photo), image.NewRGBA(photo.Bounds()), image.Rect(bar, 0, yolo.Side-bar, yolo.Side)
	draw.Draw(barred, barred.Rect, image.NewUniform(color.Gray{Y: 128}), image.Point{}, draw.Src)
	draw.Draw(barred, window, canvas, window.Min, draw.Src)
	narrow := image.NewRGBA(image.Rectangle{Max: window.Size().Mul(2)})
	draw.NearestNeighbor.Scale(narrow, narrow.Rect, canvas, window, draw.Src, nil)
	detect := func(img image.Image, args ...string) []detection {
		out, file := t.TempDir(), filepath.Join(t.TempDir(), "in.png")
		require.NoError(t, picture.Save(file, img))
		require.NoError(t, run(append(args, "-draw=false", "-score", "0.5", "-out", out, file), io.Discard))
		return readDetections(t, out)
	}
	want, got := detect(barred), detect(narrow, "-letterbox")
	require.NotEmpty(t, want)
	require.Len(t, got, len(want))
	for i, o := range want {
		assert.InDeltaSlice(t, []float64{2 * (o.Box[0] - bar), 2 * o.Box[1], 2 * (o.Box[2] - bar), 2 * o.Box[3]}, got[i].Box[:], 1)
	}
}

func TestSoftLowersTheScoresOfOverlappingBoxes(t *testing.T) {
	detect := func(args ...string) []detection {
		out := t.TempDir()
		require.NoError(t, run(append(args, "-draw=false", "-score", "0.05", "-out", out), io.Discard))
		return readDetections(t, out)
	}
	var corners, scores []float64
	var classes []int
	all := detect("-iou", "1")
	for _, o := range all {
		corners, scores, classes = append(corners, o.Box[:]...), append(scores, o.Score), append(classes, o.Class)
	}
	kept, decayed, err := kernels.SoftNMS(corners, scores, classes, kernels.Decay{Sigma: 0.5}, kernels.Suppression{MinScore: new(0.05)})
	require.NoError(t, err)
	soft := detect("-soft")
	require.Len(t, soft, len(kept))
	for k, i := range kept {
		assert.Equal(t, all[i].Box, soft[k].Box)
		assert.InDelta(t, decayed[k], soft[k].Score, 1e-5)
	}
	assert.Greater(t, len(soft), len(detect()))
}

func TestWithoutDrawingOnlyTheListIsWritten(t *testing.T) {
	photo, err := modfile.Gorgonia.Find(yolo.DataFolder + "dog_416x416.jpg")
	require.NoError(t, err)
	out := t.TempDir()
	blank := filepath.Join(out, "blank.png") // where its drawing would go
	require.NoError(t, picture.Save(blank, image.NewGray(image.Rect(0, 0, yolo.Side, yolo.Side))))
	require.NoError(t, run([]string{"-draw=false", "-out", out, blank, photo}, io.Discard))
	assertAgreesWithOpenCV(t, readDetections(t, out), [2]float64{1, 1})
	files, err := filepath.Glob(filepath.Join(out, "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{blank, filepath.Join(out, "detections.json")}, files)
}

func TestOneGreyPixelHasNoObjects(t *testing.T) {
	dir := t.TempDir()
	path, out := filepath.Join(dir, "dot.png"), filepath.Join(dir, "out")
	require.NoError(t, picture.Save(path, image.NewGray(image.Rect(0, 0, 1, 1))))
	require.NoError(t, run([]string{"-out", out, path}, io.Discard))
	assert.Empty(t, readDetections(t, out))
	require.ErrorContains(t, run([]string{"-out", dir, path}, io.Discard), path, "an input is never overwritten")
}

func TestDetectorWritesNothingWhenItRefuses(t *testing.T) {
	weights, err := modfile.Gorgonia.Find(yolo.DataFolder + "yolov3-tiny.weights")
	require.NoError(t, err)
	data, err := os.ReadFile(weights)
	require.NoError(t, err)
	cut, out := filepath.Join(t.TempDir(), "cut"), filepath.Join(t.TempDir(), "out")
	require.NoError(t, os.WriteFile(cut, data[:100_000], 0o666))
	for text, args := range map[string][]string{
		cut + ": not the weights of YOLOv3-tiny for COCO: it is truncated": {"-weights", cut},
		cut + ":":             {"-head", cut},
		"give a.npz to -head": {"-weights", "a.npz"},
		"-score is 25":        {"-score", "25"},
		"-iou is NaN":         {"-iou", "NaN"},
		"nowhere.jpeg:":       {"nowhere.jpeg"},
	} {
		require.ErrorContains(t, run(append(args, "-out", out), io.Discard), text)
		assert.NoDirExists(t, out)
	}
}
