package op

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/device"
)

// ApplyAll is [Apply] for a kernel with several outputs, which have no gradients. It
// returns a node for each, and the kernel runs once however many are used.
//
// A Gorgonia op has one result. So the kernel's node is a [Bundle] of bytes, from which
// each output's node copies its [Part]. Our own machine needs neither.
func ApplyAll(name string, k MultiKernel, out []Form, inputs ...*G.Node) (G.Nodes, error) {
	b := Bundle{k, out}
	offsets := b.offsets()
	bundle, err := Apply(name, b, Bytes(offsets[len(out)]), inputs...)
	parts := make(G.Nodes, len(out))
	for i := 0; i < len(out) && err == nil; i++ {
		parts[i], err = Apply(fmt.Sprintf("%s[%d]", name, i), Part{i, offsets[i]}, out[i], bundle)
	}
	return parts, err
}

// A Bundle is the kernel that puts all the outputs of another side by side.
type Bundle struct {
	Kernel MultiKernel
	Forms  []Form
}

// GoString leaves out the addresses that a Form holds.
func (b Bundle) GoString() string { return fmt.Sprintf("%#v %v", b.Kernel, b.Forms) }

// offsets returns where each output starts, and then where the last one ends.
func (b Bundle) offsets() []int {
	const alignment = 32
	offsets := make([]int, len(b.Forms)+1)
	for i, f := range b.Forms {
		offsets[i+1] = offsets[i] + device.Blocks(f.Bytes(), alignment)*alignment
	}
	return offsets
}

func (b Bundle) split(whole Tensor) []Tensor {
	parts, offsets := make([]Tensor, len(b.Forms)), b.offsets()
	for i, f := range b.Forms {
		parts[i] = whole.part(offsets[i], f)
	}
	return parts
}

// Run runs the kernel.
func (b Bundle) Run(out Tensor, in []Tensor) error { return b.Kernel.RunAll(b.split(out), in) }

// Launch launches the kernel.
func (b Bundle) Launch(q device.Queue, out Tensor, in []Tensor) error {
	return b.Kernel.LaunchAll(q, b.split(out), in)
}

// A Part is the kernel that takes one output from a bundle.
type Part struct{ Index, offset int }

// Run copies the output.
func (p Part) Run(out Tensor, in []Tensor) error {
	return Copy{}.Run(out, []Tensor{in[0].part(p.offset, out.Form)})
}

// Launch copies the output.
func (p Part) Launch(q device.Queue, out Tensor, in []Tensor) error {
	return Copy{}.Launch(q, out, []Tensor{in[0].part(p.offset, out.Form)})
}

// part returns the tensor that starts so many bytes into t.
func (t Tensor) part(offset int, f Form) Tensor {
	if t.Raw == nil {
		return f.At(t.Ptr + device.Ptr(offset))
	}
	return f.In(t.Raw[offset:])
}
