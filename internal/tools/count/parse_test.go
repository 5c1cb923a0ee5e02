package main

import (
	"debug/elf"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseGivesEachCallItsOwnBlocks(t *testing.T) {
	symbols := []elf.Symbol{{Name: "a/loop.ramp", Value: 100}, {Name: "a/neon.Ramp32", Value: 200}}
	calls, err := parse("block 100 8\nblock 196 4\nblock 200 20\ncall \"A warp\" \"pixel\" 4\nblock 204 6\ncall \"NMS\" \"box\" 2\n", symbols)
	require.NoError(t, err)
	require.Len(t, calls, 2)
	assert.Equal(t, call{"A warp", "pixel", map[string]float64{"a/loop.ramp": 3, "a/neon.Ramp32": 5}}, calls[0])
	assert.Equal(t, []float64{8, 5, 3}, []float64{calls[0].total(), calls[0].inTwins(), calls[1].total()})

	_, err = parse("panic: no\n", symbols)
	assert.ErrorContains(t, err, "panic: no")
}
