//go:build emulator

package emulator

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// Alone runs the calling test again in a process of its own, with a setting of the
// emulator's, and reports whether this is that process.
func Alone(t *testing.T, setting string) bool {
	if os.Getenv("SPATIAL_TEST_ALONE") != "" {
		return true
	}
	again := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), "SPATIAL_TEST_ALONE=1", setting)
	output, err := again.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
	return false
}
