package cuda_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func dependencies(t *testing.T, args ...string) []string {
	t.Helper()
	list := exec.Command("go", append([]string{"list", "-deps"}, args...)...)
	list.Env = append(os.Environ(), "CGO_ENABLED=1") // or the imports of cgo files would be left out
	output, err := list.Output()
	require.NoError(t, err)
	return strings.Fields(string(output))
}

func TestOnlyTheTagBringsInCUDA(t *testing.T) {
	assert.NotContains(t, dependencies(t, "../ops", "../models", "../grad", "../kernels/...", "."), "gorgonia.org/cu")

	tagged := dependencies(t, "-tags", "cuda", ".")
	assert.Contains(t, tagged, "gorgonia.org/cu")
	for _, unwanted := range []string{"gorgonia.org/cu/blas", "gorgonia.org/cu/dnn", "gorgonia.org/gorgonia"} {
		assert.NotContains(t, tagged, unwanted)
	}
}
