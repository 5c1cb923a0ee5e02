package adam

import "github.com/gorgonia-spatial/spatial/internal/simd/lane"

// update is the formula of Update. The conversions forbid fusing.
//
//simd:translate
func update[T lane.Float](w, mean, square, gradient []T, clip, keep, rate, epsilon, tiny T) {
	for i := range w {
		g := T(clip * gradient[i])
		h := flush(g, tiny)
		m := flush(mean[i]+T((1-beta1)*(g-mean[i])), tiny*tiny)
		v := flush(T(beta2*square[i])+T((1-beta2)*(h*h)), tiny*tiny)
		mean[i], square[i] = m, v
		w[i] = T(keep*w[i]) - T(rate*(m/(lane.Sqrt(v)+epsilon)))
	}
}

// squares sums those of scale·x.
//
//simd:translate
func squares[T lane.Float](x []T, scale, tiny T) (sum T) {
	for _, v := range x {
		h := flush(scale*v, tiny)
		sum += h * h
	}
	return sum
}

func flush[T lane.Float](x, limit T) T {
	if lane.Abs(x) < limit {
		return 0
	}
	return x
}
