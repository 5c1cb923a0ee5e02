package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"time"

	"github.com/gorgonia-spatial/spatial/examples/internal/distort"
	"github.com/gorgonia-spatial/spatial/examples/internal/idx"
	"github.com/gorgonia-spatial/spatial/examples/internal/progress"
	"github.com/gorgonia-spatial/spatial/examples/internal/resume"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

const (
	tests   = 20
	maxSide = 256 // of the pictures in a data set
)

// An experiment trains the two networks on the same batches.
type experiment struct {
	options
	task   distort.Task
	family family
	data   *idx.Data
	stream *distort.Stream
	batch  batch
	*learner
}

func newExperiment(task distort.Task, f family, data *idx.Data, o options, d machine.Device) (*experiment, error) {
	e := &experiment{options: o, task: task, family: f, data: data, stream: task.Shuffled(data.Train, o.seed)}
	longer := max(data.Train.Height, data.Train.Width)
	if longer > maxSide {
		return nil, fmt.Errorf("the pictures are %d×%d, want at most %d×%[3]d", data.Train.Width, data.Train.Height, maxSide)
	}
	if most := f.maxPixels / (e.stream.Side * e.stream.Side); o.batch > most {
		return nil, fmt.Errorf("-batch is %d, want at most %d for pictures of this size", o.batch, most)
	}
	if f.name == "cnn" && o.batch == 1 {
		return nil, errors.New("-batch is 1, want at least 2 for the batch norms of cnn")
	}
	e.batch = newBatch(o.batch, e.stream.Side)
	window := int(math.Ceil(f.window * float64(longer)))
	images, labels := e.batch.inputs()
	stn, err := f.withTransformer(images, window, data.Classes, o.transformer, o.seed)
	if err != nil {
		return nil, err
	}
	baseline, err := f.baseline(images, size(stn.weights()), data.Classes, o.seed)
	if err != nil {
		return nil, err
	}
	switch o.only {
	case onlyTransformer:
		baseline = nil
	case onlyBaseline:
		stn = nil
	}
	if e.learner, err = newLearner(stn, baseline, labels, d); err != nil {
		return nil, err
	}
	e.trainer.Seed(o.seed)
	return e, nil
}

// checkpoint adds a checksum of the labels and the first picture, which tells one data set from another.
func (e *experiment) checkpoint() resume.Point {
	p, set := e.options.checkpoint(), e.data.Train
	first := make([]float32, set.Height*set.Width)
	set.Image(first, 0)
	p.Data = crc32.ChecksumIEEE(fmt.Append(nil, set.Labels, first))
	return p
}

// A history is what a run has found so far, and keeps when it is interrupted.
type history struct {
	Report *report `json:"report"`
	Losses pair    `json:"losses"` // their sums since the last test
}

// start returns the history of a new run, or takes up an interrupted one.
func (e *experiment) start() (*history, error) {
	r := &history{Report: e.newReport()}
	if !e.Resume {
		return r, nil
	}
	err := e.checkpoint().Load(e.trainer, r)
	// The batches go on where they stopped.
	for step := 0; err == nil && step < e.trainer.Steps(); step++ {
		err = e.stream.Next(e.batch.images, e.batch.labels)
	}
	return r, err
}

// train takes all the steps, with a test after each twentieth of them. It saves a
// checkpoint if it is interrupted.
func (e *experiment) train(ctx context.Context, log io.Writer) (*report, error) {
	kept, err := e.start()
	if err != nil {
		return nil, err
	}
	r := kept.Report
	if e.steps == 0 {
		return r, e.record(r, 0, pair{})
	}
	ctx, stop := resume.Watch(ctx)
	defer stop()
	bar := progress.New(log, "training", e.steps)
	defer bar.Close()
	bar.Add(e.trainer.Steps())

	stretch, start, before := (e.steps-1)/tests+1, time.Now(), r.Seconds
	for step := e.trainer.Steps() + 1; step <= e.steps; step++ {
		if ctx.Err() != nil {
			return nil, e.checkpoint().Stop(e.trainer, kept)
		}
		losses, err := e.step(train.Cosine(step-1, e.steps))
		if err != nil {
			return nil, fmt.Errorf("step %d: %w", step, err)
		}
		kept.Losses = pair{kept.Losses[0] + losses[0], kept.Losses[1] + losses[1]}
		if taken := (step-1)%stretch + 1; taken == stretch || step == e.steps {
			if err := e.record(r, step, kept.Losses.over(taken)); err != nil {
				return nil, err
			}
			kept.Losses = pair{}
			bar.Note("(%s)", r.errors())
		}
		r.Seconds = math.Round(1000*(before+time.Since(start).Seconds())) / 1000
		bar.Add(1)
	}
	return r, nil
}

// A pair is a figure for each of the networks.
type pair [2]float64

func (p pair) over(n int) pair { return pair{p[0] / float64(n), p[1] / float64(n)} }

// record tests the networks and adds a point to r's curve.
func (e *experiment) record(r *report, step int, losses pair) error {
	wrong, err := e.test()
	p := point{Step: step}
	if e.stn != nil {
		p.STNLoss, p.STNError = losses[0], &wrong[0]
	}
	if e.baseline != nil {
		p.BaselineLoss, p.BaselineError = losses[1], &wrong[1]
	}
	r.STNError, r.BaselineError, r.Curve = p.STNError, p.BaselineError, append(r.Curve, p)
	return err
}

// step trains both networks on one new batch, at a fraction of the peak rates.
func (e *experiment) step(fraction float64) (pair, error) {
	if err := e.stream.Next(e.batch.images, e.batch.labels); err != nil {
		return pair{}, err
	}
	return e.learn(fraction)
}

// test returns the fraction of the test set that each network gets wrong. The
// distortions are the same in every test, whatever the seed.
func (e *experiment) test() (pair, error) {
	if err := e.startTest(); err != nil {
		return pair{}, err
	}
	stream, total := e.task.Fixed(e.data.Test), e.testSize()
	var wrong pair
	for left := total; left > 0; left -= len(e.batch.labels) {
		labels := e.batch.labels[:min(left, len(e.batch.labels))]
		if err := stream.Next(e.batch.images, labels); err != nil {
			return pair{}, err
		}
		predictions, err := e.predict()
		if err != nil {
			return pair{}, err
		}
		for i := range e.networks {
			for k, label := range labels {
				if predictions[i][k] != label {
					wrong[i]++
				}
			}
		}
	}
	return wrong.over(total), nil
}

func (e *experiment) testSize() int {
	return min(len(e.data.Test.Labels), cmp.Or(e.testPictures, math.MaxInt))
}
