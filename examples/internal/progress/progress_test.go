package progress

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLogGetsALineForEachTenth(t *testing.T) {
	var log strings.Builder
	bar := New(&log, "train", 1000)
	defer bar.Close()
	bar.Note("loss %.1f%%", 0.5)
	for range 1100 {
		bar.Add(1)
	}
	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	require.Len(t, lines, 10)
	assert.Contains(t, lines[9], "train loss 0.5% 1000/1000")
}

func TestEmptyJobIsSilent(t *testing.T) {
	var log strings.Builder
	New(&log, "nothing", 0).Add(1)
	assert.Empty(t, log.String())
}
