// Package idxtest writes small data sets for tests.
package idxtest

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Folder writes count square pictures as both the training and the test set of a new
// folder. Picture i has the label i%classes, and is white where lit says so.
func Folder(t testing.TB, count, side, classes int, lit func(label, x, y int) bool) string {
	t.Helper()
	labels := binary.BigEndian.AppendUint32([]byte{0, 0, 8, 1}, uint32(count))
	images, err := binary.Append([]byte{0, 0, 8, 3}, binary.BigEndian, []uint32{uint32(count), uint32(side), uint32(side)})
	require.NoError(t, err)
	for i := range count {
		labels = append(labels, byte(i%classes))
		for p := range side * side {
			images = append(images, 0)
			if lit(i%classes, p%side, p/side) {
				images[len(images)-1] = 255
			}
		}
	}
	dir := t.TempDir()
	for _, part := range []string{"train", "t10k"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, part+"-images-idx3-ubyte"), images, 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(dir, part+"-labels-idx1-ubyte"), labels, 0o600))
	}
	return dir
}
