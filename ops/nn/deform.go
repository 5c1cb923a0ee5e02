package nn

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
)

// DeformConv is torchvision's deform_conv2d: a [Conv] of images in which each point of the filter,
// for each output pixel, is moved by an offset, read bilinearly, and multiplied by a mask.
//
// x is (N,C,H,W), w is (out,C/Groups,kH,kW), and the result is (N,out,H',W'). offset is
// (N,2*G*kH*kW,H',W'): for each offset group and each point, y and then x, in pixels. Its shape
// gives G, which cuts the channels of x into equal parts. mask is (N,G*kH*kW,H',W') or nil, and
// bias is (out) or nil. Zeros lie outside x.
//
// Every input has a gradient, and a second derivative.
// A NaN offset gives NaN, and an infinite one is far outside.
func DeformConv(x, offset, mask, w, bias *G.Node, win Window) (*G.Node, error) {
	var inputs G.Nodes
	var err error
	all := G.Nodes{x, offset, mask, w, bias}
	for i, name := range []string{"x", "offset", "mask", "w", "bias"} {
		if optional := name == "mask" || name == "bias"; err == nil && (all[i] != nil || !optional) {
			_, err = op.FormOf(name, all[i])
			inputs = append(inputs, all[i])
		}
	}
	return addLayer("DeformConv", err, inputs, func(in []*op.Term) (*op.Term, error) {
		var terms [5]*op.Term
		for i, n := range all {
			if n != nil {
				terms[i], in = in[0], in[1:]
			}
		}
		return layer.DeformConvOf(terms[0], terms[1], terms[2], terms[3], terms[4], layer.Window(win))
	})
}
