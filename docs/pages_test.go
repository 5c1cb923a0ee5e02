package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func matches(t *testing.T, file, pattern string) []string {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(strings.ReplaceAll(string(text), "\r\n", "\n"), -1) {
		found = append(found, match[1])
	}
	return found
}

// TestSnippetsAreTheExamples holds each Go block of a page to the Example in the same
// place in the test file of that name.
func TestSnippetsAreTheExamples(t *testing.T) {
	for _, page := range []string{"coordinates", "detection", "gorgonia", "gradients", "images", "layers", "machine", "migrating", "regions", "registration", "splines", "training"} {
		bodies := matches(t, page+"_test.go", `(?s)func Example\w*\(\) \{(\n.*?\n)\}`)
		for i, body := range bodies {
			bodies[i] = strings.ReplaceAll(body, "\n\t", "\n")
		}
		require.NotEmpty(t, bodies)
		assert.Equal(t, bodies, matches(t, page+".md", "(?s)```go(\n.*?\n)```"), page)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("*.md")
	require.NoError(t, err)
	for _, page := range pages {
		for _, target := range matches(t, page, `\]\(([\w./-]+\.\w+)(?:#[\w-]*)?\)`) {
			assert.FileExists(t, target, "linked from %s", page)
		}
	}
}
