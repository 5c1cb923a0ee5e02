package docs_test

import (
	"context"
	"fmt"
	"log"
	"math"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/imageview/imagefile"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/onnx"
	"github.com/gorgonia-spatial/spatial/models/train"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// This one is only compiled, since the model and the photograph are not in the repository.
func Example_faces() {
	session := must(must(onnx.Load("ultraface.onnx")).Open(onnx.Options{}))
	defer session.Close()

	photo := must(imagefile.Load("astronaut.png")).Image
	input := kernels.ViewOf(make([]float32, 3*240*320), 1, 3, 240, 320)
	const mean, std = 127.0 / 255, 128.0 / 255
	frame := must(imageview.Prepare(input, photo, imageview.Preparation{Mean: [3]float64{mean, mean, mean}, Std: [3]float64{std, std, std}}))
	out := must(session.Run(context.Background(), onnx.Tensor{Data: input.Data, Shape: input.Shape}))

	// Each box has a score for the background and one for a face, and corners from 0 to 1.
	both, boxes := out[0].Data.([]float32), out[1].Data.([]float32)
	scores := make([]float32, len(both)/2)
	for i := range scores {
		scores[i] = both[2*i+1]
	}
	for _, i := range must(kernels.NMS(boxes, scores, nil, 0.3, kernels.Suppression{MinScore: new(0.7)})) {
		b := boxes[4*i:]
		fmt.Printf("%.1f\n", frame.BoxToPicture([4]float64{320 * float64(b[0]), 240 * float64(b[1]), 320 * float64(b[2]), 240 * float64(b[3])}))
	}
}

func Example_frozenClassifier() {
	// The classifier tells a lying bar from a standing one. These two are turned by 60°, so it gets both wrong.
	pixels := make([]float32, 2*12*12)
	for i := range pixels {
		sin, cos := math.Sincos((60 + 90*float64(i/144)) * math.Pi / 180)
		x, y := float64(i%12)-5.5, float64(i/12%12)-5.5
		along, across := (x*cos+y*sin)/4, (y*cos-x*sin)/1.5
		pixels[i] = float32(math.Exp(-along*along - across*across))
	}
	g := G.NewGraph()
	pictures := G.NodeFromAny(g, tensor.New(tensor.WithShape(2, 1, 12, 12), tensor.WithBacking(pixels)), G.WithName("pictures"))
	labels := G.NodeFromAny(g, tensor.New(tensor.WithBacking([]int{0, 1})), G.WithName("labels"))

	stn := must(models.NewTransformer(pictures, pictures, models.TransformerConfig{Name: "stn", Size: []int{12, 12}}))
	classifier := must(must(onnx.Load("testdata/bars.onnx")).Apply(G.Nodes{stn.Output}))
	loss := must(models.CrossEntropy(classifier.Outputs[0], labels))

	// The classifier's weights are in no group, so they stay as they are.
	trainer := must(train.New(loss, nil, train.Group{Weights: stn.Weights, Rate: 0.005}))
	defer trainer.Close()
	first, last := must(trainer.Step(1)), 0.0
	for range 100 {
		last = must(trainer.Step(1))
	}
	fmt.Println(classifier.Weights[0].Name(), first > 2, last < 0.01)
	// Output: fc.weight true true
}
