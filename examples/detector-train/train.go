package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/examples/internal/progress"
	"github.com/gorgonia-spatial/spatial/examples/internal/resume"
	"github.com/gorgonia-spatial/spatial/examples/internal/yolo"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
)

const (
	batchSize  = 4
	passes     = 30
	fewSteps   = 300
	usualSteps = 1000
	hidden     = 64 // channels of the head's 3×3 layer on each map
	rate       = 2e-3
	decay      = 0.05
)

// train returns a head trained on the backbone's features.
func (j job) train(ctx context.Context, network *yolo.Network, data dataSet) (yolo.Head, error) {
	b := newBatch(data)
	config := yolo.HeadConfig(len(data.labels), hidden, hidden)
	config.Seed = j.seed
	head, err := models.NewDetector(b.maps, config)
	if err != nil {
		return yolo.Head{}, err
	}
	weights := head.Weights
	loss, err := head.Loss(b.boxes, b.classes)
	if err == nil && j.refine {
		weights, loss, err = b.lesson.addRefiner(loss, b.maps, j.seed)
		weights = slices.Concat(head.Weights, weights)
	}
	if err != nil {
		return yolo.Head{}, err
	}
	trainer, err := train.New(loss, network.Device, train.Group{Weights: weights, Rate: rate, Decay: decay})
	if err != nil {
		return yolo.Head{}, err
	}
	defer trainer.Close()
	if j.Resume {
		if err := j.checkpoint(data).Load(trainer, nil); err != nil {
			return yolo.Head{}, err
		}
	}
	views, err := j.views(network, data.train)
	if err != nil {
		return yolo.Head{}, err
	}

	ctx, stop := resume.Watch(ctx)
	defer stop()
	bar := progress.New(j.log, "training", j.steps)
	defer bar.Close()
	next := shuffler(views, j.seed)
	for range trainer.Steps() * batchSize {
		next() // the pictures go on where they stopped
	}
	bar.Add(trainer.Steps())
	for step := trainer.Steps(); step < j.steps; step++ {
		if ctx.Err() != nil {
			return yolo.Head{}, j.checkpoint(data).Stop(trainer, nil)
		}
		rng := rand.New(rand.NewPCG(j.seed, uint64(1+step))) // so that a resumed run draws the same
		for i := range batchSize {
			v := next()
			if err := b.set(i, v, network); err != nil {
				return yolo.Head{}, err
			}
			b.lesson.set(i, v, rng)
		}
		value, err := trainer.Step(train.Cosine(step, j.steps))
		if err != nil {
			return yolo.Head{}, err
		}
		bar.Note("loss %.3f", value)
		bar.Add(1)
	}
	err = trainer.Sync()
	return yolo.HeadOf(data.labels, weights...), err
}

func (j job) checkpoint(data dataSet) resume.Point {
	settings := fmt.Sprintf("-steps %d -seed %d on %d pictures of %q", j.steps, j.seed, len(data.train), data.labels)
	if j.refine {
		settings = "-refine " + settings
	}
	return resume.Point{Folder: j.Out, Settings: settings}
}

// shuffler returns a function that goes through the views for ever, in a new order each time.
func shuffler(views []view, seed uint64) func() view {
	rng := rand.New(rand.NewPCG(seed, 0))
	var order []int
	return func() view {
		if len(order) == 0 {
			order = rng.Perm(len(views))
		}
		v := views[order[0]]
		order = order[1:]
		return v
	}
}

// A batch is the input nodes of the training graph.
type batch struct {
	maps           G.Nodes
	boxes, classes *G.Node
	lesson         lesson
	labels         []string
}

func newBatch(data dataSet) batch {
	g, rows := G.NewGraph(), 0
	for _, s := range data.train {
		rows = max(rows, len(s.Objects))
	}
	input := func(name string, dtype tensor.Dtype, shape ...int) *G.Node {
		return G.NodeFromAny(g, tensor.New(tensor.Of(dtype), tensor.WithShape(append([]int{batchSize}, shape...)...)), G.WithName(name))
	}
	b := batch{boxes: input("boxes", G.Float32, rows, 4), classes: input("classes", G.Int, rows), labels: data.labels}
	b.lesson = lesson{input("proposals", G.Float32, proposals, 4), input("moves", G.Float32, proposals, 4)}
	for level, shape := range yolo.FeatureShapes {
		b.maps = append(b.maps, input(fmt.Sprint("features", level), G.Float32, shape...))
	}
	return b
}

// set makes v item i of the batch.
func (b batch) set(i int, v view, network *yolo.Network) error {
	f, err := v.features(network)
	if err != nil {
		return err
	}
	for level, node := range b.maps {
		f.widen(node.Value().Data().([]float32), level, i)
	}
	boxes, classes, rows := b.boxes.Value().Data().([]float32), b.classes.Value().Data().([]int), b.classes.Shape()[1]
	for row := range rows {
		classes[i*rows+row] = -1
	}
	for row, o := range v.Objects {
		classes[i*rows+row], _ = slices.BinarySearch(b.labels, o.Label)
		copy(boxes[4*(i*rows+row):], v.box(o))
	}
	return nil
}
