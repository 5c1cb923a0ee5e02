// Package nearly compares lists of numbers, for tests.
package nearly

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// Equal fails unless the lists agree within tol of want's greatest magnitude, or of 1.
func Equal(t testing.TB, want, got []float64, tol float64, what ...any) {
	t.Helper()
	require.Len(t, got, len(want), what...)
	scale := 1.0
	for _, v := range want {
		if !math.IsInf(v, 0) && math.Abs(v) > scale {
			scale = math.Abs(v)
		}
	}
	for i, w := range want {
		if !(math.Abs(got[i]-w) <= tol*scale) && got[i] != w && !(math.IsNaN(w) && math.IsNaN(got[i])) {
			require.Fail(t, fmt.Sprintf("element %d is %v, want %v", i, got[i], w), what...)
		}
	}
}
