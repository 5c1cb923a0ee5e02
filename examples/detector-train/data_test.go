package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/examples/internal/voc"
)

func TestLoadSkipsAndCountsWhatIsBroken(t *testing.T) {
	var log bytes.Buffer
	j := job{data: t.TempDir(), log: &log}
	require.NoError(t, drawShapes(j.data, 5, 1))
	_, err := j.load()
	require.NoError(t, err)
	assert.NotContains(t, log.String(), "warning")

	cut := func(n int64) func(string) error { return func(path string) error { return os.Truncate(path, n) } }
	spoilers := map[string]func(string) error{
		"JPEGImages/trainval-0.jpg":  cut(3000),
		"JPEGImages/trainval-1.jpg":  cut(0),
		"Annotations/trainval-2.xml": cut(150),
		"Annotations/trainval-3.xml": os.Remove,
		"Annotations/test-0.xml": func(path string) error {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			return writeText(path, strings.Replace(string(text), "<object>", "<object><name>a</name></object><object>", 1))
		},
	}
	for file, spoil := range spoilers {
		require.NoError(t, spoil(filepath.Join(j.data, file)))
	}
	d, err := j.load()
	require.NoError(t, err)
	require.Len(t, d.train, 1)
	assert.Len(t, d.test[0].Objects, 6)
	for file := range spoilers {
		assert.Contains(t, log.String(), "warning: "+filepath.Join(j.data, file))
	}
	assert.Contains(t, log.String(), "warning: skipped 4 pictures and 1 object\n")
}

func TestLoadLeavesTrainedPicturesOutOfTheTest(t *testing.T) {
	j := job{data: t.TempDir(), log: io.Discard}
	require.NoError(t, drawShapes(j.data, 2, 2))
	link := filepath.Join(j.data, "JPEGImages", "test-1.jpg")
	require.NoError(t, os.Remove(link))
	require.NoError(t, os.Link(filepath.Join(j.data, "JPEGImages", "trainval-1.jpg"), link))
	require.NoError(t, writeText(voc.ListPath(j.data, "test"), "trainval-0.jpg\ntest-0\ntest-1\n"))
	d, err := j.load()
	require.NoError(t, err)
	require.Len(t, d.test, 1)
	assert.Equal(t, "test-0", d.test[0].ID)
	assert.Len(t, d.train, 2)

	require.NoError(t, writeText(voc.ListPath(j.data, "test"), "trainval-0\n"))
	_, err = j.load()
	require.ErrorContains(t, err, "are in trainval too")
}

func TestOutIsTriedBeforeTheDataIsRead(t *testing.T) {
	out := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(out, "head.npz"), 0o777))
	assert.ErrorContains(t, run(t.Context(), []string{"-data", filepath.Join(out, "missing"), "-out", out}, io.Discard, io.Discard), "head.npz: it is a folder")
}
