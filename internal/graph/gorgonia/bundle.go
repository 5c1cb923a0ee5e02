package gorgonia

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A Gorgonia op has one result. So a kernel that always fills several outputs gets a node for a bundle
// of bytes, from which each output's node copies its part. Our own machines need neither.
type (
	bundle struct {
		op.NoDerivative
		Kernel op.Kernel
		Forms  []op.Form
	}
	part struct {
		op.NoDerivative
		index, offset int
	}
)

// GoString leaves out the addresses that a Form holds.
func (b bundle) GoString() string { return fmt.Sprintf("%#v %v", b.Kernel, b.Forms) }

// offsetsOf returns where each output starts, and then where the last one ends.
func offsetsOf(forms []op.Form) []int {
	const alignment = 32
	offsets := make([]int, len(forms)+1)
	for i, f := range forms {
		offsets[i+1] = offsets[i] + ints.RoundUp(f.Bytes(), alignment)
	}
	return offsets
}

func (b bundle) Needs(in []op.Form) op.Needs {
	if k, ok := b.Kernel.(op.Demander); ok {
		return k.Needs(in)
	}
	return op.Needs{}
}

func (b bundle) Run(c op.Args) error {
	whole, offsets := c.Out[0], offsetsOf(b.Forms)
	c.Out = make([]op.Tensor, len(b.Forms))
	for i, f := range b.Forms {
		c.Out[i] = f.In(whole.Raw[offsets[i]:])
	}
	return b.Kernel.Run(c)
}

func (p part) Run(c op.Args) error {
	copy(c.Out[0].Raw, c.In[0].Raw[p.offset:])
	return nil
}

// Sink is the kernel of a scalar that is always 0, and only makes its inputs count as used.
type Sink struct{ op.Scalar }
