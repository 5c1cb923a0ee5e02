package spline

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBendEqualsItsFormula(t *testing.T) {
	require.Zero(t, bend(0))
	rng := rand.New(rand.NewPCG(1, 0))
	for range 20000 {
		squared := math.Exp(60*rng.Float64() - 30)
		log := math.Log(squared)
		require.InDelta(t, squared*log/2, bend(squared), 5e-16*squared*max(1, math.Abs(log)))
	}
}
