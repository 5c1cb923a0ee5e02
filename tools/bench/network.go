package main

import (
	_ "embed"
	"fmt"
	"math"
	"math/rand/v2"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/machine"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

//go:embed network.py
var networkScript []byte

// A network has the layers of YOLOv8n up to its raw predictions, if its width is 16, with random
// weights and the batch norms folded in. A call takes a picture from the host, and returns its result there.
type network struct{ side, width int }

func (n network) problem() (*problem, error) {
	onCPU, err := n.start(nil)
	if err != nil {
		return nil, err
	}
	return &problem{
		task: task{Op: "network"}, inputs: onCPU.inputs, files: map[string][]byte{modelFile: networkScript}, tolerance: 1e-4,
		run: onCPU.machine.RunAll, answers: onCPU.answers, close: func() { _ = onCPU.machine.Close() },
		onDevice: func(w *workbench) deviceCall {
			m, err := n.start(w.device)
			if w.err = err; err != nil {
				return deviceCall{}
			}
			w.cleanups = append(w.cleanups, m.machine.Close)
			return deviceCall{run: m.machine.RunAll, waits: true, answers: func() ([]npy.Array, error) { return m.answers(), nil }}
		},
	}, nil
}

// A networkModel numbers its convolutions in the order in which network.py takes them.
type networkModel struct {
	digitModel
	machine *machine.Machine
	result  G.Value
}

func (n network) start(d machine.Device) (m *networkModel, err error) {
	m = &networkModel{digitModel: digitModel{graph: G.NewGraph(), rng: rand.New(rand.NewPCG(1, 0)), inputs: map[string]npy.Array{}}}
	G.Read(m.predict(m.random("picture", 1, nil, 1, 3, n.side, n.side), n.width), &m.result)
	if m.machine, err = machine.New(m.graph, d); err != nil {
		return nil, err
	}
	return m, m.machine.Keep(m.weights...)
}

func (m *networkModel) answers() []npy.Array {
	return []npy.Array{{Shape: m.result.Shape(), Data: m.result.Data()}}
}

func (m *networkModel) predict(picture *G.Node, w int) *G.Node {
	join := func(xs ...*G.Node) *G.Node { return G.Must(nn.Concat(1, xs...)) }
	up := func(x *G.Node) *G.Node { return G.Must(nn.Upsample(x, []int{2, 2})) }
	pool := func(x *G.Node) *G.Node {
		return G.Must(nn.MaxPool(x, []int{5, 5}, nn.Window{Stride: []int{1, 1}, Pad: []int{2, 2}}))
	}
	x := m.split(m.unit(m.unit(picture, w, 3, 2), 2*w, 3, 2), 2*w, 1, true)
	fine := m.split(m.unit(x, 4*w, 3, 2), 4*w, 2, true)
	middle := m.split(m.unit(fine, 8*w, 3, 2), 8*w, 2, true)
	x = m.unit(m.split(m.unit(middle, 16*w, 3, 2), 16*w, 1, true), 8*w, 1, 1)
	once := pool(x)
	twice := pool(once)
	coarse := m.unit(join(x, once, twice, pool(twice)), 16*w, 1, 1)

	middle = m.split(join(up(coarse), middle), 8*w, 1, false)
	fine = m.split(join(up(middle), fine), 4*w, 1, false)
	middle = m.split(join(m.unit(fine, 4*w, 3, 2), middle), 8*w, 1, false)
	coarse = m.split(join(m.unit(middle, 8*w, 3, 2), coarse), 16*w, 1, false)

	var levels G.Nodes
	for _, x := range []*G.Node{fine, middle, coarse} {
		head := func(c int) *G.Node { return m.conv(m.unit(m.unit(x, c, 3, 1), c, 3, 1), c, 1, 1) }
		levels = append(levels, G.Must(ops.Reshape(join(head(4*w), head(5*w)), 1, 9*w, x.Shape()[2]*x.Shape()[3])))
	}
	return G.Must(nn.Concat(2, levels...))
}

// split passes half of its channels through a row of blocks, and merges all that it has seen.
func (m *networkModel) split(x *G.Node, channels, blocks int, shortcut bool) *G.Node {
	x, half := m.unit(x, channels, 1, 1), channels/2
	parts, last := G.Nodes{x}, G.Must(nn.Slice(x, 1, half, channels))
	for range blocks {
		y := m.unit(m.unit(last, half, 3, 1), half, 3, 1)
		if shortcut {
			y = G.Must(ops.Add(last, y))
		}
		parts, last = append(parts, y), y
	}
	return m.unit(G.Must(nn.Concat(1, parts...)), channels, 1, 1)
}

func (m *networkModel) unit(x *G.Node, filters, size, stride int) *G.Node {
	return G.Must(nn.SiLU(m.conv(x, filters, size, stride)))
}

// conv's weights are large enough that the result still depends on the picture.
func (m *networkModel) conv(x *G.Node, filters, size, stride int) *G.Node {
	name, channels := fmt.Sprint(len(m.weights)/2), x.Shape()[1]
	w := m.random(name+".weight", math.Sqrt(7/float64(channels*size*size)), nil, filters, channels, size, size)
	bias := m.random(name+".bias", 0.1, nil, filters)
	m.weights = append(m.weights, w, bias)
	return G.Must(nn.Conv(x, w, bias, nn.Window{Stride: []int{stride, stride}, Pad: []int{size / 2, size / 2}}))
}
