package yolo

import (
	"math"
	"math/rand/v2"
	"strings"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

const (
	refinerName = "refiner"
	// MoveUnit is the fraction of a box's width or height by which a move of 1 takes a side.
	MoveUnit = 0.1
	// Each box that is refined has its own features, so a graph has room for a fixed number. It
	// starts with the first of these, and grows by the factor for a picture that fills it.
	firstRefined, mostRefined, refinedGrowth = 1000, 64_000, 4

	// The refiner looks at a box enlarged by surround, in bins×bins places of the finer map.
	surround, bins          = 1.5, 7
	narrowed, refinerHidden = 32, 128
)

// refinerLayers are the names and shapes of the weights, in order. Each has a bias.
var refinerLayers = []struct {
	name  string
	shape []int
}{
	{refinerName + ".narrow", []int{narrowed, FeatureShapes[1][0], 1, 1}},
	{refinerName + ".hidden", []int{refinerHidden, narrowed * bins * bins}},
	{refinerName + ".moves", []int{4, refinerHidden}},
}

// A Refiner is a second stage in a graph. It pools the features round each box with RoIAlign,
// and predicts from them how far to move each side.
type Refiner struct {
	Weights G.Nodes
	Moves   *G.Node // (B,K,4), for x1, y1, x2, y2, in units of [MoveUnit]
}

// NewRefiner adds an untrained refiner of boxes (B,K,4) to the backbone's maps. It moves nothing yet.
func NewRefiner(features G.Nodes, boxes *G.Node, seed uint64) (Refiner, error) {
	w, rng := weights{}, rand.New(rand.NewPCG(seed, 2))
	for i, layer := range refinerLayers {
		inputs := 1
		for _, n := range layer.shape[1:] {
			inputs *= n
		}
		values := make([]float32, layer.shape[0]*inputs)
		for j := 0; j < len(values) && i < len(refinerLayers)-1; j++ {
			values[j] = float32((2*rng.Float64() - 1) / math.Sqrt(float64(inputs)))
		}
		w[layer.name+".weight"], w[layer.name+".bias"] = npy.Of(values, layer.shape...), npy.Of(make([]float32, layer.shape[0]), layer.shape[0])
	}
	return w.refiner(features, boxes)
}

func isRefiners(name string) bool { return strings.HasPrefix(name, refinerName+".") }

func (w weights) refiner(features G.Nodes, boxes *G.Node) (Refiner, error) {
	b, r := builder{graph: boxes.Graph()}, Refiner{}
	for _, layer := range refinerLayers {
		r.Weights = append(r.Weights, w.node(b.graph, layer.name+".weight"), w.node(b.graph, layer.name+".bias"))
	}
	const near, far = (1 + surround) / 2, (1 - surround) / 2
	wide := b.mixCorners("surround", boxes, near, far, far, near)
	x := b.add(func() (*G.Node, error) { return nn.Conv(features[1], r.Weights[0], r.Weights[1], nn.Window{}) })
	x = b.add(func() (*G.Node, error) { return nn.LeakyReLU(x, leak) })
	x = b.add(func() (*G.Node, error) {
		return ops.RoIAlign(x, wide, nil, []int{bins, bins}, ops.Pooling{Scale: float64(FeatureShapes[1][2]) / Side, Samples: 2})
	})
	x = b.add(func() (*G.Node, error) { return ops.Reshape(x, boxes.Shape()[0], boxes.Shape()[1], narrowed*bins*bins) })
	x = b.add(func() (*G.Node, error) { return nn.Linear(x, r.Weights[2], r.Weights[3]) })
	x = b.add(func() (*G.Node, error) { return nn.LeakyReLU(x, leak) })
	r.Moves = b.add(func() (*G.Node, error) { return nn.Linear(x, r.Weights[4], r.Weights[5]) })
	return r, b.err
}

// mixCorners makes p*first + q*second the first corner of each box, and r*first + s*second the second.
func (b *builder) mixCorners(name string, boxes *G.Node, p, q, r, s float32) *G.Node {
	matrix := weights{name: npy.Of([]float32{p, 0, q, 0, 0, p, 0, q, r, 0, s, 0, 0, r, 0, s}, 4, 4)}
	return b.add(func() (*G.Node, error) { return nn.Linear(boxes, matrix.node(b.graph, name), nil) })
}

// refine moves the boxes that a suppression has kept. Two of them may then lie on one
// object, so it suppresses again, which also drops the padding by its score of 0.
func (h Head) refine(features G.Nodes, found ops.Detections, iou float64) (ops.Detections, error) {
	r, err := h.weights.refiner(features, found.Boxes)
	b := builder{graph: found.Boxes.Graph(), err: err}
	units := b.mixCorners("units", found.Boxes, -MoveUnit, MoveUnit, -MoveUnit, MoveUnit)
	moves := b.add(func() (*G.Node, error) { return G.HadamardProd(r.Moves, units) })
	boxes := b.add(func() (*G.Node, error) { return G.Add(found.Boxes, moves) })
	if b.err != nil {
		return ops.Detections{}, b.err
	}
	return ops.NMSWithClasses(boxes, found.Scores, found.Classes, iou, ops.Suppression{MinScore: new(0.0)})
}
