package golden

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

func TestDisplaceEqualsPyTorch(t *testing.T) {
	arrays, err := npy.LoadArchive("testdata/fields.npz")
	require.NoError(t, err)
	eachCase(t, "fields.npz", func(t *testing.T, c recorded, reference bool) {
		upstream := arrays[strings.Fields(c.name)[1]+"Upstream"]
		checkDisplace[float32](t, c, upstream, reference, 1e-5)
		checkDisplace[float64](t, c, upstream, reference, 1e-13)
	})
}

func checkDisplace[T kernels.Float](t *testing.T, c recorded, upstream npy.Array, reference bool, tolerance float64) {
	src, flow, dst, dSrc, dFlow := view[T](c.src), view[T](c.guide), blank[T](c.want), blank[T](c.dSrc), blank[T](c.dGuide)
	require.NoError(t, pick(reference, ref.Displace[T, T, T], kernels.Displace[T, T, T])(dst, src, flow, c.sampling))
	require.NoError(t, pick(reference, ref.DisplaceGrad[T], kernels.DisplaceGrad[T])(dSrc, dFlow, view[T](upstream), src, flow, c.sampling))
	near(t, "dst", c.want, dst.Data, tolerance, 0)
	near(t, "dSrc", c.dSrc, dSrc.Data, tolerance, 0)
	near(t, "dFlow", c.dGuide, dFlow.Data, tolerance, 0)
}

func TestSmoothnessPenaltyEqualsPyTorch(t *testing.T) {
	arrays, err := npy.LoadArchive("testdata/fields.npz")
	require.NoError(t, err)
	for _, name := range []string{"image", "volume"} {
		for _, reference := range []bool{false, true} {
			field, dField := view[float64](arrays[name+"Flow"]), blank[float64](arrays[name+"Flow"])
			penalty, err := pick(reference, ref.SmoothnessPenalty[float64], kernels.SmoothnessPenalty[float64])(field)
			require.NoError(t, err)
			near(t, name, arrays[name+"Penalty"], []float64{penalty}, 1e-13, 0)
			require.NoError(t, pick(reference, ref.SmoothnessPenaltyGrad[float64], kernels.SmoothnessPenaltyGrad[float64])(dField, 1, field))
			near(t, name, arrays[name+"Penalty:dField"], dField.Data, 1e-14, 0)
		}
	}
}
