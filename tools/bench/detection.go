package main

import (
	_ "embed"
	"math"
	"math/rand/v2"
	"time"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/internal/testkit/boxes"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

//go:embed detection.py
var detectionScript []byte

func detectionTable() table {
	const yolo = "Best-class NMS in a graph on YOLOv8's (4,84,8400)"
	return table{title: "Rotated, soft and best-class NMS", turn: 100 * time.Millisecond, rows: []workload{
		{"detection/rotated", "NMS of 3,000 rotated boxes", []string{opencv}, 25, 100, rotatedNMS{}},
		{"detection/soft", "Gaussian soft NMS of 3,000 boxes", []string{opencv}, 5, 20, softNMS{}},
		{"detection/best-class", yolo, []string{torchvision}, 3, 8, bestClassNMS{}},
		{"detection/best-class-tape", "The same on a TapeMachine", []string{torchvision}, 3, 8, bestClassNMS{tape: true}},
		{"detection/best-class-sliced", "The first, by G.Transpose and G.Slice", []string{torchvision}, 3, 8, bestClassNMS{sliced: true}},
	}, note: "The boxes are in clusters of 20. Soft NMS has no least score, so it returns them all. " +
		"OpenCV takes a rotated box inside another for an IoU of 1; the answers are compared without that rule."}
}

// detection.py repeats the options of these problems.
func detectionProblem(op string, inputs map[string]npy.Array) *problem {
	return &problem{task: task{Op: op}, files: map[string][]byte{modelFile: detectionScript}, inputs: inputs}
}

type rotatedNMS struct{}

func (rotatedNMS) problem() (*problem, error) {
	const n = 3000
	set := boxes.Generate[float32](boxes.Clusters, n, boxes.Options{Seed: 2, Format: kernels.CXCYWHA})
	p := detectionProblem("rotated", map[string]npy.Array{"boxes": npy.Of(set.Boxes, n, 5), "scores": npy.Of(set.Scores, n)})
	var kept []int
	p.run = func() (err error) {
		kept, err = kernels.NMS(set.Boxes, set.Scores, nil, 0.5, kernels.Suppression{Format: kernels.CXCYWHA})
		return err
	}
	p.answers = func() []npy.Array { return []npy.Array{integers(kept)} }
	return p, nil
}

type softNMS struct{}

func (softNMS) problem() (*problem, error) {
	const n = 3000
	set := boxes.Generate[float32](boxes.Clusters, n, boxes.Options{Seed: 2, Format: kernels.XYWH})
	for i, v := range set.Boxes {
		set.Boxes[i] = float32(math.Round(float64(v))) // OpenCV takes only whole numbers
	}
	p := detectionProblem("soft", map[string]npy.Array{"boxes": npy.Of(set.Boxes, n, 4), "scores": npy.Of(set.Scores, n)})
	var kept []int
	var decayed []float32
	p.run = func() (err error) {
		kept, decayed, err = kernels.SoftNMS(set.Boxes, set.Scores, nil, kernels.Decay{Sigma: 0.5}, kernels.Suppression{Format: kernels.XYWH})
		return err
	}
	// An index that differs at all is far beyond the tolerance.
	p.answers, p.tolerance = func() []npy.Array { return []npy.Array{integers(kept), npy.Of(decayed, len(decayed))} }, 3e-7
	return p, nil
}

type bestClassNMS struct{ tape, sliced bool }

// yoloOutput has, in each image, 30 objects that 20 boxes have found. All other scores are low.
func yoloOutput(batch, classes, n int) npy.Array {
	const found, members = 600, 20
	rng, rows := rand.New(rand.NewPCG(1, 0)), 4+classes
	output := make([]float32, batch*rows*n)
	for b := range batch {
		image := output[b*rows*n:][:rows*n]
		for i := range image {
			if image[i] = 0.02 * rng.Float32(); i < 4*n {
				image[i] = 20 + 300*rng.Float32()
			}
		}
		var object [4]float32
		var class int
		for k, i := range rng.Perm(n)[:found] {
			if k%members == 0 {
				object, class = [4]float32{640 * rng.Float32(), 640 * rng.Float32(), 20 + 100*rng.Float32(), 20 + 100*rng.Float32()}, rng.IntN(classes)
			}
			for row, v := range object {
				image[row*n+i] = v + 0.1*object[2+row%2]*float32(rng.NormFloat64())
			}
			image[(4+rng.IntN(classes))*n+i], image[(4+class)*n+i] = 0.5*rng.Float32(), 0.2+0.8*rng.Float32()
		}
	}
	return npy.Of(output, batch, rows, n)
}

func (o bestClassNMS) add(output *G.Node) (ops.Detections, error) {
	s := ops.Suppression{Format: ops.CXCYWH, BestClass: true, MinScore: new(0.25), MaxOutput: 300}
	if !o.sliced {
		return ops.NMSPacked(output, 0.45, s)
	}
	rows := G.Must(G.Transpose(output, 0, 2, 1))
	return ops.NMS(G.Must(G.Slice(rows, nil, nil, G.S(0, 4))), G.Must(G.Slice(rows, nil, nil, G.S(4, rows.Shape()[2]))), 0.45, s)
}

func (o bestClassNMS) problem() (*problem, error) {
	g, output := G.NewGraph(), yoloOutput(4, 80, 8400)
	found, err := o.add(input(g, "output", output))
	if err != nil {
		return nil, err
	}
	var values [4]G.Value
	for i, n := range []*G.Node{found.Indices, found.Classes, found.Scores, found.Boxes} {
		G.Read(n, &values[i])
	}
	var vm G.VM
	if o.tape {
		vm, err = ops.NewTapeMachine(g)
	} else {
		vm, err = machine.New(g, nil)
	}
	if err != nil {
		return nil, err
	}
	p := detectionProblem("best_class", map[string]npy.Array{"output": output})
	p.run, p.close = func() error { vm.Reset(); return vm.RunAll() }, func() { _ = vm.Close() }
	p.answers = func() []npy.Array {
		scores, corners := values[2].Data().([]float32), values[3].Data().([]float32)
		return []npy.Array{
			integers(values[0].Data().([]int)), integers(values[1].Data().([]int)), npy.Of(scores, len(scores)), npy.Of(corners, len(corners)),
		}
	}
	return p, nil
}
