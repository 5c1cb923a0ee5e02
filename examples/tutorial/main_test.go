package main

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRunLearnsToTellBarsApart(t *testing.T) {
	const count = batch + 6
	images, labels := make([]byte, 16+count*pixels), make([]byte, 8+count)
	for i := range count {
		labels[8+i] = byte(i % 2)
		across, along := []int{side, 1}[i%2], []int{1, side}[i%2]
		for k := 4; k < 24; k++ {
			images[16+i*pixels+(8+i%11)*across+k*along] = 255
		}
	}
	folder := t.TempDir()
	for name, data := range map[string][]byte{"t10k-images-idx3-ubyte.gz": images, "t10k-labels-idx1-ubyte.gz": labels} {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		must(w.Write(data))
		require.NoError(t, w.Close())
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), packed.Bytes(), 0o600))
	}
	digits := load(folder, "t10k")
	require.Len(t, digits, count)
	assert.Greater(t, run(digits, digits, 0, folder), 0.3)
	assert.Zero(t, run(digits, digits, 60, folder))
	assert.FileExists(t, filepath.Join(folder, "weights.safetensors"))
}

func TestChooseFolderKeepsEarlierWeights(t *testing.T) {
	t.Chdir(t.TempDir())
	first := must(chooseFolder("", false))
	assert.Equal(t, first+"-2", must(chooseFolder("", false)))
	require.NoError(t, os.WriteFile(filepath.Join(first, weightsFile), nil, 0o600))
	_, err := chooseFolder(first, false)
	require.ErrorContains(t, err, "-overwrite")
	assert.Equal(t, first, must(chooseFolder(first, true)))
}
