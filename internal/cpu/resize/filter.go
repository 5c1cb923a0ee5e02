package resize

import "math"

// A filter resizes one axis. Output i is a weighted sum of neighbouring pixels from first[i] on.
type filter struct {
	first, ends []int // ends[i] is where its weights end
	weights     []float32
	longest     int
	sums        []float64
}

// fit makes the filter from in pixels to out. Each output is the mean of evenly spread bilinear
// samples, which are clamped to the outer pixels: one, or as many as kernels.Sampling.Antialias says.
func (f *filter) fit(in, out int, antialias bool) {
	f.first, f.ends, f.weights, f.longest = f.first[:0], f.ends[:0], f.weights[:0], 0
	samples := 1
	if antialias {
		samples = max(1, int(math.Ceil(float64(in)/float64(out)-1.0/16)))
	}
	for i := range out {
		f.sums = f.sums[:0]
		first := 0
		for s := range samples {
			// One division, so that a position on a pixel's centre is exact and has one tap.
			x := (float64(i)*float64(samples)+float64(s)+0.5)*float64(in)/(float64(out)*float64(samples)) - 0.5
			x = min(max(x, 0), float64(in-1))
			pixel := int(x)
			if s == 0 {
				first = pixel
			}
			f.add(pixel-first, 1-(x-float64(pixel)))
			f.add(pixel-first+1, x-float64(pixel))
		}
		for _, sum := range f.sums {
			f.weights = append(f.weights, float32(sum/float64(samples)))
		}
		f.first, f.ends, f.longest = append(f.first, first), append(f.ends, len(f.weights)), max(f.longest, len(f.sums))
	}
}

func (f *filter) add(tap int, weight float64) {
	if weight == 0 {
		return
	}
	for len(f.sums) <= tap {
		f.sums = append(f.sums, 0)
	}
	f.sums[tap] += weight
}

// taps returns the first pixel and the weights of output i.
func (f *filter) taps(i int) (first int, weights []float32) {
	if i == 0 {
		return f.first[0], f.weights[:f.ends[0]]
	}
	return f.first[i], f.weights[f.ends[i-1]:f.ends[i]]
}

// A table is a filter as resampleRow takes it: every output has as many taps, all in the row.
type table struct {
	first   []int
	weights []float32
	taps    int
}

func (t *table) fit(f *filter, in int) {
	n := (len(f.first) + lanes - 1) / lanes * lanes
	t.first, t.weights, t.taps = resized(t.first, n), resized(t.weights, n*f.longest), f.longest
	clear(t.first)
	clear(t.weights)
	for x := range f.first {
		first, weights := f.taps(x)
		t.first[x] = min(first, in-t.taps)
		for i, w := range weights {
			t.weights[(x/lanes*t.taps+first-t.first[x]+i)*lanes+x%lanes] = w
		}
	}
}

// resized returns n elements, of any value, in the memory of s if they fit.
func resized[E any](s []E, n int) []E {
	if n <= cap(s) {
		return s[:n]
	}
	return make([]E, n)
}
