package models

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models/internal/weightfile"
	"github.com/gorgonia-spatial/spatial/ops"
)

// SaveWeights writes the nodes' values, each under its node's name: for PyTorch if path
// ends in .safetensors, and otherwise as a NumPy .npz file. The nodes are float32 or float64
// inputs with different names, from any model. The file is written whole or not at all, and
// holds at most 8 GiB. A file that is replaced keeps its permissions, and a symbolic link is
// followed.
//
// A batch norm's running statistics travel with its weight, as NAME.running_mean and NAME.running_var.
// Leaving out statistics that a norm learns is an error if the list has weights on both sides of that norm,
// or on either side of one whose statistics can travel with no weight.
func SaveWeights(path string, weights G.Nodes) error {
	return check.Named("SaveWeights", WeightMap{}.save(path, weights))
}

// LoadWeights binds each node to the array of its name in an .npz or .safetensors file,
// converted to the node's type; float16 and bfloat16 are read too. The file must hold those
// arrays, in the nodes' shapes, and no others; that is checked before any data is read. An
// array of integers, or a value too large for its node's type, is an error. After an error
// no node has changed.
//
// A [WeightMap] loads a file with other names, more arrays or transposed ones.
func LoadWeights(path string, weights G.Nodes) error {
	return check.Named("LoadWeights", WeightMap{}.load(path, weights))
}

// Save is [SaveWeights] with the map's names and transposes.
func (m WeightMap) Save(path string, weights G.Nodes) error {
	return check.Named("WeightMap.Save", m.save(path, weights))
}

// Load is [LoadWeights] for a file that differs from the model as the map says.
func (m WeightMap) Load(path string, weights G.Nodes) error {
	return check.Named("WeightMap.Load", m.load(path, weights))
}

func (m WeightMap) save(path string, weights G.Nodes) error {
	weights, _ = gorgonia.WithStatistics(weights, nil)
	slots, err := m.slots(weights, weightfile.NamesSafetensors(path))
	if err == nil {
		err = gorgonia.CheckComplete(weights)
	}
	if err != nil {
		return err
	}
	arrays := map[string]npy.Array{}
	for _, s := range slots {
		if _, taken := arrays[s.array]; taken {
			return fmt.Errorf("%w: Rename gives two weights the name %q, want different names", ops.ErrOption, s.array)
		}
		t, err := op.TensorOf(s.node.Value(), s.form)
		if err != nil {
			return fmt.Errorf("%q: %w", s.node.Name(), err)
		}
		arrays[s.array] = op.ByType(t, weightArray[float32], weightArray[float64])(t, s)
	}
	return weightfile.Save(path, arrays)
}

func weightArray[T kernels.Float](t op.Tensor, s slot) npy.Array {
	values := op.Flat[T](t)
	if s.transposed {
		values = transposed(values, t.Shape[0], t.Shape[1])
	}
	return npy.Of(values, s.shape()...)
}

func transposed[T any](matrix []T, rows, columns int) []T {
	out := make([]T, len(matrix))
	for r := range rows {
		for c, v := range matrix[r*columns:][:columns] {
			out[c*rows+r] = v
		}
	}
	return out
}

func (m WeightMap) load(path string, weights G.Nodes) error {
	if _, err := m.slots(weights, false); err != nil { // these faults are not the file's
		return err
	}
	values, loaded := map[*G.Node]any{}, func() {}
	err := weightfile.With(path, func(f weightfile.File) error {
		weights, loaded = gorgonia.WithStatistics(weights, func(name string) bool {
			_, found := f.Shapes[m.rename(name)]
			return found
		})
		slots, err := m.slots(weights, f.PyTorch)
		if err == nil {
			err = cmp.Or(m.match(f.Shapes, slots), m.checkSquares(f, slots))
		}
		for i := 0; i < len(slots) && err == nil; i++ {
			read := readWeight[float64]
			if slots[i].form.Dtype == G.Float32 {
				read = readWeight[float32]
			}
			values[slots[i].node], err = read(f, slots[i])
		}
		return err
	})
	for i := 0; i < len(weights) && err == nil; i++ {
		err = G.Let(weights[i], values[weights[i]])
	}
	if err == nil {
		loaded()
	}
	return err
}

// match checks that the arrays are those of the model, no more and no fewer.
func (m WeightMap) match(shapes map[string][]int, slots []slot) error {
	left := maps.Clone(shapes)
	for _, s := range slots {
		delete(left, s.array)
		if norm, ok := strings.CutSuffix(s.array, "running_mean"); ok {
			delete(left, norm+"num_batches_tracked") // which PyTorch only counts
		}
	}
	spare := slices.DeleteFunc(slices.Sorted(maps.Keys(left)), m.skips)
	some := spare[:min(len(spare), 6)]
	for _, s := range slots {
		shape, ok := shapes[s.array]
		switch want := s.shape(); {
		case !ok && len(spare) > 0:
			return fmt.Errorf("no array %v; %d match no node and begin %.80q: see WeightMap.Rename", s, len(spare), some)
		case !ok:
			return fmt.Errorf("no array %v among its %d", s, len(shapes))
		case slices.Equal(shape, want):
		case len(want) == 2 && slices.Equal(shape, reversed(want)):
			return fmt.Errorf("%w: %v is %v, want %v, its transpose: WeightMap.Transpose must list all such weights, square ones too", ops.ErrShape, s, shape, want)
		default:
			return fmt.Errorf("%w: %v is %v, want %v", ops.ErrShape, s, shape[:min(len(shape), 64)], want)
		}
	}
	if len(spare) > 0 {
		return fmt.Errorf("array %q is not a weight of this model; WeightMap.Skip can pass over it (%d in all, which begin %.80q)", spare[0], len(spare), some)
	}
	return nil
}

func (m WeightMap) checkSquares(f weightfile.File, slots []slot) error {
	for _, s := range m.unsettled(slots) {
		if !f.Ours(s.array) {
			return fmt.Errorf("%w: %v is square and from another program, so its layout is unknown: if it is PyTorch's (outputs, inputs), "+
				"list the model's Weights in WeightMap.Transpose; if it is (inputs, outputs), load it with an empty list, G.Nodes{}", ops.ErrOption, s)
		}
	}
	return nil
}

// readWeight returns an array as G.Let takes it.
func readWeight[T kernels.Float](f weightfile.File, s slot) (any, error) {
	a, err := f.Read(s.array)
	if err != nil {
		return nil, err
	}
	if a.Type() != "float32" && a.Type() != "float64" {
		return nil, fmt.Errorf("%w: array %v holds %s, want floats: undo any quantisation, and save it as float32", ops.ErrType, s, a.Type())
	}
	values, err := npy.Floats[T](a)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: array %v: %w", ops.ErrType, s, err)
	case len(a.Shape) == 0:
		return values[0], nil
	case s.transposed:
		values = transposed(values, a.Shape[0], a.Shape[1])
	}
	return tensor.New(tensor.WithShape(slices.Clone(s.form.Shape)...), tensor.WithBacking(values)), nil
}
