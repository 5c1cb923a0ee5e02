package gorgonia

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An op is a type with a Do of its own or an Arity, or one that embeds such a type, under any build tag.
func opTypesOfGorgonia(t *testing.T) (names []string) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "gorgonia.org/gorgonia").Output()
	require.NoError(t, err)
	method := regexp.MustCompile(`(?m)^func \(\w+ \*?(\w+)\) (Arity|InferShape)\(`)
	embedding := regexp.MustCompile(`(?m)^type (\w+) struct ?\{\s*\*?(\w+Op)\s*\}`)
	for _, folder := range []string{"", "ops/nn/"} {
		files, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(root)), folder, "*.go"))
		require.NoError(t, err)
		for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			source, err := os.ReadFile(file)
			require.NoError(t, err)
			for _, match := range append(method.FindAllSubmatch(source, -1), embedding.FindAllSubmatch(source, -1)...) {
				names = append(names, folder+string(match[1]))
			}
		}
	}
	// These two are parts of elemBinOp.
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "scalarBinOp" || name == "tBinOp" })
}

func TestTableHasEveryOpOfGorgonia(t *testing.T) {
	assert.Equal(t, opTypesOfGorgonia(t), slices.Sorted(maps.Keys(table)))
	for name, r := range table {
		assert.NotEqual(t, r.term == nil, r.refusal == "", name)
	}
}
