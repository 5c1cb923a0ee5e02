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

func TestDrawnArgumentsAreAsShortAsTheLoopAllows(t *testing.T) {
	loop := reflect.ValueOf(func(dst, x []float32, rows [][100]float64, shift int) {
		for i := range dst {
			dst[i] = x[i+shift] + float32(rows[2][i])
		}
	})
	for seed := range uint64(8) {
		args := drawFor(loop, newSource(t, seed))
		assert.Len(t, args[1], len(args[0].([]float32))+args[3].(int))
		assert.Len(t, args[2], 3)
	}
}

func TestDrawnArgumentsFindAWrongEnd(t *testing.T) {
	double := func(skipped int) reflect.Value {
		return reflect.ValueOf(func(x []float32) {
			for i := range x[:len(x)-len(x)%8*skipped] {
				x[i] *= 2
			}
		})
	}
	assert.NoError(t, Entry{}.compare(t, double(0), double(0)))
	assert.Error(t, Entry{}.compare(t, double(0), double(1)))
}
