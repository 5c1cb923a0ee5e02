package op

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	G "gorgonia.org/gorgonia"
)

func TestSharePackedGoesByContentAndHoldsNothing(t *testing.T) {
	made := 0
	pack := func(format string, values ...float64) *[]float64 {
		weights := Form{Dtype: G.Float64, Shape: []int{len(values)}}.Allocate()
		weights.SetFloats(values)
		return SharePacked(weights, format, func() *[]float64 { made++; return &values })
	}
	first := pack("rows", 1, 2)
	assert.Same(t, first, pack("rows", 1, 2))
	assert.NotSame(t, first, pack("rows", 1, 3))
	assert.NotSame(t, first, pack("columns", 1, 2))
	runtime.GC()
	pack("rows", 1, 2)
	assert.Equal(t, 4, made)
}
