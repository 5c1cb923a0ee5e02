package array

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// The loops of the functions that come from powers of e. TestFunctionsAreWithinAFewUnits gives their errors.

// ln2Head has so few bits that its product with any exponent is exact.
const ln2Head, ln2Tail = 0x1.62e4p-1, math.Ln2 - 0x1.62e4p-1

// excess returns the q for which eˣ is 2ᵏ·(1+q), by Taylor's series. k is the whole number that makes it small.
func excess[T Float](x, k T) T {
	r := (x - k*ln2Head) - k*ln2Tail
	var p T = 1.0 / 5040
	if lane.IsDouble[T]() {
		p += r * (1.0/40320 + r*(1.0/362880+r*(1.0/3628800+r*(1.0/39916800+r*(1.0/479001600+r*(1.0/6227020800))))))
	}
	square := r * r // by pairs of terms, so that fewer wait for one another
	return r + square*((0.5+r*(1.0/6))+square*((1.0/24+r*(1.0/120))+square*(1.0/720+r*p)))
}

// reach is a number beyond which e to its power overflows, and to minus its power is 0.
func reach[T Float]() T {
	if lane.IsDouble[T]() {
		return 746
	}
	return 104
}

// shortfall is 1 - e⁻ˣ for an x that is not below 0.
func shortfall[T Float](x T) T {
	x = -lane.AtMost(x, 40)
	k, power := lane.NearestPower(x*math.Log2E, 0)
	return (1 - power) - power*excess(x, k)
}

// exp multiplies by 2ᵏ in two halves, as the whole may not be a number.
//
//simd:translate
func exp[T Float](y, x []T) {
	for i := range y {
		v := lane.Within(x[i], -reach[T](), reach[T]())
		k := lane.Round(v * math.Log2E)
		half := lane.Floor(k * 0.5)
		power := lane.TwoTo(half)
		y[i] = (power + power*excess(v, k)) * lane.TwoTo(k-half)
	}
}

//simd:translate
func sigmoid[T Float](y, x []T) {
	for i := range y {
		const one = 0x1p64 // so that only the quotient can be subnormal
		v := lane.AtLeast(-lane.Abs(x[i]), -reach[T]())
		k, power := lane.NearestPower(v*math.Log2E, 64)
		e := power + power*excess(v, k)
		y[i] = lane.Choose(x[i] < 0, e, one) / (one + e)
	}
}

//simd:translate
func tanh[T Float](y, x []T) {
	for i := range y {
		s := shortfall(2 * lane.Abs(x[i]))
		y[i] = signed(s/(2-s), x[i])
	}
}

//simd:translate
func erf[T Float](y, x []T) {
	for i := range y {
		y[i] = signed(shortfall(erfExponent(lane.Abs(x[i]))), x[i])
	}
}

// erfExponent is -ln(1 - erf a). The polynomials are the fits with the least relative
// error in erf: 4e-8 up to 4, and 7e-17 up to 6. Beyond, erf rounds to 1.
func erfExponent[T Float](a T) T {
	if lane.IsDouble[T]() {
		a = lane.AtMost(a, 6)
		p := -9.542040550488723e-11 + a*(8.71558264554172e-12+a*(-4.751884359584889e-13+a*1.1792529040237296e-14))
		p = 8.410542224406913e-09 + a*(7.7706122698044e-09+a*(-3.1503748488919015e-09+a*(6.80612540147506e-10+a*p)))
		p = 3.565080007739058e-06 + a*(-2.4301171158639115e-06+a*(8.53918176541909e-07+a*(-1.7419481195034398e-07+a*p)))
		p = 2.5955280643482406e-05 + a*(6.428984406147435e-05+a*(-2.932325148757691e-05+a*(2.795482103306515e-06+a*p)))
		p = -0.01912844696297413 + a*(-0.00020919523118461585+a*(0.001696210535536676+a*(-0.0005901468371090102+a*p)))
		return a + a*(0.1283791670955125+a*(0.6366197723676118+a*(0.10277260330005422+a*p)))
	}
	a = lane.AtMost(a, 4)
	p := 0.00020566079925255282 + a*(0.0012517978802201828+a*(-0.0003810233009762879+a*4.0711709847293206e-05))
	return a + a*(0.12837920703995387+a*(0.6366164974102778+a*(0.1028144034319526+a*(-0.019321686578701352+a*p))))
}

// ln takes x apart as 2ᵉ·(1+f), with f near 0, and sums the series of 2·atanh s for s = f/(2+f).
//
//simd:translate
func ln[T Float](y, x []T) {
	for i := range y {
		v, inf := x[i], lane.Infinity[T]()
		m, e := lane.Split(lane.Choose(v < 0x1p-126, v*0x1p54, v))
		e += lane.One[T](m > math.Sqrt2) - lane.Choose[T](v < 0x1p-126, 54, 0)
		e = lane.Choose(v > 0, lane.Choose(v < inf, e, inf), lane.Choose(v == 0, -inf, 0*inf))
		f := lane.Choose(m > math.Sqrt2, m*0.5, m) - 1
		s := f / (2 + f)
		z := s * s
		var p T = 2.0 / 9
		if lane.IsDouble[T]() {
			p += z * (2.0/11 + z*(2.0/13+z*(2.0/15+z*(2.0/17+z*(2.0/19+z*(2.0/21))))))
		}
		y[i] = e*ln2Head + (f - (s*(f-z*(2.0/3+z*(2.0/5+z*(2.0/7+z*p)))) - e*ln2Tail))
	}
}
