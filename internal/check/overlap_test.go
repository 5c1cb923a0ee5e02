package check

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// bytesOf counts how often an array covers each address.
func bytesOf(a Array) map[uintptr]int {
	covered := map[uintptr]int{}
	var walk func(axis, offset int)
	walk = func(axis, offset int) {
		if axis == len(a.Shape) {
			for b := range a.Size {
				covered[a.Base+uintptr(offset*a.Size+b)]++
			}
			return
		}
		for i := range a.Shape[axis] {
			walk(axis+1, offset+i*a.Strides[axis])
		}
	}
	walk(0, 0)
	return covered
}

func TestOverlapAgreesWithCounting(t *testing.T) {
	arrays := rapid.Custom(func(t *rapid.T) Array {
		return Array{
			Shape: rapid.SliceOfN(rapid.IntRange(1, 3), 3, 3).Draw(t, "shape"), Strides: rapid.SliceOfN(rapid.IntRange(0, 20), 3, 3).Draw(t, "strides"),
			Base: uintptr(rapid.IntRange(1, 60).Draw(t, "base")), Size: rapid.SampledFrom([]int{1, 4}).Draw(t, "size"), Len: 1000,
		}
	})
	for seed := range 1000 {
		a, b := arrays.Example(2*seed), arrays.Example(2*seed+1)
		inB, shared, repeated := bytesOf(b), false, false
		for address, times := range bytesOf(a) {
			shared, repeated = shared || inB[address] > 0, repeated || times > 1
		}
		require.Equal(t, shared, overlap(a, b), "%+v and %+v", a, b)
		require.True(t, a.repeats() || !repeated, "%+v", a)
	}
}
