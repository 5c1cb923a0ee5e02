package main

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/internal/testkit/boxes"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A suppression describes a call of NMS, on seeded boxes or on those of a file.
type suppression struct {
	spread     boxes.Spread
	n, classes int
	file       string
	iou        float32
}

func clustered(n int) suppression { return suppression{spread: boxes.Clusters, n: n, iou: 0.5} }

func (s suppression) problem() (*problem, error) {
	set, err := s.set()
	if err != nil {
		return nil, err
	}
	// torchvision wants the lesser corner first.
	for b := range slices.Chunk(set.Boxes, 4) {
		b[0], b[1], b[2], b[3] = min(b[0], b[2]), min(b[1], b[3]), max(b[0], b[2]), max(b[1], b[3])
	}
	n := len(set.Scores)
	p := &problem{
		task:   task{Op: opNMS, IoU: float64(s.iou)},
		inputs: map[string]npy.Array{"boxes": npy.Of(set.Boxes, n, 4), "scores": npy.Of(set.Scores, n)},
		bytes:  n * 5 * 4,
	}
	var kept []int
	p.run = func() (err error) {
		kept, err = kernels.NMS(set.Boxes, set.Scores, set.Classes, p.task.IoU, kernels.Suppression{})
		return err
	}
	p.answers = func() []npy.Array { return keptSet(kept) }
	if s.classes > 0 {
		p.inputs["classes"] = integers(set.Classes)
	} else {
		p.graph = func() (*graphCall, error) { return suppressionGraph(set, p.task.IoU) }
		p.onDevice = func(w *workbench) deviceCall { return suppressionOnDevice(w, set, p.task.IoU) }
	}
	return p, nil
}

func (s suppression) set() (boxes.Set[float32], error) {
	if s.file == "" {
		return boxes.Generate[float32](s.spread, s.n, boxes.Options{Seed: 1, Classes: s.classes}), nil
	}
	return boxes.Load(s.file)
}

// keptSet sorts the indices, as the peers order classes and equal scores in their own ways.
func keptSet(kept []int) []npy.Array {
	return []npy.Array{integers(slices.Sorted(slices.Values(kept)))}
}

func integers(values []int) npy.Array {
	wide := make([]int64, len(values))
	for i, v := range values {
		wide[i] = int64(v)
	}
	return npy.Of(wide, len(wide))
}
