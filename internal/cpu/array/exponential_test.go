package array

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

// With -v this prints the largest errors. Those in float64 include package math's own.
func TestFunctionsAreWithinAFewUnits(t *testing.T) {
	for name, exact := range map[string]func(float64) float64{
		// math.Exp overflows early on amd64, and math.Log misreads subnormals there.
		"exp":  exactExp,
		"ln":   exactLog,
		"tanh": math.Tanh,
		"erf":  math.Erf,
		"sigmoid": func(x float64) float64 {
			return exactExp(min(x, 0)) / (1 + exactExp(-math.Abs(x)))
		},
	} {
		single, double := largestError[float32](t, name, exact, 24, -149), largestError[float64](t, name, exact, 53, -1074)
		t.Logf("%s: %.2f units in the last place in float32, and %.2f in float64", name, single, double)
		assert.LessOrEqual(t, max(single, double), 4.0, name)
	}
}

func exactExp(x float64) float64 {
	if x > 700 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

func exactLog(x float64) float64 {
	if math.Abs(x) < 0x1p-1000 {
		return math.Log(x*0x1p100) - 100*math.Ln2
	}
	return math.Log(x)
}

func largestError[T Float](t *testing.T, name string, exact func(float64) float64, digits, leastExponent int) (largest float64) {
	r := rand.New(rand.NewPCG(1, 2))
	x := []T{0, T(math.Copysign(0, -1)), 1, -1, T(math.Inf(1)), T(math.Inf(-1)), T(math.NaN()), math.MaxFloat32, -math.MaxFloat32, 88.72, 709.78}
	for range 30000 {
		sign := float64(1 - 2*r.IntN(2))
		x = append(x, T(r.NormFloat64()), T(sign*8*r.Float64()), T(sign*r.Float64()*0.75*float64(leastExponent)),
			T(sign*math.Ldexp(r.Float64(), leastExponent+r.IntN(-2*leastExponent))))
	}
	y := make([]T, len(x))
	call(Loop(name), y, x, x)
	for i, got := range y {
		want := exact(float64(x[i]))
		if rounded := float64(T(want)); math.IsNaN(rounded) || math.IsInf(rounded, 0) || want == 0 {
			same := math.IsNaN(want) && math.IsNaN(float64(got)) || math.Float64bits(rounded) == math.Float64bits(float64(got))
			assert.True(t, same || want == 0 && math.Abs(float64(got)) == math.Ldexp(1, leastExponent), "%s(%v) is %v, want %v", name, x[i], got, want)
			continue
		}
		_, exponent := math.Frexp(want)
		largest = max(largest, math.Abs(float64(got)-want)/math.Ldexp(1, max(exponent-digits, leastExponent)))
	}
	return largest
}
