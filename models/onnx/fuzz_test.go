package onnx

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
)

// survive loads anything, and runs what opens. It must give a result or an error of ours, and never a recovered panic.
func survive(t *testing.T, data []byte, inputs func(ports []*file.Value) []Tensor) {
	parsed, err := file.Parse(data, "")
	if err != nil {
		return
	}
	s, err := (&Model{parsed}).Open(Options{Memory: 1 << 22})
	if err == nil {
		defer s.Close()
		_, err = s.Run(t.Context(), inputs(parsed.Inputs)...)
	}
	if message := fmt.Sprint(err); !strings.Contains(message, "divide by zero") || !slices.ContainsFunc(parsed.Nodes, dividesIntegers) {
		assert.NotContains(t, message, "runtime error")
	}
}

func FuzzModel(f *testing.F) {
	for _, folder := range casesIn(f, smallCases(f)) {
		data, err := os.ReadFile(filepath.Join(folder, "model.onnx"))
		require.NoError(f, err)
		f.Add(data, []byte{1, 2, 5, 6})
	}
	f.Fuzz(func(t *testing.T, data, lengths []byte) {
		survive(t, data, func(ports []*file.Value) []Tensor { return zerosFor(ports, lengths) })
	})
}

var damages = flag.Int("damages", 40, "how many times to damage each model")

// The fuzzer is slow in so large a program, and its inputs seldom have the right shapes.
func TestDamagedModelsAndOddShapesGetErrors(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, folder := range casesIn(t, smallCases(t)) {
		whole, err := os.ReadFile(filepath.Join(folder, "model.onnx"))
		require.NoError(t, err)
		inputs := trialsOf(t, folder)[0].inputs
		for i := range *damages {
			data, lengths := slices.Clone(whole), make([]byte, 1+random.IntN(9))
			for j := range lengths {
				lengths[j] = byte(random.IntN(4))
			}
			for range i % 3 {
				data[random.IntN(len(data))] = [...]byte{0, 1, 2, 3, 0x7f, 0xff, byte(random.Uint32())}[random.IntN(7)]
			}
			survive(t, data, func(ports []*file.Value) []Tensor {
				if i%3 == 0 || i%4 == 0 {
					return zerosFor(ports, lengths)
				}
				return inputs
			})
		}
	}
}

func dividesIntegers(n *file.Node) bool { return n.Op == "Div" || n.Op == "Mod" }

func zerosFor(ports []*file.Value, lengths []byte) (inputs []Tensor) {
	for _, v := range ports {
		f := op.Form{Shape: make([]int, min(len(v.Shape), 6))}
		for i := range f.Shape {
			if len(lengths) > 0 {
				f.Shape[i] = int(lengths[(len(inputs)*len(f.Shape)+i)%len(lengths)] % 7)
			}
		}
		var known bool
		if f.Dtype, known = v.Type.Dtype(); known {
			inputs = append(inputs, tensorOf(f.Allocate()))
		}
	}
	return inputs
}
