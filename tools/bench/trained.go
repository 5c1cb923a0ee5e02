package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models/onnx"
)

//go:embed trained.py
var trainedScript []byte

// trainedTable has a row for each of its models that "make onnx-models" has put in a folder.
func trainedTable(folder string) table {
	t := table{title: "Trained models", turn: 300 * time.Millisecond}
	for _, m := range []struct {
		name, title    string
		required, goal float64
	}{
		{"yolov8n", "YOLOv8n, 640×640", 1.3, 2},
		{"yolo11n", "YOLO11n, 640×640", 1.2, 2},
		{"ultraface", "UltraFace, 320×240", 1, 2},
		{"fastestdet", "FastestDet, 352×352", 1, 2},
		{"mobilenet_v3_small", "MobileNetV3-small, 224×224", 1, 2},
		{"raft_small", "RAFT-small, 128×160, 4 updates", 1.5, 3},
	} {
		path := filepath.Join(folder, m.name, "model.onnx")
		if _, err := os.Stat(path); err != nil {
			t.note += fmt.Sprintf("There is no %s. ", path)
			continue
		}
		t.rows = append(t.rows, workload{"onnx/" + m.name, m.title, []string{onnxRuntime}, m.required, m.goal, trained(path)})
	}
	return t
}

// A trained is the path of a model, which takes pictures. A run returns new outputs, on both sides.
type trained string

func (path trained) problem() (*problem, error) {
	file, readErr := os.ReadFile(string(path))
	model, err := onnx.Load(string(path))
	if err := errors.Join(readErr, err); err != nil {
		return nil, err
	}
	session, err := model.Open(onnx.Options{})
	if err != nil {
		return nil, err
	}
	p := &problem{
		task: task{Op: "serve"}, inputs: map[string]npy.Array{}, tolerance: 1e-4,
		files: map[string][]byte{modelFile: trainedScript, "model.onnx": file},
		close: func() { _ = session.Close() },
	}
	var inputs, outputs []onnx.Tensor
	r := rand.New(rand.NewPCG(1, 0))
	for i, port := range model.Inputs() {
		values, err := smoothPicture(r, port.Shape)
		if err != nil {
			return nil, err
		}
		inputs, p.inputs[fmt.Sprint("input", i)] = append(inputs, onnx.Tensor{Data: values, Shape: port.Shape}), npy.Of(values, port.Shape...)
	}
	p.run = func() (err error) {
		outputs, err = session.Run(context.Background(), inputs...)
		return err
	}
	p.answers = func() (answers []npy.Array) {
		for _, t := range outputs {
			answers = append(answers, npy.Array{Shape: t.Shape, Data: t.Data})
		}
		return answers
	}
	return p, nil
}

// smoothPicture is of the kind that the exports were calibrated on. On white noise, a network with random
// weights so magnifies rounding that ONNX Runtime differs from itself, with and without its optimisations.
func smoothPicture(r *rand.Rand, shape []int) ([]float32, error) {
	const blob = 12 // pixels
	noise := func(shape ...int) kernels.View[float32] {
		v := kernels.View[float32]{Data: make([]float32, tensor.Shape(shape).TotalSize()), Shape: shape}
		for i := range v.Data {
			v.Data[i] = r.Float32()
		}
		return v
	}
	fine, picture, identity := noise(shape...), noise(shape...), kernels.View[float32]{Data: []float32{1, 0, 0, 0, 1, 0}, Shape: []int{1, 2, 3}}
	err := kernels.Warp(picture, noise(shape[0], shape[1], shape[2]/blob, shape[3]/blob), identity, kernels.Sampling{Padding: kernels.Border})
	for i, v := range fine.Data {
		picture.Data[i] = 0.9*picture.Data[i] + 0.1*v
	}
	return picture.Data, err
}
