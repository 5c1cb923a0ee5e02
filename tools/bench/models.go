package main

import (
	_ "embed"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/models"
	"github.com/gorgonia-spatial/spatial/models/train"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

//go:embed models.py
var modelScript []byte

// modelFile is the name under which peer.py looks for modelScript.
const modelFile = "models.py"

func modelTable(volume string) table {
	return table{title: "Whole models", turn: 400 * time.Millisecond, rows: []workload{
		{"model/transformer", "A training step of the convolutional transformer, 64×1×28×28", []string{pytorch}, 1.5, 4, transformerStep{batch: 64}},
		{"model/normed", "The same with a batch norm after each convolution, and dropout", []string{pytorch}, 4, 6, transformerStep{batch: 64, normed: true}},
		{"model/yolo", "YOLOv3-tiny on one 416×416 JPEG, decoding included", []string{opencv4}, 0.8, 1.5, detector{}},
		registrationRow(volume),
	}}
}

// A transformerStep is one step of AdamW on the model of examples/tutorial. Both sides start
// from the same weights, and their first losses are compared. Later ones drift apart by rounding,
// as PyTorch's own do between float32 and float64.
//
// With normed it has batch norms and dropout. The sides draw other masks, so those first steps drop nothing.
type transformerStep struct {
	batch  int
	normed bool
}

func (s transformerStep) problem() (*problem, error) {
	onCPU, err := s.start(nil)
	if err != nil {
		return nil, err
	}
	if s.normed {
		return onCPU.problem("normed_step", modelScript, s.start), nil
	}
	return onCPU.problem("transformer_step", modelScript, s.start), nil
}

// problem times the learner's steps beside those of a function of a script. start makes a like learner on a device.
func (l *learner) problem(function string, script []byte, start func(*gpu.Device) (*learner, error)) *problem {
	return &problem{
		task: task{Op: function}, inputs: l.inputs, files: map[string][]byte{modelFile: script}, tolerance: 1e-4,
		run: l.step, answers: l.answers,
		onDevice: func(w *workbench) deviceCall {
			l, err := start(w.device)
			if w.err = err; err != nil {
				return deviceCall{}
			}
			w.cleanups = append(w.cleanups, l.Close)
			return deviceCall{run: l.step, waits: true, answers: func() ([]npy.Array, error) { return l.answers(), nil }}
		},
	}
}

// A learner is a trainer that has taken its first steps.
type learner struct {
	*train.Trainer
	inputs map[string]npy.Array
	losses []float64
}

func (s transformerStep) start(d *gpu.Device) (*learner, error) {
	checked, err := s.dropping(0, d)
	if err != nil || !s.normed {
		return checked, err
	}
	timed, err := s.dropping(0.5, d)
	if err == nil {
		timed.losses = checked.losses
	}
	return timed, errors.Join(err, checked.Close())
}

func (s transformerStep) dropping(chance float64, d *gpu.Device) (*learner, error) {
	const rate, decay = 3e-3, 0.01
	m := &digitModel{graph: G.NewGraph(), rng: rand.New(rand.NewPCG(1, 0)), inputs: map[string]npy.Array{}, normed: s.normed, dropout: chance}
	loss, err := m.loss(s.batch)
	if err != nil {
		return nil, err
	}
	return newLearner(loss, d, m.inputs, train.Group{Weights: m.weights, Rate: rate, Decay: decay})
}

func newLearner(loss *G.Node, d *gpu.Device, inputs map[string]npy.Array, group train.Group) (l *learner, err error) {
	const checkedSteps = 3
	l = &learner{inputs: inputs, losses: make([]float64, checkedSteps)}
	l.Trainer, err = train.New(loss, d, group)
	for i := 0; i < checkedSteps && err == nil; i++ {
		l.losses[i], err = l.Step(1)
	}
	return l, err
}

// step learns so slowly that the model, and the cost of a step, stay as they are.
func (l *learner) step() error {
	const idle = 1e-6
	_, err := l.Step(idle)
	return err
}

func (l *learner) answers() []npy.Array { return []npy.Array{npy.Of(l.losses, len(l.losses))} }

// A digitModel keeps its inputs' first values for the peer. Its shapes are fixed, so its layers cannot fail.
type digitModel struct {
	graph   *G.ExprGraph
	rng     *rand.Rand
	inputs  map[string]npy.Array
	weights G.Nodes
	normed  bool
	dropout float64
}

func (m *digitModel) loss(batch int) (*G.Node, error) {
	const side, classes = 28, 10
	labels := make([]int, batch)
	for i := range labels {
		labels[i] = m.rng.IntN(classes)
	}
	m.inputs["labels"] = integers(labels)
	images := m.random("images", 1, nil, batch, 1, side, side)

	x := G.Must(nn.ReLU(m.linear(m.convolve(m.convolve(images, "look1", 8, 7), "look2", 10, 5), "look3", 32)))
	// Theta starts off the identity, where the sampler's gradient jumps and rounding would choose the side.
	w, bias := m.random("theta.weight", 0.1, nil, 6, 32), m.random("theta.bias", 0.1, []float32{1, 0, 0, 0, 1, 0}, 6)
	m.weights = append(m.weights, w, bias)
	theta := G.Must(G.Reshape(G.Must(nn.Linear(x, w, bias)), tensor.Shape{batch, 2, 3}))
	x = G.Must(ops.Warp(images, theta, []int{side, side}, ops.Sampling{}))
	x = G.Must(nn.ReLU(m.linear(m.drop(m.convolve(m.convolve(x, "class1", 10, 5), "class2", 20, 5)), "class3", 50)))
	return models.CrossEntropy(m.linear(m.drop(x), "logits", classes), input(m.graph, "labels", npy.Array{Shape: []int{batch}, Data: labels}))
}

// random adds an input whose values are within bound of centre's, or of 0.
func (m *digitModel) random(name string, bound float64, centre []float32, shape ...int) *G.Node {
	values := make([]float32, tensor.Shape(shape).TotalSize())
	copy(values, centre)
	for i := range values {
		values[i] += float32(bound * (2*m.rng.Float64() - 1))
	}
	m.inputs[name] = npy.Of(slices.Clone(values), shape...)
	return input(m.graph, name, npy.Of(values, shape...))
}

func (m *digitModel) layer(name string, shape ...int) (w, bias *G.Node) {
	bound := 1 / math.Sqrt(float64(tensor.Shape(shape[1:]).TotalSize()))
	w, bias = m.random(name+".weight", bound, nil, shape...), m.random(name+".bias", bound, nil, shape[0])
	m.weights = append(m.weights, w, bias)
	return w, bias
}

func (m *digitModel) convolve(x *G.Node, name string, filters, size int) *G.Node {
	w, bias := m.layer(name, filters, x.Shape()[1], size, size)
	if m.normed { // the bias is then the norm's
		x = G.Must(nn.Conv(x, w, nil, nn.Window{}))
		ones := slices.Repeat([]float32{1}, filters)
		n := nn.Norm{Weight: m.random(name+".scale", 0.1, ones, filters), Bias: bias}
		n.Mean, n.Variance = m.random(name+".running_mean", 0, nil, filters), m.random(name+".running_var", 0, ones, filters)
		x, m.weights = G.Must(nn.BatchNorm(x, n)), append(m.weights, n.Weight)
	} else {
		x = G.Must(nn.Conv(x, w, bias, nn.Window{}))
	}
	return G.Must(nn.ReLU(G.Must(nn.MaxPool(x, []int{2, 2}, nn.Window{}))))
}

func (m *digitModel) drop(x *G.Node) *G.Node {
	if m.dropout == 0 {
		return x
	}
	return G.Must(nn.Dropout(x, m.dropout))
}

func (m *digitModel) linear(x *G.Node, name string, units int) *G.Node {
	x = G.Must(nn.Flatten(x))
	w, bias := m.layer(name, units, x.Shape()[1])
	return G.Must(nn.Linear(x, w, bias))
}
