package avx2_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// When a routine runs out of registers avo quietly takes those of AVX-512,
// which would pass every other test on a CPU that has them.
func TestAssemblyNeedsOnlyAVX2(t *testing.T) {
	avx512 := regexp.MustCompile(`AVX512\w*|\b([XY](1[6-9]|[23]\d)|Z\d+|K[0-7])\b`)
	for _, path := range []string{"loop_amd64.s", "nms_amd64.s", "separable_amd64.s", "../linalg/avx2/linalg_amd64.s", "../layers/avx2/layers_amd64.s"} {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Empty(t, avx512.FindAllString(string(source), 10), path)
	}
}
