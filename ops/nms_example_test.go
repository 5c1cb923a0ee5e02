package ops_test

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/ops"
)

func ExampleNMS() {
	g := G.NewGraph()
	boxes := input(g, "boxes", []float32{0, 0, 10, 10, 1, 1, 11, 11, 20, 20, 30, 30}, 1, 3, 4)
	scores := input(g, "scores", []float32{0.8, 0.6, 0.9, 0.1, 0.2, 0.7}, 1, 3, 2) // two classes
	d, err := ops.NMS(boxes, scores, 0.5, ops.Suppression{MinScore: new(0.25), MaxOutput: 4})
	if err != nil {
		panic(err)
	}

	var indices, classes, best, count G.Value
	G.Read(d.Indices, &indices)
	G.Read(d.Classes, &classes)
	G.Read(d.Scores, &best)
	G.Read(d.Count, &count)
	machine, err := ops.NewTapeMachine(g)
	if err != nil {
		panic(err)
	}
	defer machine.Close()
	if err := machine.RunAll(); err != nil {
		panic(err)
	}
	fmt.Println(count.Data(), indices.Data(), classes.Data(), best.Data())
	// Output: [3] [1 2 0 -1] [0 1 1 -1] [0.9 0.7 0.6 0]
}

func ExampleNMSWithClasses() {
	g := G.NewGraph()
	boxes := input(g, "boxes", []float32{0, 0, 10, 10, 1, 1, 11, 11, 1, 0, 11, 10}, 1, 3, 4)
	scores := input(g, "scores", []float32{0.8, 0.9, 0.7}, 1, 3)
	classes := input(g, "classes", []int{16, 16, 2}, 1, 3)
	d, err := ops.NMSWithClasses(boxes, scores, classes, 0.5, ops.Suppression{})
	if err != nil {
		panic(err)
	}
	show(d.Scores)
	// Output: (1, 3) [0.9 0.7 0]
}

func ExampleGather() {
	g := G.NewGraph()
	boxes := input(g, "boxes", []float32{0, 0, 10, 10, 1, 1, 11, 11}, 1, 2, 4)
	scores := input(g, "scores", []float32{0.8, 0.9}, 1, 2)
	noses := input(g, "keypoints", []float32{5, 4, 6, 5}, 1, 2, 2) // x and y for each box
	d, err := ops.NMS(boxes, scores, 0.5, ops.Suppression{})
	if err != nil {
		panic(err)
	}
	show(G.Must(ops.Gather(noses, d.Indices)))
	// Output: (1, 2, 2) [6 5 0 0]
}

func ExampleNMSPacked() {
	// Two boxes, in rows of x, y, width, height, and the scores of two classes.
	output := input(G.NewGraph(), "output", []float32{5, 6, 5, 5, 10, 10, 10, 10, 0.3, 0.1, 0.8, 0.9}, 1, 6, 2)
	d, err := ops.NMSPacked(output, 0.7, ops.Suppression{Format: ops.CXCYWH, BestClass: true, MinScore: new(0.25)})
	if err != nil {
		panic(err)
	}
	show(d.Boxes)
	// Output: (1, 2, 4) [6 5 10 10 0 0 0 0]
}

func ExampleSoftNMS() {
	g := G.NewGraph()
	boxes := input(g, "boxes", []float32{0, 0, 4, 1, 0, 0, 2, 1}, 1, 2, 4)
	scores := input(g, "scores", []float32{0.9, 0.8}, 1, 2)
	d, err := ops.SoftNMS(boxes, scores, nil, ops.Decay{IoU: 0.3}, ops.Suppression{})
	if err != nil {
		panic(err)
	}
	show(d.Scores)
	// Output: (1, 2) [0.9 0.4]
}

func ExampleSoftNMSPacked() {
	output := input(G.NewGraph(), "output", []float32{0, 0, 0, 0, 4, 2, 1, 1, 0.9, 0.8}, 1, 5, 2)
	d, err := ops.SoftNMSPacked(output, ops.Decay{IoU: 0.3}, ops.Suppression{Format: ops.CXCYWH})
	if err != nil {
		panic(err)
	}
	show(d.Scores)
	// Output: (1, 2) [0.9 0.4]
}
