package models

import (
	"fmt"
	"maps"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/ops"
)

// SaveWeights writes the nodes' values to a NumPy .npz file, each under its node's
// name. The nodes are float32 or float64 inputs with different names, from any
// model. The file is written whole or not at all, and holds at most 8 GiB.
// A file that is replaced keeps its permissions, and a symbolic link is followed.
func SaveWeights(path string, weights G.Nodes) error {
	arrays, err := weightArrays(weights)
	if err == nil {
		err = npy.SaveArchive(path, arrays)
	}
	if err != nil {
		return fmt.Errorf("SaveWeights: %w", err)
	}
	return nil
}

func weightArrays(weights G.Nodes) (map[string]npy.Array, error) {
	forms, err := weightForms(weights)
	if err != nil {
		return nil, err
	}
	arrays := map[string]npy.Array{}
	for _, n := range weights {
		t, err := op.TensorOf(n.Value(), forms[n.Name()])
		if err == nil {
			err = op.Fetch(t) // a trainer may have it on a device
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("%q: %w", n.Name(), err)
		case t.Dtype == G.Float32:
			arrays[n.Name()] = npy.Of(op.Flat[float32](t), t.Shape...)
		default:
			arrays[n.Name()] = npy.Of(op.Flat[float64](t), t.Shape...)
		}
	}
	return arrays, nil
}

// LoadWeights binds each node to the array of its name in a NumPy .npz file,
// converted to the node's type. The file must hold those arrays, in the nodes'
// shapes, and no others; that is checked before any data is read. A value too large
// for its node's type is an error. After an error no node has changed.
func LoadWeights(path string, weights G.Nodes) error {
	if err := loadWeights(path, weights); err != nil {
		return fmt.Errorf("LoadWeights: %w", err)
	}
	return nil
}

func loadWeights(path string, weights G.Nodes) error {
	forms, err := weightForms(weights)
	if err != nil {
		return err
	}
	values := map[string]any{}
	err = npy.WithArchive(path, func(archive npy.Archive) error {
		if err := matchWeights(archive, forms); err != nil {
			return err
		}
		for _, name := range archive.Names() {
			read := readWeight[float64]
			if forms[name].Dtype == G.Float32 {
				read = readWeight[float32]
			}
			if values[name], err = read(archive, name); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, n := range weights {
		if err := G.Let(n, values[n.Name()]); err != nil {
			return err
		}
	}
	return nil
}

// matchWeights checks that the arrays are those of the model, no more and no fewer.
func matchWeights(archive npy.Archive, forms map[string]op.Form) error {
	held := archive.Names()
	for _, name := range slices.Sorted(maps.Keys(forms)) {
		shape, ok := archive.Shapes[name]
		if !ok {
			return fmt.Errorf("no array %q among its %d, which begin %q", name, len(held), held[:min(len(held), 4)])
		}
		if want := forms[name].Shape; !slices.Equal(shape, want) {
			return fmt.Errorf("%w: %q is %v, want %v", ops.ErrShape, name, shape, want)
		}
	}
	for _, name := range held {
		if _, ok := forms[name]; !ok {
			return fmt.Errorf("array %q is not a weight of this model", name)
		}
	}
	return nil
}

// readWeight returns an array as G.Let takes it.
func readWeight[T float32 | float64](archive npy.Archive, name string) (any, error) {
	a, err := archive.Read(name)
	if err != nil {
		return nil, err
	}
	values, err := npy.Floats[T](a)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: array %q: %w", ops.ErrType, name, err)
	case len(a.Shape) == 0:
		return values[0], nil
	}
	return tensor.New(tensor.WithShape(a.Shape...), tensor.WithBacking(values)), nil
}

// weightForms checks the nodes and returns their forms by name. A node may be listed
// twice, as shared weights are.
func weightForms(weights G.Nodes) (map[string]op.Form, error) {
	forms, nodes := map[string]op.Form{}, map[string]*G.Node{}
	for i, n := range weights {
		what := fmt.Sprintf("weights[%d]", i)
		f, err := op.FloatFormOf(what, n)
		if err != nil {
			return nil, err
		}
		unnamed := n.Name() == new(G.Node).Name() // Gorgonia makes one up
		if !n.IsVar() || unnamed {
			return nil, fmt.Errorf("%w: %s is %v, want an input node with a name (G.WithName)", ops.ErrOption, what, n)
		}
		if other, ok := nodes[n.Name()]; ok && other != n {
			return nil, fmt.Errorf("%w: two weights are named %q, want different names", ops.ErrOption, n.Name())
		}
		forms[n.Name()], nodes[n.Name()] = f, n
	}
	return forms, nil
}
