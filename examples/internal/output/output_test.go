package output

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWriteJSONKeepsTextAsItIs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.json")
	require.NoError(t, WriteJSON(path, map[string]string{"name": "<a&b>"}))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "{\n  \"name\": \"<a&b>\"\n}\n", string(text))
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

func TestChooseNeverGivesAFolderTwice(t *testing.T) {
	t.Chdir(t.TempDir())
	var running, next string
	releaseRunning, err := Choose(&running, "a")
	require.NoError(t, err)
	releaseNext, err := Choose(&next, "a")
	require.NoError(t, err)
	assert.Equal(t, []string{Default("a"), Default("a") + "-2"}, []string{running, next})

	require.NoError(t, WriteJSON(filepath.Join(next, "report.json"), 1))
	releaseRunning()
	releaseNext()
	assert.NoDirExists(t, running)
	assert.FileExists(t, filepath.Join(next, "report.json"))
}
