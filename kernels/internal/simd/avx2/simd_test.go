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
	source, err := os.ReadFile("avx2_amd64.s")
	require.NoError(t, err)
	require.Empty(t, regexp.MustCompile(`AVX512\w*|\b([XY](1[6-9]|[23]\d)|Z\d+|K[0-7])\b`).FindAllString(string(source), 10))
}
