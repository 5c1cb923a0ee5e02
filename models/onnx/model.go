// Package onnx runs trained models from ONNX files, without cgo.
//
// [Load] reads a [Model]. [Model.Open] makes a [Session] of it, which serves any number of goroutines and
// sizes of input. [Model.Apply] adds it to a Gorgonia graph instead, to be extended or trained.
// docs/onnx.md lists the operators and the limits.
package onnx

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/lower"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/rules"
)

// Errors wrap one of these, or one of package kernels: ErrShape, ErrType, ErrOption, or ErrSize past a limit.
var (
	// ErrFormat is the error for a file that is damaged, or is no ONNX model.
	ErrFormat = file.ErrFormat
	// ErrUnsupported is the error for an operator, attribute, type or opset that is not implemented.
	ErrUnsupported = rules.ErrUnsupported
)

// A Model never changes, so any goroutines may use it.
type Model struct{ file *file.Model }

// Load reads a model, which it does not trust, and any external data from the same folder. It accepts
// operators that are not supported, since the part that is wanted may do without them.
func Load(path string) (*Model, error) {
	m, err := file.Load(path)
	if err != nil {
		return nil, fmt.Errorf("onnx.Load %s: %w", path, err)
	}
	return &Model{m}, nil
}

// A Port is an input or an output, as the file declares it.
type Port struct {
	Name  string
	Type  string // of the elements, as Go spells it, such as "float32"
	Shape []int  // with -1 for a free axis; nil if even the number of axes is free
}

func (p Port) String() string { return fmt.Sprint(p.Name, " ", p.Type, " ", p.Shape) }

// Inputs returns what a run takes, in order. Weights are not among them.
func (m *Model) Inputs() []Port { return ports(m.file.Inputs) }

// Outputs returns what a run gives, in order, unless it is told otherwise.
func (m *Model) Outputs() []Port { return ports(m.file.Outputs) }

// Metadata returns the exporter's notes, such as the names of classes.
func (m *Model) Metadata() map[string]string { return maps.Clone(m.file.Metadata) }

func ports(values []*file.Value) []Port {
	list := make([]Port, len(values))
	for i, v := range values {
		list[i] = Port{Name: v.Name, Type: v.Type.String(), Shape: slices.Clone(v.Shape)}
	}
	return list
}

// walk begins one to the named tensors, or to the model's outputs.
func (m *Model) walk(names []string) (*lower.Walk, error) {
	if m == nil || m.file == nil {
		return nil, fmt.Errorf("%w: want a Model from Load", op.ErrOption)
	}
	if len(names) == 0 {
		return lower.New(m.file, m.file.Outputs)
	}
	outputs := make([]*file.Value, len(names))
	for i, name := range names {
		if outputs[i] = m.file.Named[name]; outputs[i] == nil {
			return nil, fmt.Errorf("%w: the model has no tensor named %q", op.ErrOption, name)
		}
	}
	return lower.New(m.file, outputs)
}

// checkInputs compares forms with what the file declares.
func (m *Model) checkInputs(forms []op.Form) error {
	if len(forms) != len(m.file.Inputs) {
		return fmt.Errorf("%w: got %d inputs, want %d: %v", op.ErrShape, len(forms), len(m.file.Inputs), m.Inputs())
	}
	for i, v := range m.file.Inputs {
		if d, known := v.Type.Dtype(); known && d != forms[i].Dtype {
			return fmt.Errorf("%w: the input %q is %v, want %v", op.ErrType, v.Name, forms[i].Dtype, d)
		}
		if v.Shape != nil && !slices.EqualFunc(v.Shape, forms[i].Shape, func(want, n int) bool { return want == n || want < 0 }) {
			return fmt.Errorf("%w: the input %q is %v, want %v", op.ErrShape, v.Name, forms[i].Shape, v.Shape)
		}
	}
	return nil
}
