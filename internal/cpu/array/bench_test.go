package array

import "testing"

// BenchmarkLoops times each function on one row, which stays in the nearest cache.
func BenchmarkLoops(b *testing.B) {
	x, y := make([]float32, rowLength), make([]float32, rowLength)
	for i := range x {
		x[i] = float32(i+1) / 300
	}
	for _, name := range []string{"mul", "greatest", "exp", "sigmoid", "tanh", "erf", "ln"} {
		f := Loop(name)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				call(f, y, x, x)
			}
		})
	}
}
