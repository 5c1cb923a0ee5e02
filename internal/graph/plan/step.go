package plan

import (
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A buffer is the elements of one array. It has one of a maker, an input and a constant.
type buffer struct {
	bytes    int
	maker    *step
	input    *input
	constant bool

	within *buffer // on the host, it lies in that one
	offset int

	host []byte // unless it does
	ptr  device.Ptr
	own  []byte // of a result, for runs that cannot write it where it is wanted
}

// A value is a buffer in the form of a node. Reshaping gives another value of one buffer.
type value struct {
	op.Form
	*buffer
}

func (v value) as(f op.Form) value { return value{f, v.buffer} }

// A step runs a kernel. An output that nobody reads may be absent.
type step struct {
	name    string
	kernel  op.Kernel
	needs   op.Needs
	in, out []value
	update  bool
	views   []view

	stage         int
	scratch       []value // on a device
	onHost        op.Args
	packed        op.Kernel // while its weights stay
	packedVersion int
}

// output returns output i, and gives it a buffer if it has none.
func (s *step) output(i int, f op.Form) value {
	if s.out[i].Absent() {
		s.out[i] = value{f, &buffer{bytes: f.Bytes(), maker: s}}
	}
	return s.out[i]
}

// isSnapshot reports whether the step copies an input. Other copies are not steps.
func (s *step) isSnapshot() bool {
	_, ok := s.kernel.(op.Copy)
	return ok
}

func (s *step) readsAnyStrides(v value) bool {
	return s.needs.Reads != op.Packed && s.views == nil && v.input != nil && v.Equal(v.input.form)
}

// onHost points tensors at the memory that the values have in this run.
func onHost(tensors []op.Tensor, values []value) []op.Tensor {
	if tensors == nil {
		tensors = onDevice(values)
	}
	for i, v := range values {
		if !v.Absent() {
			tensors[i].Raw, tensors[i].Ptr = v.memory(), 0
		}
	}
	return tensors
}

func onDevice(values []value) []op.Tensor {
	tensors := make([]op.Tensor, len(values))
	for i, v := range values {
		if !v.Absent() {
			tensors[i] = v.At(v.ptr)
		}
	}
	return tensors
}

func (s *step) run() (err error) {
	defer op.Recover(s.name, &err)
	c := &s.onHost
	c.In, c.Out = onHost(c.In, s.in), onHost(c.Out, s.out)
	for i, v := range s.in {
		if s.readsAnyStrides(v) {
			c.In[i] = v.input.bound
		}
	}
	for _, v := range s.views {
		c.In[v.input] = v.on(s.in[v.input].memory())
	}
	if err := s.needs.CheckInputs(c.In); err != nil {
		return err
	}
	return s.hostKernel().Run(*c)
}

// hostKernel packs a kernel's weights once, if they are constant or kept.
func (s *step) hostKernel() op.Kernel {
	if s.needs.Pack == nil {
		return s.kernel
	}
	weights, version := s.in[1], 0
	if in := weights.input; in != nil && in.Kept && !in.state {
		version = in.version
	} else if !weights.constant {
		return s.kernel
	}
	if s.packed == nil || s.packedVersion != version {
		s.packed, s.packedVersion = s.needs.Pack(s.onHost.In[1]), version
	}
	return s.packed
}

func (s *step) launch(q device.Queue) error {
	c := op.Args{Out: onDevice(s.out), In: onDevice(s.in), Queue: q}
	for _, v := range s.scratch {
		c.Scratch = device.Span{Ptr: v.ptr, Bytes: v.bytes}
	}
	return s.kernel.(op.DeviceKernel).Launch(c)
}
