package kernels_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gorgonia-spatial/spatial/kernels"
)

func ExampleFillsOf() {
	black, shifted := kernels.ViewOf([]uint8{0, 0, 0}, 1, 3, 1, 1), kernels.ViewOf(make([]uint8, 6), 1, 3, 1, 2)
	s := kernels.Sampling{Pixels: true, Fills: kernels.FillsOf(124, 116, 104)}
	err := kernels.Warp(shifted, black, kernels.ViewOf([]float32{1, 0, 0, 0, 1, 0}, 1, 2, 3), s)
	fmt.Printf("%d %v\n", shifted.Data, err)
	// Output: [0 124 0 116 0 104] <nil>
}

func TestFillsCompareByValue(t *testing.T) {
	seen := map[kernels.Sampling]int{}
	for _, values := range [][]float64{nil, {}, {1, 2}, {1, 2}, {1, 3}} {
		seen[kernels.Sampling{Fills: kernels.FillsOf(values...)}]++
	}
	assert.Equal(t, 2, seen[kernels.Sampling{}])
	assert.Len(t, seen, 3)
}
