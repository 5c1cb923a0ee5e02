package docs_test

import (
	"fmt"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/ops"
)

func Example_nmsOnSlices() {
	boxes := []float32{0, 0, 10, 10, 1, 1, 11, 11, 20, 20, 30, 30}
	scores := []float32{0.8, 0.9, 0.7}
	fmt.Println(kernels.NMS(boxes, scores, nil, 0.5, kernels.Suppression{MinScore: new(0.25)}))
	// Output: [1 2] <nil>
}

func Example_packedOutput() {
	// Two boxes, in rows of x, y, width, height, and the scores of two classes.
	output := kernels.ViewOf([]float32{5, 6, 5, 5, 10, 10, 10, 10, 0.3, 0.1, 0.8, 0.9}, 1, 6, 2)
	in, err := kernels.Packed(output, kernels.CXCYWH)
	if err != nil {
		panic(err)
	}
	kept := make([][]kernels.Detection[float32], 1) // a list for each image
	err = kernels.BatchNMS(kept, in, 0.7, kernels.Suppression{Format: kernels.CXCYWH, BestClass: true, MinScore: new(0.25)})
	fmt.Printf("%+v %v\n", kept[0], err)
	// Output: [{Index:1 Class:1 Score:0.9}] <nil>
}

func Example_softNMS() {
	boxes := []float32{0, 0, 10, 10, 0, 0, 10, 8, 20, 20, 30, 30}
	scores := []float32{0.9, 0.8, 0.7}
	indices, decayed, err := kernels.SoftNMS(boxes, scores, nil, kernels.Decay{Sigma: 0.5}, kernels.Suppression{})
	fmt.Printf("%v %.2f %v\n", indices, decayed, err)
	// Output: [0 2 1] [0.90 0.70 0.22] <nil>
}

func Example_roiAlign() {
	features := kernels.ViewOf([]float32{
		0, 1, 2, 3,
		4, 5, 6, 7,
	}, 1, 1, 2, 4)
	boxes := kernels.ViewOf([]float32{
		0, 0, 64, 32, // all of a picture that is 16 times as large
		32, 0, 64, 16,
	}, 2, 4)
	bins := kernels.ViewOf(make([]float32, 4), 2, 1, 1, 2)
	err := kernels.RoIAlign(bins, features, boxes, []int{0, 0}, kernels.Pooling{Scale: 1.0 / 16})
	fmt.Println(bins.Data, err)
	// Output: [2.5 4.5 2 3] <nil>
}

func Example_detectorHead() {
	g := G.NewGraph()
	input := func(name string, dtype tensor.Dtype, shape ...int) *G.Node {
		return G.NewTensor(g, dtype, len(shape), G.WithShape(shape...), G.WithName(name))
	}
	features := G.Nodes{input("coarse", G.Float32, 4, 256, 13, 13), input("fine", G.Float32, 4, 384, 26, 26)}
	head, err := models.NewDetector(features, models.DetectorConfig{
		Name: "head", Classes: 3,
		Levels: []models.DetectorLevel{
			{Stride: 32, Anchors: [][2]float64{{81, 82}, {135, 169}}, Hidden: []int{64}},
			{Stride: 16, Anchors: [][2]float64{{23, 27}}, Hidden: []int{64}},
		},
	})
	if err != nil {
		panic(err)
	}
	loss := G.Must(head.Loss(input("boxes", G.Float32, 4, 50, 4), input("classes", G.Int, 4, 50)))
	found, err := head.Detect(0.45, ops.Suppression{MinScore: new(0.25), MaxOutput: 100})
	fmt.Println(head.Scores.Shape(), loss.IsScalar(), found.Boxes.Shape(), err)
	// Output: (4, 1014, 3) true (4, 100, 4) <nil>
}
