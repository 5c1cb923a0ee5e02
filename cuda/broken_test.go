//go:build cuda && emulator

package cuda_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Each case builds one source with a fault in it, and runs a test of this package
// with that library in front of the sound one.
func TestTheEmulatorCatchesABrokenKernel(t *testing.T) {
	for _, c := range []struct{ name, source, sound, broken, test, want string }{
		{
			"a removed __syncthreads", "nms", "__syncthreads();  // before the next tile", "//",
			"TestNMSOnEverySpread", `nms_reduce_f32, .*: race in shared memory`,
		},
		{
			"an off-by-one read", "arrays", "row < rows ? src", "row <= rows ? src",
			"TestGatherAndItsGradient", `gather_8, .*: read of 1 bytes at offset [89], outside an allocation of 8`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, os.DirFS("../kernels/ptx")))
			path := filepath.Join(dir, c.source+".cu")
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Contains(t, string(text), c.sound)
			require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(text), c.sound, c.broken, 1)), 0o600))

			output, err := exec.Command("make", "-C", "emulator", "OUT="+dir, "KERNELS="+dir, dir+"/kernels-"+c.source+".so").CombinedOutput()
			require.NoError(t, err, "%s", output)
			test := exec.Command(os.Args[0], "-test.run=^"+c.test+"$")
			test.Env = append(os.Environ(), "LD_LIBRARY_PATH="+dir+":"+os.Getenv("LD_LIBRARY_PATH"))
			output, err = test.CombinedOutput()
			require.Error(t, err)
			require.Regexp(t, c.want, string(output))
		})
	}
}
