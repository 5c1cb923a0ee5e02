package twins

import (
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCompareFindsEachKindOfFault(t *testing.T) {
	thenAdd := func(more func(x []float64) int) reflect.Value {
		return reflect.ValueOf(func(x []float64) int {
			x[0] += x[1]
			return more(x)
		})
	}
	loop := thenAdd(func([]float64) int { return 0 })
	entry := Entry{Args: func(s *Source) []any { return []any{Floats[float64](s, 2, 0, 1)} }}
	assert.NoError(t, entry.compare(t, loop, loop))
	assert.ErrorContains(t, Entry{}.compare(t, loop, loop), "no entry")
	for name, fault := range map[string]func(x []float64) int{
		"a wrong result":     func([]float64) int { return 1 },
		"a changed input":    func(x []float64) int { x[1]++; return 0 },
		"NaN":                func(x []float64) int { x[0] = math.NaN(); return 0 },
		"too few digits":     func(x []float64) int { x[0] = float64(float32(x[0])); return 0 },
		"an inexact quarter": func(x []float64) int { x[0] = math.Nextafter(x[0], 9); return 0 },
	} {
		assert.Error(t, entry.compare(t, loop, thenAdd(fault)), name)
	}
}
