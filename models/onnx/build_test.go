package onnx

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
)

// This file writes the few messages of onnx.proto from which tests make faulty models.

func bytesField(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

func textField(number protowire.Number, texts ...string) (b []byte) {
	for _, text := range texts {
		b = append(b, bytesField(number, []byte(text))...)
	}
	return b
}

func intField(number protowire.Number, values ...int64) (b []byte) {
	for _, v := range values {
		b = protowire.AppendVarint(protowire.AppendTag(b, number, protowire.VarintType), uint64(v))
	}
	return b
}

const float32Type, int64Type, boolType, float16Type = 1, 7, 9, 10

// node takes the names of the inputs, and of the outputs, with spaces between them.
func node(operator, in, out string, attributes ...[]byte) []byte {
	return bytesField(1, textField(1, strings.Fields(in)...), textField(2, strings.Fields(out)...), textField(4, operator), slices.Concat(attributes...))
}

func intAttribute(name string, v int64) []byte {
	return bytesField(5, textField(1, name), intField(3, v), intField(20, 2))
}

func textAttribute(name, v string) []byte {
	return bytesField(5, textField(1, name), textField(4, v), intField(20, 3))
}

func graphAttribute(name string, parts ...[]byte) []byte {
	return bytesField(5, textField(1, name), bytesField(6, parts...), intField(20, 5))
}

func initializer(name string, kind int64, shape []int64, data ...[]byte) []byte {
	return bytesField(5, intField(1, shape...), intField(2, kind), textField(8, name), slices.Concat(data...))
}

func integers(name string, values ...int64) []byte {
	return initializer(name, int64Type, []int64{int64(len(values))}, intField(7, values...))
}

func floatData(values ...float32) (b []byte) {
	for _, v := range values {
		b = protowire.AppendFixed32(b, math.Float32bits(v))
	}
	return b
}

func input(name string, kind int64) []byte {
	return bytesField(11, textField(1, name), bytesField(2, bytesField(1, intField(1, kind))))
}

func output(name string) []byte { return bytesField(12, textField(1, name)) }

func modelOf(opset int64, graph ...[]byte) []byte {
	return slices.Concat(bytesField(7, graph...), bytesField(8, intField(2, opset)))
}

func saved(t testing.TB, folder, name string, data []byte) string {
	path := filepath.Join(folder, name)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

// built loads a model from x, which is float32, to y.
func built(t testing.TB, graph ...[]byte) (*Model, error) {
	return Load(saved(t, t.TempDir(), "model.onnx", modelOf(20, append(graph, input("x", float32Type), output("y"))...)))
}

// tried runs such a model on x.
func tried(t testing.TB, x Tensor, graph ...[]byte) ([]Tensor, error) {
	m, err := built(t, graph...)
	if err != nil {
		return nil, err
	}
	s, err := m.Open(Options{})
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return s.Run(t.Context(), x)
}
