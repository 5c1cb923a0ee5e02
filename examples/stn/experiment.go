package main

import (
	"fmt"
	"io"
	"slices"
	"time"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/examples/internal/distort"
	"github.com/gorgonia-spatial/spatial/examples/internal/idx"
	"github.com/gorgonia-spatial/spatial/examples/internal/progress"
	"github.com/gorgonia-spatial/spatial/examples/internal/train"
)

const (
	checkpoints = 20
	maxSide     = 256     // of the pictures in a data set
	maxPixels   = 1 << 26 // of one distorted batch
)

// An experiment trains the two networks on the same batches.
type experiment struct {
	options
	task          distort.Task
	data          *idx.Data
	stream        *distort.Stream
	batch         batch
	stn, baseline *learner
}

func newExperiment(task distort.Task, data *idx.Data, o options) (*experiment, error) {
	e := &experiment{options: o, task: task, data: data, stream: task.Shuffled(data.Train, o.seed)}
	longer := max(data.Train.Height, data.Train.Width)
	if longer > maxSide {
		return nil, fmt.Errorf("the pictures are %d×%d, want at most %d×%[3]d", data.Train.Width, data.Train.Height, maxSide)
	}
	if most := maxPixels / (e.stream.Side * e.stream.Side); o.batch > most {
		return nil, fmt.Errorf("-batch is %d, want at most %d for pictures of this size", o.batch, most)
	}
	e.batch = newBatch(o.batch, e.stream.Side)
	window := (3*longer + 3) / 4 // 21 for MNIST, whose digits span 20
	var err error
	e.stn, err = newLearner(e.batch, func(images *G.Node) (network, error) {
		return withTransformer(images, window, data.Classes, task.Projective, o.seed)
	})
	if err != nil {
		return nil, err
	}
	e.baseline, err = newLearner(e.batch, func(images *G.Node) (network, error) {
		return baseline(images, e.stn.parameters(), data.Classes, o.seed)
	})
	return e, err
}

func (e *experiment) learners() [2]*learner { return [2]*learner{e.stn, e.baseline} }

func (e *experiment) weights() G.Nodes { return slices.Concat(e.stn.weights(), e.baseline.weights()) }

func (e *experiment) close() {
	for _, l := range e.learners() {
		_ = l.close() // the results are in by now
	}
}

// train takes all the steps, with a test after each twentieth of them.
func (e *experiment) train(log io.Writer) (*report, error) {
	r, start := e.newReport(), time.Now()
	bar := progress.New(log, "training", e.steps)
	defer bar.Close()
	if e.steps == 0 {
		return r, e.record(r, 0, pair{})
	}

	stretch := (e.steps-1)/checkpoints + 1
	var sums pair
	for step := 1; step <= e.steps; step++ {
		losses, err := e.step(train.Cosine(step-1, e.steps))
		if err != nil {
			return nil, fmt.Errorf("step %d: %w", step, err)
		}
		sums = pair{sums[0] + losses[0], sums[1] + losses[1]}
		if taken := (step-1)%stretch + 1; taken == stretch || step == e.steps {
			if err := e.record(r, step, sums.over(taken)); err != nil {
				return nil, err
			}
			sums = pair{}
			bar.Note("(error %4.1f%%, baseline %4.1f%%)", 100*r.STNError, 100*r.BaselineError)
		}
		bar.Add(1)
	}
	r.Seconds = time.Since(start).Round(time.Millisecond).Seconds()
	return r, nil
}

// A pair is a figure for each of the learners.
type pair [2]float64

func (p pair) over(n int) pair { return pair{p[0] / float64(n), p[1] / float64(n)} }

// record tests the learners and adds a checkpoint to r.
func (e *experiment) record(r *report, step int, losses pair) error {
	wrong, err := e.test()
	r.STNError, r.BaselineError = wrong[0], wrong[1]
	r.Curve = append(r.Curve, checkpoint{step, losses[0], losses[1], r.STNError, r.BaselineError})
	return err
}

// step trains each learner on one new batch, at a fraction of the peak rates.
func (e *experiment) step(fraction float64) (losses pair, err error) {
	if err := e.stream.Next(e.batch.images, e.batch.labels); err != nil {
		return losses, err
	}
	for i, l := range e.learners() {
		if losses[i], err = l.trainer.Step(fraction); err != nil {
			return losses, err
		}
	}
	return losses, nil
}

// test returns the fraction of the test set that each learner gets wrong. The
// distortions are the same in every test, whatever the seed.
func (e *experiment) test() (pair, error) {
	stream, total := e.task.Fixed(e.data.Test), len(e.data.Test.Labels)
	var wrong pair
	for left := total; left > 0; left -= len(e.batch.labels) {
		labels := e.batch.labels[:min(left, len(e.batch.labels))]
		if err := stream.Next(e.batch.images, labels); err != nil {
			return pair{}, err
		}
		for i, l := range e.learners() {
			classes, err := l.predict()
			if err != nil {
				return pair{}, err
			}
			for k, label := range labels {
				if classes[k] != label {
					wrong[i]++
				}
			}
		}
	}
	return wrong.over(total), nil
}
