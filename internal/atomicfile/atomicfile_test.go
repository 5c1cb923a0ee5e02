package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "report.json")
	require.NoError(t, WriteJSON(path, map[string]string{"name": "<a&b>"}))

	full := errors.New("disk full")
	err := Write(path, func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<20))
		return errors.Join(err, full)
	})
	require.ErrorIs(t, err, full)
	assert.ErrorContains(t, err, path)

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "{\n  \"name\": \"<a&b>\"\n}\n", string(text))
	files, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, files, 1)
}

func TestSpareSeesThroughSpellingsAndLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, errors.Join(WriteJSON("in", 1), WriteJSON("old", 1), os.Link("in", "link")))
	absolute, err := filepath.Abs("in")
	require.NoError(t, err)
	for _, output := range []string{"./in", absolute, "link"} {
		assert.ErrorContains(t, Spare([]string{"missing", "in"}, "new", output), "would overwrite the input in")
	}
	assert.NoError(t, Spare([]string{"missing", "in"}, "new", "old"))
}
