package onnx

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
)

var pair = Tensor{Data: []float32{1, -2}, Shape: []int{2}}

func TestFaultyModelsGetClearErrors(t *testing.T) {
	nested := node("Neg", "x", "y")
	for range file.MaxDepth + 1 {
		nested = node("If", "x", "y", graphAttribute("then_branch", nested, output("y")))
	}
	var many [][]byte
	for i := range 20 {
		many = append(many, node("ConstantOfShape", "s", fmt.Sprint("c", i)), node("Add", fmt.Sprint("c", i, " y", i), fmt.Sprint("y", i+1)))
	}
	const million = 1 << 20
	for message, c := range map[string]struct {
		kind  error
		graph [][]byte
	}{
		"part of a cycle":        {ErrFormat, [][]byte{node("Add", "x z", "y"), node("Neg", "y", "z")}},
		`"z" is read, but`:       {ErrFormat, [][]byte{node("Neg", "z", "y")}},
		"two tensors":            {ErrFormat, [][]byte{node("Neg", "x", "y"), node("Abs", "x", "y")}},
		"has 4 bytes, want 8":    {ErrFormat, [][]byte{initializer("y", float32Type, []int64{2}, bytesField(9, floatData(1)))}},
		"has 0 bytes":            {ErrFormat, [][]byte{initializer("y", float32Type, []int64{1 << 27})}},
		"negative length":        {ErrFormat, [][]byte{initializer("y", float32Type, []int64{-1, -1}, bytesField(4, floatData(1)))}},
		"input 1 is missing":     {ErrFormat, [][]byte{node("Add", "x", "y")}},
		"is string, want int64":  {ErrFormat, [][]byte{node("Softmax", "x", "y", textAttribute("axis", "0"))}},
		"bytes of weights":       {kernels.ErrSize, [][]byte{initializer("y", float32Type, []int64{million, million})}},
		"nested more than":       {kernels.ErrSize, [][]byte{nested}},
		"want at most":           {kernels.ErrSize, [][]byte{integers("s", million, million, 2), node("Expand", "x s", "y")}},
		"a shape is":             {kernels.ErrSize, [][]byte{integers("a", 0), integers("b", 1<<62), integers("c", 1), node("Range", "a b c", "y")}},
		"pieces":                 {kernels.ErrSize, [][]byte{integers("p", million, 0), node("Pad", "x p", "y", textAttribute("mode", "wrap"))}},
		"the run would hold":     {kernels.ErrSize, append(many, integers("s", 1<<27, 2), node("Neg", "x", "y0"), node("Neg", "y20", "y"))},
		"do not broadcast":       {kernels.ErrShape, [][]byte{node("Concat", "x x", "z", intAttribute("axis", 0)), node("Add", "x z", "y")}},
		"cannot take the shape":  {kernels.ErrShape, [][]byte{integers("s", 3), node("Reshape", "x s", "y")}},
		"is int64, want float32": {kernels.ErrType, [][]byte{integers("s", 3), node("Add", "x s", "y")}},
		"an index is 2":          {kernels.ErrOption, [][]byte{integers("i", 2), node("Gather", "x i", "y")}},
	} {
		_, err := tried(t, pair, c.graph...)
		assert.ErrorIs(t, err, c.kind, message)
		assert.ErrorContains(t, err, message)
	}
}

func TestLoadTakesNodesInAnyOrder(t *testing.T) {
	got, err := tried(t, pair, node("Neg", "z", "y"), node("Abs", "x", "z"))
	require.NoError(t, err)
	assert.Equal(t, []float32{-1, -2}, got[0].Data)
}

func TestOpenListsAllThatIsLacking(t *testing.T) {
	m, err := built(t, node("Neg", "x", "a"), node("LSTM", "a", "b"), node("LSTM", "b", "c"), node("Pad", "c", "d", textAttribute("mode", "mirror")),
		node("Relu", "d", "e", intAttribute("beta", 1)), node("Cast", "e", "f", intAttribute("to", float16Type)), node("MaxPool", "f", "g h"),
		initializer("half", float16Type, nil), node("If", "g", "y", graphAttribute("then_branch", node("Loop", "half", "z"), output("z"))))
	require.NoError(t, err)
	_, err = m.Open(Options{})
	require.ErrorIs(t, err, ErrUnsupported)
	for _, want := range []string{
		`the operator LSTM, in node "b" (after "a"), node "c" (after "b")`, `Pad with mode = mirror, in node "d"`, "Relu with beta = 1",
		"Cast with to = float16", "output 1 of MaxPool", `the type float16, in tensor "half"`, "the operator Loop",
	} {
		assert.ErrorContains(t, err, want)
	}
	s, err := m.Open(Options{Outputs: []string{"a"}})
	require.NoError(t, err)
	got, err := s.Run(t.Context(), pair)
	require.NoError(t, err)
	assert.Equal(t, []Tensor{{Data: []float32{-1, 2}, Shape: []int{2}}}, got)

	_, err = m.Open(Options{Outputs: []string{"none"}})
	assert.ErrorContains(t, err, `no tensor named "none"`)
	m, err = Load(saved(t, t.TempDir(), "new.onnx", modelOf(99, input("x", float32Type), output("x"))))
	require.NoError(t, err)
	_, err = m.Open(Options{})
	assert.ErrorContains(t, err, "opset 99")
}

func TestLoadRefusesEveryTruncation(t *testing.T) {
	whole := modelOf(20, node("Add", "x w", "y"), initializer("w", float32Type, nil, bytesField(9, floatData(1))), input("x", float32Type), output("y"))
	for n := range whole {
		_, err := file.Parse(whole[:n], "")
		assert.ErrorIs(t, err, ErrFormat, n)
	}
	_, err := Load(t.TempDir())
	assert.ErrorContains(t, err, "not a regular file")
}

func TestExternalDataComesOnlyFromTheModelsFolder(t *testing.T) {
	outer := t.TempDir()
	folder, other := filepath.Join(outer, "model"), saved(t, outer, "other.bin", floatData(7, 8, 9))
	require.NoError(t, os.Mkdir(folder, 0o700))
	saved(t, folder, "weights.bin", floatData(1, 2, 3))
	load := func(location, offset string) (*Model, error) {
		entry := func(key, value string) []byte { return bytesField(13, textField(1, key), textField(2, value)) }
		y := initializer("y", float32Type, []int64{2}, entry("location", location), entry("offset", offset), intField(14, 1))
		return Load(saved(t, folder, "model.onnx", modelOf(20, y, output("y"))))
	}
	m, err := load("weights.bin", "4")
	require.NoError(t, err)
	assert.Equal(t, []float32{2, 3}, op.Flat[float32](m.file.Outputs[0].Data.Tensor))

	refused := [][2]string{{"weights.bin", "8"}, {"weights.bin", "-4"}, {"../other.bin", "0"}, {other, "0"}, {".", "0"}, {"missing.bin", "0"}}
	if os.Symlink(other, filepath.Join(folder, "link.bin")) == nil {
		refused = append(refused, [2]string{"link.bin", "0"})
	}
	for _, place := range refused {
		_, err := load(place[0], place[1])
		assert.ErrorContains(t, err, `"y"`, place)
	}
}
