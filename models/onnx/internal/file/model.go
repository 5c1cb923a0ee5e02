// Package file reads an ONNX file, which it does not trust, into graphs whose names are
// resolved and whose nodes are in order. It knows nothing of the operators.
package file

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// The limits on a file.
const (
	MaxFileBytes   = math.MaxInt32           // that of protocol buffers
	MaxWeightBytes = min(8<<30, math.MaxInt) // with external data
	MaxParts       = 1 << 20                 // nodes, attributes, names and the numbers in lists, together
	MaxDepth       = 32                      // of graphs within graphs
	MaxRank        = 16
	MaxReuse       = 4 // the bytes of external data, for each byte of their file
)

// ErrFormat is the error for a file that breaks the format's rules.
var ErrFormat = errors.New("not a valid ONNX model")

// A Model never changes once it is read.
type Model struct {
	*Graph
	Opset    int // of the default domain, or 0
	Producer string
	Metadata map[string]string

	Values      []*Value // by their IDs, of every graph
	WeightBytes int64
}

// A Value is a named tensor: an input, an initializer, or an output of a node.
type Value struct {
	ID    int
	Name  string
	Maker *Node
	Data  *Tensor // of an initializer

	// What the file declares.
	Type  Type
	Shape []int // with -1 for a free axis; nil if even the rank is free
}

// A Tensor is an array in the file. It has no elements if its type has no [Type.Dtype].
type Tensor struct {
	op.Tensor
	Type Type
}

type reader struct {
	*Model
	folder string           // of external data, or empty to allow none
	taken  map[string]int64 // bytes, by external file
	parts  int
}

// Load reads a file, and external data from its folder.
func Load(path string) (*Model, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%w: it is not a regular file", ErrFormat)
	case info.Size() > MaxFileBytes:
		return nil, fmt.Errorf("%w: the file has %d bytes, want at most %d", kernels.ErrSize, info.Size(), MaxFileBytes)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(data, filepath.Dir(path))
}

// Parse reads a ModelProto, and keeps none of its memory.
func Parse(data []byte, folder string) (_ *Model, err error) {
	r := &reader{Model: &Model{Metadata: map[string]string{}}, folder: folder, taken: map[string]int64{}}
	defer r.finish(&err)
	var graph []byte
	imports := 0
	for number, f := range fields(data) {
		switch r.count(); number {
		case 2:
			r.Producer = f.text()
		case 7:
			graph = f.bytes()
		case 8:
			r.opset(f.bytes())
			imports++
		case 14:
			key, value := entry(f.bytes())
			r.Metadata[key] = value
		}
	}
	if graph == nil || imports == 0 {
		fail(ErrFormat, "it is cut short, or another kind of file (it lacks a graph or an opset)")
	}
	r.Graph = r.graph(graph, nil)
	return r.Model, nil
}

func (r *reader) opset(message []byte) {
	var domain string
	var version int64
	for number, f := range fields(message) {
		switch number {
		case 1:
			domain = f.text()
		case 2:
			version = f.int()
		}
	}
	if isDefault(domain) {
		r.Opset = int(min(max(version, 0), math.MaxInt32))
	}
}

func isDefault(domain string) bool { return domain == "" || domain == "ai.onnx" }

// count is called for each thing that takes more memory than it has bytes in the file.
func (r *reader) count() {
	if r.parts++; r.parts > MaxParts {
		fail(kernels.ErrSize, "the model has more than %d nodes, attributes and names", MaxParts)
	}
}

func (r *reader) finish(err *error) {
	switch p := recover().(type) {
	case nil:
	case failure:
		*err = p.error
	default:
		panic(p)
	}
}
