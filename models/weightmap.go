package models

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/ops"
)

// A WeightMap says how a file's arrays differ from a model's weights, as those of a
// state_dict from PyTorch do. The zero value is what [LoadWeights] and [SaveWeights] use.
type WeightMap struct {
	// Rename takes a node's name, or its start up to a dot, to the file's. With
	// {"classifier.0": "fc1"}, the node classifier.0.bias is the array fc1.bias. The longest
	// key that fits is used. The key "" fits every name: {"": "module"} puts "module." first.
	Rename map[string]string

	// Skip holds patterns, as [path.Match] reads them, of arrays that no node takes, such as
	// "*.num_batches_tracked", or "*" for all. Any other array that is left over is an error.
	Skip []string

	// Transpose lists the weights whose two axes the file has the other way round. Nodes
	// that are not matrices are ignored, so all of an [MLP]'s Weights may be given.
	//
	// PyTorch and package nn keep a dense weight as (outputs, inputs), but [NewMLP] and
	// [NewTransformer] as (inputs, outputs). If Transpose is nil, a .safetensors file is taken
	// to be PyTorch's, and their weights are transposed; an .npz file is taken as it is. An empty
	// list takes any file as it is. A square weight fits either way round, so loading one that
	// is not listed from another program's file is an error, unless the other weights show its layout.
	Transpose G.Nodes
}

// A slot is a weight's place in a file.
type slot struct {
	node       *G.Node
	form       op.Form // the node's
	array      string
	transposed bool
}

// shape returns the array's.
func (s slot) shape() []int {
	if s.transposed {
		return reversed(s.form.Shape)
	}
	return s.form.Shape
}

func reversed(shape []int) []int {
	shape = slices.Clone(shape)
	slices.Reverse(shape)
	return shape
}

func (s slot) String() string {
	if s.array == s.node.Name() {
		return fmt.Sprintf("%q", s.array)
	}
	return fmt.Sprintf("%q (for the node %q)", s.array, s.node.Name())
}

// slots checks the map and the nodes, and returns their slots in the order of their names.
// A node may be listed twice, as shared weights are.
func (m WeightMap) slots(weights G.Nodes, pytorch bool) ([]slot, error) {
	byName := map[string]slot{}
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
		if other, ok := byName[n.Name()]; ok && other.node != n {
			return nil, fmt.Errorf("%w: two weights are named %q, want different names", ops.ErrOption, n.Name())
		}
		transposed := slices.Contains(m.Transpose, n) || m.Transpose == nil && pytorch && designOf(n).inputsFirst
		byName[n.Name()] = slot{n, f, m.rename(n.Name()), transposed && len(f.Shape) == 2}
	}
	for i, n := range m.Transpose {
		if !slices.Contains(weights, n) {
			return nil, fmt.Errorf("%w: Transpose[%d] is %v, want one of the weights", ops.ErrOption, i, n)
		}
	}
	for i, pattern := range m.Skip {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, fmt.Errorf("%w: Skip[%d] is %q: %w", ops.ErrOption, i, pattern, err)
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b slot) int { return strings.Compare(a.node.Name(), b.node.Name()) }), nil
}

// unsettled returns the square dense weights that would be taken as (inputs, outputs), with
// nothing to say that the file has them so.
func (m WeightMap) unsettled(slots []slot) []slot {
	var squares []slot
	someTransposed, someAsTheyAre := false, false
	for _, s := range slots {
		switch shape := s.form.Shape; {
		case len(shape) != 2 || !designOf(s.node).inputsFirst:
		case s.transposed:
			someTransposed = true
		case shape[0] != shape[1]:
			someAsTheyAre = true
		case shape[0] > 1:
			squares = append(squares, s)
		}
	}
	if m.Transpose != nil && len(m.Transpose) == 0 || someAsTheyAre && !someTransposed {
		return nil
	}
	return squares
}

func (m WeightMap) rename(name string) string {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '.') {
		if start, ok := m.Rename[name[:end]]; ok && start == "" {
			return strings.TrimPrefix(name[end:], ".")
		} else if ok {
			return start + name[end:]
		}
	}
	if start := m.Rename[""]; start != "" {
		return start + "." + name
	}
	return name
}

func (m WeightMap) skips(array string) bool {
	plain := strings.NewReplacer("/", "\x00") // so that * matches a slash too
	return slices.ContainsFunc(m.Skip, func(pattern string) bool {
		matches, _ := path.Match(plain.Replace(pattern), plain.Replace(array))
		return matches
	})
}
