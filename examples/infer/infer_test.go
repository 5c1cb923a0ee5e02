package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

func TestInferDescribesRunsAndTimes(t *testing.T) {
	var out strings.Builder
	require.ErrorContains(t, run([]string{"testdata/free.onnx", "-free", "8"}, io.Discard), "Conv", "8 channels are too many")
	require.NoError(t, run([]string{"testdata/free.onnx", "-free", "2"}, &out))
	for _, want := range []string{"input  x float32 [-1 -1 -1 -1]\n", "result 0: float32 [1 4 2 2] [", "%  Conv\n", "%  Resize\n"} {
		assert.Contains(t, out.String(), want)
	}

	path := filepath.Join(t.TempDir(), "x.npy")
	require.NoError(t, npy.Save(path, npy.Of([]float64{1, 2, 3, 4, 5, 6}, 1, 2, 1, 3)))
	require.NoError(t, run([]string{"-output", "x", "testdata/free.onnx", path}, &out))
	assert.Contains(t, out.String(), "result 0: float32 [1 2 1 3] [1 2 3 4 5 6]\n")
	assert.ErrorContains(t, run([]string{"testdata/free.onnx", path, path}, io.Discard), "got 2 arrays")
}

func TestInferSaysWhatIsLacking(t *testing.T) {
	var out strings.Builder
	assert.ErrorContains(t, run([]string{"testdata/lacking.onnx"}, &out), "the operator Softsign")
	assert.Contains(t, out.String(), "input  t_0 float32 [-1]")
}

func TestConvertedRefusesToRound(t *testing.T) {
	_, err := converted(npy.Of([]float64{1.5}, 1), "int64")
	assert.ErrorContains(t, err, "cannot hold")
}
