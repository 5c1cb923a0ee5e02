//go:build emulator

package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReportFailsOnlyForAFigureThatIsMissed(t *testing.T) {
	for figure, want := range map[float64]string{140: "140 (≤ 140)", 140.2: "140.2 (≤ 140 MISSED)"} {
		var out strings.Builder
		r := newReport(&out, nil, regexp.MustCompile("warp"))
		r.row("warp", func() ([]any, error) { return []any{r.atMost(figure, 140), r.atLeast(600, 528)}, nil })
		r.row("other", func() ([]any, error) { return []any{r.atLeast(1, 528)}, nil })
		assert.Equal(t, figure > 140, r.finish() != nil)
		assert.Equal(t, "warp  "+want+"  600 (≥ 528)\n", out.String())
	}
}

func TestResourcesIncludeTheSpillsOfCalledFunctions(t *testing.T) {
	const log = `8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
		Used 63 registers, used 1 barriers, 480 bytes smem
		0 bytes stack frame, 12 bytes spill stores, 20 bytes spill loads`
	assert.Equal(t, resources{registers: 63, spills: 16, shared: 480}, resourcesIn(log))
}
