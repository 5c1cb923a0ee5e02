package main

import (
	"math/rand/v2"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/examples/internal/voc"
	"github.com/gorgonia-spatial/spatial/examples/internal/yolo"
	"github.com/gorgonia-spatial/spatial/ops"
)

// proposals is how many boxes of each picture the refiner learns from in a step.
const proposals = 48

// A lesson is what the refiner trains on: true boxes that were disturbed, and the moves that
// take them back. The head's own boxes would teach less, since it has seen these pictures.
// So the two share nothing, and the head learns just as it does alone.
type lesson struct{ boxes, moves *G.Node }

// addRefiner returns a refiner's weights, and the loss with its own added.
func (l lesson) addRefiner(loss *G.Node, features G.Nodes, seed uint64) (G.Nodes, *G.Node, error) {
	const bend = 0.1 // the error, in moves, below which the loss is a square rather than a distance
	refiner, err := yolo.NewRefiner(features, l.boxes, seed)
	x := refiner.Moves
	for _, next := range []func() (*G.Node, error){
		func() (*G.Node, error) { return G.Sub(x, l.moves) },
		func() (*G.Node, error) { return G.Square(x) },
		func() (*G.Node, error) { return G.Add(x, G.NewConstant(float32(bend*bend))) },
		func() (*G.Node, error) { return G.Sqrt(x) },
		func() (*G.Node, error) { return ops.Mean(x) },
		func() (*G.Node, error) { return G.Add(loss, x) },
	} {
		if err == nil {
			x, err = next()
		}
	}
	return refiner.Weights, x, err
}

// set draws item i from a view. Each of its classes gets the same share, however rare.
func (l lesson) set(i int, v view, rng *rand.Rand) {
	item := func(n *G.Node) []float32 { return n.Value().Data().([]float32)[4*proposals*i:][:4*proposals] }
	boxes, moves := item(l.boxes), item(l.moves)
	clear(boxes)
	clear(moves)
	labels, objects := voc.Labels([]voc.Sample{v.Sample}), map[string][]voc.Object{}
	for _, o := range v.Objects {
		objects[o.Label] = append(objects[o.Label], o)
	}
	for k := 0; k < proposals && len(labels) > 0; k++ {
		choice := objects[labels[k%len(labels)]]
		truth, box := v.box(choice[rng.IntN(len(choice))]), boxes[4*k:][:4]
		spread := 0.03 + 0.12*rng.Float64() // of each side, as a fraction of the size
		for side, at := range truth {
			box[side] = at + (truth[2+side%2]-truth[side%2])*float32(spread*max(-2.5, min(rng.NormFloat64(), 2.5)))
		}
		for side, at := range truth {
			moves[4*k+side] = (at - box[side]) / (yolo.MoveUnit * max(box[2+side%2]-box[side%2], 1e-3))
		}
	}
}
