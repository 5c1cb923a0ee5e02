package iou

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSeriesEqualPackageMath(t *testing.T) {
	for degrees := -45.0; degrees <= 45; degrees += 0.037 {
		sin, cos := sincos(degrees)
		require.InDelta(t, math.Sin(degrees*math.Pi/180), sin, 3e-16)
		require.InDelta(t, math.Cos(degrees*math.Pi/180), cos, 3e-16)
	}
	for iou := 0.0; iou <= 1; iou += 0x1p-10 {
		for _, sigma := range []float64{0x1p-9, 0.125, 0.5, 1024} {
			require.InEpsilon(t, math.Exp(-iou*iou/sigma), Gaussian(iou, sigma), 5e-16)
		}
	}
	assert.Equal(t, 1.0, Gaussian(0, 1e-320))
	assert.Zero(t, Gaussian(1, 1e-320))
}

type numbers [5]float64

func (n numbers) iou(o numbers) float64 {
	a, b := NewRotated(n[0], n[1], n[2], n[3], n[4]), NewRotated(o[0], o[1], o[2], o[3], o[4])
	return a.IoU(&b)
}

type (
	rat   = *big.Rat
	point [2]rat
)

func ratOf(x float64) rat { return new(big.Rat).SetFloat64(x) }
func add(a, b rat) rat    { return new(big.Rat).Add(a, b) }
func sub(a, b rat) rat    { return new(big.Rat).Sub(a, b) }
func mul(a, b rat) rat    { return new(big.Rat).Mul(a, b) }
func quo(a, b rat) rat    { return new(big.Rat).Quo(a, b) }

// exactTurn returns a point of the unit circle that is within 10⁻¹⁶ of the angle.
func exactTurn(degrees float64) (sin, cos rat) {
	rest := math.Remainder(degrees, 90)
	tangent, one := ratOf(math.Tan(rest*math.Pi/360)), ratOf(1)
	square := mul(tangent, tangent)
	sin, cos = quo(add(tangent, tangent), add(one, square)), quo(sub(one, square), add(one, square))
	for range int(math.Round((degrees-rest)/90)) & 3 {
		sin, cos = cos, new(big.Rat).Neg(sin)
	}
	return sin, cos
}

func (n numbers) corners() (corners []point) {
	sin, cos := exactTurn(n[4])
	for _, sign := range [][2]float64{{1, 1}, {-1, 1}, {-1, -1}, {1, -1}} {
		u, v := ratOf(sign[0]*n[2]/2), ratOf(sign[1]*n[3]/2)
		corners = append(corners, point{add(ratOf(n[0]), sub(mul(u, cos), mul(v, sin))), add(ratOf(n[1]), add(mul(u, sin), mul(v, cos)))})
	}
	return corners
}

// cross is twice the signed area of a triangle.
func cross(o, p, q point) rat {
	return sub(mul(sub(p[0], o[0]), sub(q[1], o[1])), mul(sub(p[1], o[1]), sub(q[0], o[0])))
}

func doubleArea(polygon []point) rat {
	sum := new(big.Rat)
	for i := 2; i < len(polygon); i++ {
		sum = add(sum, cross(polygon[0], polygon[i-1], polygon[i]))
	}
	return sum
}

// exactIoU cuts one box by each side of the other, in rational arithmetic.
func exactIoU(a, b numbers) float64 {
	polygon, knife := a.corners(), b.corners()
	both := add(doubleArea(polygon), doubleArea(knife))
	for i, from := range knife {
		var inside []point
		for j, p := range polygon {
			q := polygon[(j+1)%len(polygon)]
			here, next := cross(from, knife[(i+1)%4], p), cross(from, knife[(i+1)%4], q)
			if here.Sign() >= 0 {
				inside = append(inside, p)
			}
			if here.Sign()*next.Sign() < 0 {
				share := quo(here, sub(here, next))
				inside = append(inside, point{add(p[0], mul(share, sub(q[0], p[0]))), add(p[1], mul(share, sub(q[1], p[1])))})
			}
		}
		polygon = inside
	}
	iou, _ := quo(doubleArea(polygon), sub(both, doubleArea(polygon))).Float64()
	return iou
}

func TestRotatedIoUEqualsExactArithmetic(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	in := func(low, high float64) float64 { return low + (high-low)*rng.Float64() }
	whole := func(n int) float64 { return float64(rng.IntN(n)) }
	some := func() numbers { return numbers{in(0, 4), in(0, 4), in(1, 6), in(1, 6), in(-400, 400)} }
	for name, c := range map[string]struct {
		pair      func() (a, b numbers)
		tolerance float64
	}{
		"any": {func() (a, b numbers) { return some(), some() }, 1e-15},
		"nearly identical": {func() (a, b numbers) {
			a = some()
			b = a
			b[rng.IntN(5)] += math.Pow(10, in(-15, -3))
			return a, b
		}, 1e-15},
		"a shared edge": {func() (a, b numbers) {
			a = some()
			sin, cos := math.Sincos(a[4] * math.Pi / 180)
			shift := a[2] / (1 + whole(2))
			return a, numbers{a[0] + shift*cos, a[1] + shift*sin, a[2], a[3], a[4] + 180*whole(2) + 1e-13*whole(2)}
		}, 1e-15},
		"multiples of 45°": {func() (a, b numbers) {
			box := func() numbers { return numbers{whole(3), whole(3), 1 + whole(4), 1 + whole(4), 45 * (whole(20) - 10)} }
			return box(), box()
		}, 1e-15},
		"small and near 100,000": {func() (a, b numbers) {
			box := func() numbers {
				return numbers{1e5 + in(0, 0.02), in(0, 0.02) - 1e5, in(0.01, 0.05), in(0.01, 0.05), in(0, 360)}
			}
			return box(), box()
		}, 1e-15},
		// The error in an angle is magnified by the ratio of the sides.
		"slivers of a million to one": {func() (a, b numbers) {
			a = numbers{1, 2, 1000, 0.001, in(0, 360)}
			return a, numbers{1 + in(0, 0.001), 2, in(500, 1000), 0.001, a[4] + math.Pow(10, in(-6, 1))}
		}, 1e-10},
		"a speck on an edge": {func() (a, b numbers) {
			return numbers{0, 0, 1000, 1000, 90 * whole(4)}, numbers{500, in(0, 501), 0.001, 0.002, in(0, 360)}
		}, 1e-20},
	} {
		largest, overlaps := 0.0, 0
		for range 40 {
			a, b := c.pair()
			got, want := a.iou(b), exactIoU(a, b)
			require.InDelta(t, want, got, c.tolerance, "%s: %v %v", name, a, b)
			require.Equal(t, got, b.iou(a), "%s: %v %v", name, a, b)
			if largest = max(largest, math.Abs(got-want)); want > 0 {
				overlaps++
			}
		}
		assert.Greater(t, overlaps, 10, name)
		t.Logf("%s: the largest error is %.2g", name, largest)
	}
}

func TestRotatedIoUStaysInRange(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	values := []float64{0, 1, -3, 45, 90, 1e5, 0.1, 5e-324, 1e-160, 1e-30, 1e30, 1e150, 0x1p500, math.MaxFloat64, math.Inf(1), math.NaN()}
	some := func() (n numbers) {
		for i := range n {
			n[i] = values[rng.IntN(len(values))] * []float64{1, -1, rng.Float64()}[rng.IntN(3)]
		}
		return n
	}
	for range 100_000 {
		a, b := some(), some()
		own := 0.0
		if NewRotated(a[0], a[1], a[2], a[3], a[4]).Area > 0 {
			own = 1
		}
		if iou := a.iou(b); !(iou >= 0 && iou <= 1) || iou != b.iou(a) || a.iou(a) != own {
			t.Fatalf("%v and %v have IoUs %v and %v, and the first %v with itself", a, b, iou, b.iou(a), a.iou(a))
		}
	}
}

// A processor or compiler that fused any step would change this sum of bits.
func TestBitsAreTheSameEverywhere(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	some := func() (n numbers) {
		for i, size := range []int{4000, 4000, 6000, 6000, 360_000} {
			n[i] = float64(1+rng.IntN(size)) / 1000
		}
		return n
	}
	var sum uint64
	for range 5000 {
		iou := some().iou(some())
		sum = sum*31 + math.Float64bits(iou) + math.Float64bits(Gaussian(iou, 0.3))
	}
	assert.Equal(t, uint64(0xed2b09500227af0d), sum)
}
