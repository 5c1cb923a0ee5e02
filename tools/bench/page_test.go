package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPageChangesOnlyItsMeasuredParts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	require.NoError(t, os.WriteFile(path, []byte("Before.\n<!-- bench: Sweep -->\nstale\n<!-- end -->\nAfter.\n"), 0o600))
	results := []result{
		{workload: workload{name: "won"}, peer: "Peer", theirs: times{0.03}, ours: times{0.01}},
		{workload: workload{name: "lost"}, peer: "Peer", theirs: times{0.01}, ours: times{0.02}},
	}
	for range 2 {
		require.NoError(t, page(path).setTable(table{title: "Sweep", rows: []workload{{}}}, results))
		require.NoError(t, page(path).set("New", "fresh"))
	}
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, `Before.
<!-- bench: Sweep -->

Of these 2 ratios the least is 0.500×, the median 3.00× and the greatest 3.00×.

The peer is faster on 1:

| Workload | Peer | Peer's time | Ours | Ratio (spread) |
| --- | --- | --- | --- | --- |
| lost | Peer | 10.0 ms | 20.0 ms | 0.500× (0.500–0.500) |

<!-- end -->
After.

## New

<!-- bench: New -->

fresh

<!-- end -->
`, string(text))
}
