package gpu_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func TestDisplaceEqualsTheCPUs(t *testing.T) {
	q := gputest.Open(t).Queue()
	for _, c := range []struct {
		batch, height, width int
		reach                float32
	}{{2, 5, 9, 4}, {7, 1, 3, 4}, {2, 5, 9, 1e8}, {1, 1, 20_000, 4}} {
		s, src := kernels.Sampling{Mode: kernels.Bicubic, Padding: kernels.Wrap}, random(t, 0, 1, 1, 1, 6, 7)
		flow, dFlow := random(t, -c.reach, c.reach, c.batch, 2, c.height, c.width), random(t, 0, 1, c.batch, 2, c.height, c.width)
		dst, dDst := random(t, 0, 1, c.batch, 1, c.height, c.width), random(t, -1, 1, c.batch, 1, c.height, c.width)
		require.NoError(t, errors.Join(
			gpu.Displace(q, dst.dev, src.dev, flow.dev, s),
			kernels.Displace(dst.host, src.host, flow.host, s),
			gpu.DisplaceGrad(q, gpu.View[float32]{}, dFlow.dev, dDst.dev, src.dev, flow.dev, s),
			kernels.DisplaceGrad(kernels.View[float32]{}, dFlow.host, dDst.host, src.host, flow.host, s),
		))
		require.InDeltaSlice(t, dst.host.Data, download(t, dst.dev), 2e-5, c)
		require.InDeltaSlice(t, dFlow.host.Data, download(t, dFlow.dev), 2e-5, c)
	}
}
