package simd_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// When a routine runs out of registers avo quietly takes those of AVX-512,
// which would pass every other test on a CPU that has them.
func TestAssemblyNeedsOnlyAVX2(t *testing.T) {
	avx512 := regexp.MustCompile(`AVX512\w*|\b([XY](1[6-9]|[23]\d)|Z\d+|K[0-7])\b`)
	for name, text := range sources(t, "avx2") {
		require.Empty(t, avx512.FindAllString(text, 10), name)
	}
}
