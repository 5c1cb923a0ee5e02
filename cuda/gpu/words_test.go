package gpu_test

import (
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func TestSamplersOf16BitsMatchTheReference(t *testing.T) {
	for seed := range uint64(12) {
		samplersOnDevice[uint16, uint16](t).Check(t, seed)
		samplersOnDevice[int16, int16](t).Check(t, 100+seed)
		samplersOnDevice[kernels.Float16, kernels.Float16](t).Check(t, 200+seed)
		samplersOnDevice[float32, int16](t).Check(t, 300+seed)
	}
}

func TestNearestModesKeepTheBitsOfHalves(t *testing.T) {
	cases.KeepsBits(t, samplersOnDevice[kernels.Float16, kernels.Float16](t))
}
