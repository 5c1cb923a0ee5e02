package plan

import (
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A buffer is the elements of one array. It has one of a maker, an input and a constant.
type buffer struct {
	bytes    int
	maker    *step
	input    *input
	constant bool

	host []byte
	ptr  device.Ptr
	own  []byte // of a result, for runs that cannot write it where it is wanted
}

// A value is a buffer in the form of a node. Reshaping gives another value of one buffer.
type value struct {
	op.Form
	*buffer
}

func (v value) as(f op.Form) value { return value{f, v.buffer} }

// A step runs a kernel.
type step struct {
	name    string
	order   int64 // its node's number, which is above those of its inputs
	kernel  any   // an op.Kernel or an op.MultiKernel
	in, out []value
	update  bool
	views   []view

	stage           int
	scratch         []value // on a device, for an op.ScratchUser
	hostIn, hostOut []op.Tensor
	packed          op.Kernel // of an op.Packer, while its weights stay
	packedVersion   int
}

func newStep(name string, order int64, kernel any, in []value, out ...op.Form) *step {
	s := &step{name: name, order: order, kernel: kernel, in: in}
	for _, f := range out {
		s.out = append(s.out, value{f, &buffer{bytes: f.Bytes(), maker: s}})
	}
	return s
}

// isSnapshot reports whether the step copies an input. Other copies are not steps.
func (s *step) isSnapshot() bool {
	_, ok := s.kernel.(op.Copy)
	return ok
}

func (s *step) readsAnyStrides(v value) bool {
	kernel := s.kernel
	if k, ok := kernel.(joined); ok {
		kernel = k.kernel
	}
	_, ok := kernel.(op.StrideUser)
	return ok && s.views == nil && v.input != nil && v.Equal(v.input.form)
}

func formsOf(values []value) []op.Form {
	forms := make([]op.Form, len(values))
	for i, v := range values {
		forms[i] = v.Form
	}
	return forms
}

// onHost points tensors at the memory that the values have in this run.
func onHost(tensors []op.Tensor, values []value) []op.Tensor {
	if tensors == nil {
		tensors = make([]op.Tensor, len(values))
		for i, v := range values {
			tensors[i] = v.At(0)
		}
	}
	for i, v := range values {
		tensors[i].Raw = v.host
	}
	return tensors
}

func (s *step) run() (err error) {
	defer op.Recover(s.name, &err)
	s.hostIn, s.hostOut = onHost(s.hostIn, s.in), onHost(s.hostOut, s.out)
	for i, v := range s.in {
		if s.readsAnyStrides(v) {
			s.hostIn[i] = v.input.bound
		}
	}
	for _, v := range s.views {
		s.hostIn[v.input] = v.on(s.in[v.input].host)
	}
	if k, ok := s.kernel.(op.MultiKernel); ok {
		return k.RunAll(s.hostOut, s.hostIn)
	}
	return s.hostKernel().Run(s.hostOut[0], s.hostIn)
}

// hostKernel packs a kernel's weights once, if they are constant or kept.
func (s *step) hostKernel() op.Kernel {
	k, ok := s.kernel.(op.Packer)
	if !ok {
		return s.kernel.(op.Kernel)
	}
	weights, version := s.in[1], 0
	if in := weights.input; in != nil && in.kept && !in.state {
		version = in.version
	} else if !weights.constant {
		return s.kernel.(op.Kernel)
	}
	if s.packed == nil || s.packedVersion != version {
		s.packed, s.packedVersion = k.Packed(s.hostIn[1]), version
	}
	return s.packed
}

func onDevice(values ...[]value) (tensors []op.Tensor) {
	for _, list := range values {
		for _, v := range list {
			tensors = append(tensors, v.At(v.ptr))
		}
	}
	return tensors
}

func (s *step) launch(q device.Queue) error {
	in, out := onDevice(s.in, s.scratch), onDevice(s.out)
	switch k := s.kernel.(type) {
	case op.MultiKernel:
		return k.LaunchAll(q, out, in)
	case op.DeviceKernel:
		return k.Launch(q, out[0], in)
	}
	return fmt.Errorf("%s has no kernel for a device", s.name)
}
