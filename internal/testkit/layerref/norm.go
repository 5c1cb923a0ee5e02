package layerref

import "math"

// Norm normalises x, where place gives each element's set and the index of its weight and bias.
// It returns the result, and the gradients for dY.
func Norm(x, w, bias, dY []float64, epsilon float64, place func(i int) (set, weight int)) (y, dX, dW, dBias []float64) {
	y, dX, dW, dBias = make([]float64, len(x)), make([]float64, len(x)), make([]float64, len(w)), make([]float64, len(w))
	sets, weightOf := map[int][]int{}, make([]int, len(x))
	for i := range x {
		set, weight := place(i)
		sets[set], weightOf[i] = append(sets[set], i), weight
	}
	for _, members := range sets {
		mean := func(f func(i int) float64) (sum float64) {
			for _, i := range members {
				sum += f(i)
			}
			return sum / float64(len(members))
		}
		first := x[members[0]]
		excess := mean(func(i int) float64 { return x[i] - first })
		deviation := math.Sqrt(epsilon + mean(func(i int) float64 { return (x[i] - first - excess) * (x[i] - first - excess) }))
		h := func(i int) float64 { return (x[i] - first - excess) / deviation }
		g := func(i int) float64 { return dY[i] * w[weightOf[i]] }
		meanG, meanGH := mean(g), mean(func(i int) float64 { return g(i) * h(i) })
		for _, i := range members {
			c := weightOf[i]
			y[i], dX[i] = h(i)*w[c]+bias[c], (g(i)-meanG-h(i)*meanGH)/deviation
			dW[c], dBias[c] = dW[c]+dY[i]*h(i), dBias[c]+dY[i]
		}
	}
	return y, dX, dW, dBias
}

// Dropout returns the factor of element i under a key.
func Dropout(key uint64, i int, chance float64) float64 {
	seed := key + uint64(i/4096)*0x9e3779b97f4a7c15
	seed = (seed ^ seed>>30) * 0xbf58476d1ce4e5b9
	seed = (seed ^ seed>>27) * 0x94d049bb133111eb
	seed ^= seed >> 31
	h := uint32(i%4096)*0x61c88647 + uint32(seed)
	h = (h^h>>16)*0x21f0aaad + uint32(seed>>32)
	h = (h ^ h>>15) * 0x735a2d97
	if float64(h>>8) < math.Round(chance*(1<<24)) {
		return 0
	}
	return 1 / (1 - chance)
}

// CrossEntropy returns the mean loss of (items, classes, pixels) logits over the labels that are not ignored, and its gradient.
func CrossEntropy(logits []float64, labels []int, classes, pixels, ignored int) (loss float64, dLogits []float64) {
	dLogits, count := make([]float64, len(logits)), 0.0
	for _, label := range labels {
		if label != ignored {
			count++
		}
	}
	for i, label := range labels {
		if label == ignored {
			continue
		}
		at := func(c int) int { return (i/pixels*classes+c)*pixels + i%pixels }
		top, sum := math.Inf(-1), 0.0
		for c := range classes {
			top = max(top, logits[at(c)])
		}
		for c := range classes {
			sum += math.Exp(logits[at(c)] - top)
		}
		for c := range classes {
			dLogits[at(c)] = math.Exp(logits[at(c)]-top) / sum / count
		}
		loss, dLogits[at(label)] = loss+top-logits[at(label)]+math.Log(sum), dLogits[at(label)]-1/count
	}
	return loss / count, dLogits
}
