//go:build cuda && emulator

package cuda_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/testkit/cudatest"
)

// Each case builds one source with a fault in it, and runs a test of this package
// with its kernels in place of the sound ones.
func TestEmulatorCatchesABrokenKernel(t *testing.T) {
	for _, c := range []struct{ name, module, file, sound, broken, test, want string }{
		{
			"a removed __syncthreads", "nms", "nms_reduce.cuh", "__syncthreads();  // before the next tile", "//",
			"TestNMSOnEverySpread", `nms_reduce_f32, .*: race in shared memory`,
		},
		{
			"an off-by-one read", "arrays", "arrays.cu", "row < rows ? src", "row <= rows ? src",
			"TestGatherAndItsGradient", `gather_8, .*: read of 1 bytes at offset [89], outside an allocation of 8`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, os.DirFS("../kernels/ptx")))
			path := filepath.Join(dir, c.file)
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Contains(t, string(text), c.sound)
			require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(text), c.sound, c.broken, 1)), 0o600))

			broken := filepath.Join(dir, "broken.ptx")
			require.NoError(t, os.WriteFile(broken, []byte(cudatest.Compile(t, filepath.Join(dir, c.module+".cu"))), 0o600))
			test := exec.Command(os.Args[0], "-test.run=^"+c.test+"$")
			test.Env = append(os.Environ(), "SPATIAL_EMULATOR_PTX="+broken)
			output, err := test.CombinedOutput()
			require.Error(t, err)
			require.Regexp(t, c.want, string(output))
		})
	}
}
