//go:build cuda

package cudatest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Compile returns the PTX of a source file. It needs nvcc, which cuda/with-toolkit.sh provides.
func Compile(t testing.TB, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "compiled.ptx")
	log, err := exec.Command("nvcc", "-std=c++17", "-arch=compute_75", "-ptx", source, "-o", path).CombinedOutput()
	require.NoError(t, err, "%s", log)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
