package rules

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/sampling"
	"github.com/gorgonia-spatial/spatial/kernels"
)

var (
	modes    = map[string]kernels.Mode{"nearest": kernels.Nearest, "cubic": kernels.Bicubic, "bicubic": kernels.Bicubic}
	paddings = map[string]kernels.Padding{"border": kernels.Border, "reflection": kernels.Reflection}
)

func affineGrid(c *Call) term {
	theta, size, s := c.In[0], checked(c.integers(1)), kernels.Sampling{AlignCorners: c.flag("align_corners")}
	rank := len(size) - 2
	want((rank == 2 || rank == 3) && slices.Equal(theta.Shape, []int{max(size[0], 1), rank, rank + 1}),
		"theta is %v and the size %v, want (N,2,3) and (N,C,H,W), or (N,3,4) and (N,C,D,H,W)", theta.Shape, size)
	for i, length := range size[2:] {
		if column := rank - 1 - i; length == 1 && s.AlignCorners { // where ONNX has the coordinate 1, and we have 0
			shift := array.Add.Of(array.Slice(theta, 2, rank, rank+1), array.Slice(theta, 2, column, column+1))
			theta = array.Concat(2, array.Slice(theta, 2, 0, rank), shift)
		}
	}
	return op.Call("AffineGrid", sampling.Grid{Options: s}, formOf(theta, slices.Concat(theta.Shape[:1], size[2:], []int{rank})), theta)
}

func gridSample(c *Call) term {
	x, grid, rank := c.In[0], array.Convert(c.In[1], c.In[0].Dtype), len(c.In[0].Shape)-2
	if rank != 2 && rank != 3 {
		fail(ErrUnsupported, "the input is %v, want images or volumes", x.Shape)
	}
	want(len(grid.Shape) == rank+2 && grid.Shape[0] == x.Shape[0] && grid.Shape[rank+1] == rank,
		"the grid is %v, want (%d, %d sides, %d) for %v", grid.Shape, x.Shape[0], rank, rank, x.Shape)
	s := kernels.Sampling{Mode: modes[c.text("mode", "linear")], Padding: paddings[c.text("padding_mode", "zeros")], AlignCorners: c.flag("align_corners")}
	return sample(device.GridSample(s), x, grid, grid.Shape[1:rank+1])
}

func sample(k device.Sampler, x, guide term, size []int) term {
	out := formOf(x, slices.Concat(x.Shape[:2], size))
	if out.Size() > 0 {
		must(check.OutputShape(k.Guide, check.Shape("the input", x.Shape...), check.Shape(k.Guide.String(), guide.Shape...), size))
	}
	return op.Call(k.Op, sampling.Sample(k), out, x, guide)
}
