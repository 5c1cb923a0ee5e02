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

func pages(t *testing.T) []string {
	found, err := filepath.Glob("*.md")
	require.NoError(t, err)
	require.NotEmpty(t, found)
	return found
}

// TestSnippetsAreTheExamples holds each Go block of a page to the Example in the same
// place in the test file of that name.
func TestSnippetsAreTheExamples(t *testing.T) {
	for _, page := range pages(t) {
		snippets := matches(t, page, "(?s)```go(\n.*?\n)```")
		// The GPU's snippets need a device, so that page links to whole programs.
		if len(snippets) == 0 || page == "gpu.md" {
			continue
		}
		bodies := matches(t, strings.TrimSuffix(page, ".md")+"_test.go", `(?s)func Example\w*\(\) \{(\n.*?\n)\}`)
		for i, body := range bodies {
			bodies[i] = strings.ReplaceAll(body, "\n\t", "\n")
		}
		assert.Equal(t, bodies, snippets, page)
	}
}

// anchors returns the names that GitHub gives a page's headings.
func anchors(t *testing.T, page string) []string {
	punctuation := regexp.MustCompile(`[^\w -]`)
	headings := matches(t, page, `(?m)^#+ (.*)`)
	for i, heading := range headings {
		headings[i] = strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	}
	return headings
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range append(pages(t), "../README.md", "../CHANGELOG.md") {
		// A bracket that follows a letter is Go's, as in From[T](img).
		for _, link := range matches(t, page, `\B\[[^\]]+\]\(([\w./#-]+)\)`) {
			file, anchor, hasAnchor := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			_, err := os.Stat(target)
			if assert.NoError(t, err, "linked from %s", page) && hasAnchor {
				assert.Contains(t, anchors(t, target), anchor, "%s links to %s", page, link)
			}
		}
	}
}
