package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWriteThatFailsLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "report.json")
	require.NoError(t, writeLine(path, "old"))

	full := errors.New("disk full")
	err := Write(path, func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<20))
		return errors.Join(err, full)
	})
	require.ErrorIs(t, err, full)
	assert.ErrorContains(t, err, path)

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "old\n", string(text))
	files, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, files, 1)
}

func TestCheckLeavesNothingBehind(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, writeLine("old", 1))
	require.NoError(t, Check("old", "new", filepath.Join("a", "b", "c")))
	assert.Equal(t, []string{"old"}, names(t, "."))
	assert.Equal(t, "1\n", text(t, "old"))
}

func TestCheckRefusesWhatWriteRefuses(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, writeLine(filepath.Join("folder", "file"), 1))
	for _, path := range []string{"folder", filepath.Join("folder", "file", "below"), filepath.Join(strings.Repeat("x", 300), "a"), filepath.Join("new", strings.Repeat("x", 300))} {
		assert.ErrorContains(t, Check("fine", path), "cannot write "+path)
		assert.Equal(t, []string{"folder"}, names(t, "."))
	}
	assert.ErrorContains(t, writeLine("folder", 1), "it is a folder")
}

func TestWriteSparesOtherWriters(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			for range 20 {
				path := filepath.Join(dir, "new", fmt.Sprint(i))
				assert.NoError(t, errors.Join(Check(path), writeLine(path, i)))
			}
		})
	}
	writers.Wait()
	assert.Len(t, names(t, filepath.Join(dir, "new")), 8)
}

func names(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func text(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func writeLine(path string, value any) error {
	return Write(path, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, value)
		return err
	})
}
