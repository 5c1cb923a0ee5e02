package kernels_test

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/kernels"
)

func ExampleNMS_rotated() {
	// Three long boxes about one centre. The last lies across the others.
	boxes := []float32{50, 50, 80, 10, 30, 50, 50, 80, 10, 33, 50, 50, 80, 10, -30}
	fmt.Println(kernels.NMS(boxes, []float32{0.9, 0.8, 0.7}, nil, 0.5, kernels.Suppression{Format: kernels.CXCYWHA}))
	// Output: [0 2] <nil>
}

func ExampleSoftNMS() {
	boxes := []float32{0, 0, 10, 10, 0, 0, 10, 8, 20, 20, 30, 30}
	indices, scores, err := kernels.SoftNMS(boxes, []float32{0.9, 0.8, 0.7}, nil, kernels.Decay{Sigma: 0.5}, kernels.Suppression{})
	fmt.Printf("%v %.3f %v\n", indices, scores, err)
	// Output: [0 2 1] [0.900 0.700 0.222] <nil>
}

func ExampleBatchNMS() {
	in := kernels.Candidates[float32]{
		Boxes:  kernels.ViewOf([]float32{0, 0, 10, 10, 1, 1, 11, 11}, 2, 4), // one image
		Scores: kernels.ViewOf([]float32{0.8, 0.6, 0.9, 0.1}, 2, 2),         // two classes
	}
	kept := make([][]kernels.Detection[float32], 1)
	err := kernels.BatchNMS(kept, in, 0.5, kernels.Suppression{})
	fmt.Printf("%+v %v\n", kept[0], err)
	// Output: [{Index:1 Class:0 Score:0.9} {Index:0 Class:1 Score:0.6}] <nil>
}

func ExampleBatchSoftNMS() {
	in := kernels.Candidates[float32]{
		Boxes:  kernels.ViewOf([]float32{0, 0, 4, 1, 0, 0, 2, 1, 0, 0, 4, 1, 5, 0, 6, 1}, 2, 2, 4),
		Scores: kernels.ViewOf([]float32{1, 0.5, 1, 0.5}, 2, 2),
	}
	kept := make([][]kernels.Detection[float32], 2)
	err := kernels.BatchSoftNMS(kept, in, kernels.Decay{IoU: 0.3}, kernels.Suppression{})
	fmt.Println(kept, err)
	// Output: [[{0 0 1} {1 0 0.25}] [{0 0 1} {1 0 0.5}]] <nil>
}

func ExamplePacked() {
	// Two boxes, in rows of x, y, width, height, and the scores of two classes.
	output := kernels.ViewOf([]float32{5, 6, 5, 5, 10, 10, 10, 10, 0.3, 0.1, 0.8, 0.9}, 1, 6, 2)
	in, err := kernels.Packed(output, kernels.CXCYWH)
	if err != nil {
		panic(err)
	}
	kept := make([][]kernels.Detection[float32], 1)
	err = kernels.BatchNMS(kept, in, 0.7, kernels.Suppression{Format: kernels.CXCYWH, BestClass: true})
	fmt.Printf("%+v %v\n", kept[0], err)
	// Output: [{Index:1 Class:1 Score:0.9}] <nil>
}

func ExampleIoU() {
	square, others := []float64{0, 0, 2, 2, 0}, []float64{0, 0, 2, 2, 90, 0, 0, 2, 2, 45, 2, 0, 2, 2, 0}
	dst := kernels.ViewOf(make([]float64, 3), 1, 3)
	err := kernels.IoU(dst, square, others, kernels.CXCYWHA)
	fmt.Printf("%.4f %v\n", dst.Data, err)
	// Output: [1.0000 0.7071 0.0000] <nil>
}

func ExampleIoULoss() {
	predicted, wanted := []float32{0, 0, 1, 1}, []float32{3, 0, 4, 1}
	loss, slopes := make([]float32, 1), make([]float32, 4)
	if err := kernels.IoULoss(loss, predicted, wanted, kernels.GIoU, kernels.XYXY); err != nil {
		panic(err)
	}
	err := kernels.IoULossGrad(slopes, nil, []float32{1}, predicted, wanted, kernels.GIoU, kernels.XYXY)
	fmt.Println(loss, slopes, err)
	// Output: [1.5] [0.125 0 -0.25 0] <nil>
}
