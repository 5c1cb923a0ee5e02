package modfile

import (
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "gorgonia.org/gorgonia" // puts the module in the cache
)

func TestFindWorksOfflineInAFolderWithABrokenModule(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("go.mod", []byte("not a module"), 0o600))

	path, err := Gorgonia.Find("examples/tiny-yolo-v3-coco/data")
	require.NoError(t, err)
	assert.DirExists(t, path)

	_, err = Gorgonia.Find("no/such/file")
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestFindNamesTheCause(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	altered := Gorgonia
	altered.Sum = MNIST.Sum
	_, err := altered.Find("go.mod")
	require.ErrorContains(t, err, "checksum mismatch")

	t.Setenv("PATH", t.TempDir())
	_, err = MNIST.Find("data")
	require.ErrorContains(t, err, MNIST.Path)
	assert.ErrorContains(t, err, `"go": executable file not found`)
}
