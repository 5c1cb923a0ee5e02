package ptx_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/kernels/ptx"
)

func ExampleModule_Kernels() {
	m, err := ptx.FamilyOf("rank_f32")
	fmt.Println(m.Name, m.Kernels()[0], err)
	// Output: chain chain_f32 <nil>
}

// ptxas may fuse a floating-point add, sub or mul that names no rounding mode.
func TestNothingInNMSCanBeFusedOrApproximated(t *testing.T) {
	inexact := regexp.MustCompile(`(fma|mad)\.\S*f(32|64)|(add|sub|mul)\.f(32|64)|\.approx|\.ftz|div\.full`)
	checked := 0
	var entries []string
	for _, m := range ptx.Families() {
		entries = append(entries, strings.Split(m.Text, ".entry ")...)
	}
	for _, entry := range entries {
		if name, _, _ := strings.Cut(entry, "("); strings.HasPrefix(name, "nms_") || strings.HasPrefix(name, "iou_matrix_") {
			assert.Empty(t, inexact.FindString(entry), name)
			checked += strings.Count(entry, "div.rn.f")
		}
	}
	require.GreaterOrEqual(t, checked, 4, "two kernels divide, in two types")
}

func TestParametersHaveEightBytes(t *testing.T) {
	for _, m := range ptx.Families() {
		for _, entry := range strings.Split(m.Text, ".entry ")[1:] {
			head, _, _ := strings.Cut(entry, ")")
			wide := strings.Count(head, ".param .u64 ") + strings.Count(head, ".param .f64 ")
			assert.Equal(t, strings.Count(head, ".param "), wide, head)
		}
	}
}

// A first call waits while the driver compiles its module, at 4,000 to 20,000 lines a second.
func TestFamiliesAreShortEnoughToCompileQuickly(t *testing.T) {
	for _, m := range ptx.Families() {
		assert.Less(t, strings.Count(m.Text, "\n"), 20_000, "split %s.cu", m.Name)
	}
}

// nvcc gives no warning of this.
func TestSwitchesNameEveryCase(t *testing.T) {
	paths, err := filepath.Glob("*.cu*")
	require.NoError(t, err)
	var sources string
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		sources += string(text)
	}
	enums := regexp.MustCompile(`enum class (Mode|Padding) \{ (.*) \}`).FindAllStringSubmatch(sources, -1)
	require.Len(t, enums, 2)
	for _, enum := range enums {
		values := strings.Split(enum[2], ", ")
		for _, value := range values {
			prefix := "case " + enum[1] + "::"
			assert.Equal(t, strings.Count(sources, prefix), len(values)*strings.Count(sources, prefix+value+":"), value)
		}
	}
}

func TestFamilyOfFindsEachKernelInOneFamily(t *testing.T) {
	for _, m := range ptx.Families() {
		require.NotEmpty(t, m.Kernels(), m.Name)
		for _, kernel := range m.Kernels() {
			family, err := ptx.FamilyOf(kernel)
			require.NoError(t, err)
			assert.Equal(t, m.Name, family.Name, kernel)
		}
	}
	_, err := ptx.FamilyOf("missing")
	assert.ErrorContains(t, err, "no kernel missing")
}
