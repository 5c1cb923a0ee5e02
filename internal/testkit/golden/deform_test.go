package golden

import (
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// The cases are those of record_deform.py.
func TestDeformableOpsAndSplatEqualPyTorchs(t *testing.T) {
	splat := func(x G.Nodes) (*G.Node, error) { return ops.Splat(x[0], x[1], ops.Sampling{}) }
	checkLayers(t, "testdata/deform.npz", map[string]func(x G.Nodes) (*G.Node, error){
		"attention": func(x G.Nodes) (*G.Node, error) {
			return ops.DeformAttention(x[0], x[1], x[2], [][]int{{4, 8}, {2, 4}, {1, 1}})
		},
		"conv": func(x G.Nodes) (*G.Node, error) {
			return nn.DeformConv(x[0], x[1], nil, x[2], nil, nn.Window{Pad: []int{1, 1}})
		},
		"conv-grouped": func(x G.Nodes) (*G.Node, error) {
			return nn.DeformConv(x[0], x[1], x[2], x[3], x[4], nn.Window{Stride: []int{2, 1}, Pad: []int{1, 2}, Dilation: []int{1, 2}, Groups: 2})
		},
		"splat": splat, "splat-volume": splat,
	})
}
