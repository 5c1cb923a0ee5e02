package layer

import (
	"math/rand/v2"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A Distribution has up to two parameters, A and B.
type Distribution int

// The distributions.
const (
	Uniform  Distribution = iota // from A to B
	Gaussian                     // with the mean A and the deviation B
	Binomial                     // of A trials with the chance B
)

// Noise takes a key, and gives random numbers that follow from it.
type Noise struct {
	op.NoDerivative
	Distribution Distribution
	A, B         float64
}

// Run implements [op.Kernel].
func (k Noise) Run(c op.Args) error {
	source := rand.New(rand.NewPCG(uint64(op.Data[int64](c.In[0])[0]), 0))
	draw := [...]func() float64{
		Uniform:  func() float64 { return k.A + (k.B-k.A)*source.Float64() },
		Gaussian: func() float64 { return k.A + k.B*source.NormFloat64() },
		Binomial: func() (successes float64) {
			for range int(k.A) {
				if source.Float64() < k.B {
					successes++
				}
			}
			return successes
		},
	}[k.Distribution]
	values := make([]float64, c.Out[0].Size())
	for i := range values {
		values[i] = draw()
	}
	c.Out[0].SetFloats(values)
	return nil
}
