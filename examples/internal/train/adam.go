package train

import "math"

// Adam's usual constants.
const beta1, beta2, epsilon = 0.9, 0.999, 1e-8

// tiny is added to each gradient. Without it the averages of a dead unit would decay
// into subnormal numbers, on which some CPUs are a hundred times slower.
const tiny = 1e-15

// moments are the running averages of one weight's gradient and of its square.
type moments struct{ mean, square []float32 }

// update takes the step-th step of Adam, counting from 1, in one pass over memory.
func (m moments) update(w, g []float32, step int, rate, decay float64) {
	// The averages start at 0. Correcting for that only rescales rate and epsilon.
	root := math.Sqrt(1 - math.Pow(beta2, float64(step)))
	keep, r, e := float32(1-rate*decay), float32(rate*root/(1-math.Pow(beta1, float64(step)))), float32(epsilon*root)
	n := len(w) &^ 7
	if n > 0 {
		adamVectors(w[:n], m.mean[:n], m.square[:n], g[:n], keep, r, beta1, beta2, e, tiny)
	}
	adamGo(w[n:], m.mean[n:], m.square[n:], g[n:], keep, r, beta1, beta2, e, tiny)
}

var adamVectors = adamGo

func adamGo(w, mean, square, g []float32, keep, rate, beta1, beta2, epsilon, tiny float32) {
	for i := range w {
		x := g[i] + tiny
		mean[i] = x + beta1*(mean[i]-x)
		square[i] = x*x + beta2*(square[i]-x*x)
		w[i] = keep*w[i] - rate*mean[i]/(float32(math.Sqrt(float64(square[i])))+epsilon)
	}
}
