//go:build emulator

package gpu_test

import (
	"fmt"
	"hash"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/internal/testkit/graphtest"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/ops"
	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// outcomes counts the different results of f under several orders of the blocks and threads.
func outcomes[T any](f func() []T) int {
	seen := map[string]bool{}
	for seed := range uint64(4) {
		emulator.Seed(seed)
		seen[fmt.Sprint(f())] = true
	}
	return len(seen)
}

func TestDeterministicGradientsRepeatWhereOthersDoNot(t *testing.T) {
	t.Run("float32", checkOrders[float32])
	t.Run("float64", checkOrders[float64])
}

func checkOrders[T kernels.Float](t *testing.T) {
	type view = kernels.View[T]
	const n = 12
	g, none := gradientsOnDevice[T](t), view{}
	src, dDst, grid := noise[T](0, 1, 1, 2, 6, 7), noise[T](-1, 1, n, 2, 9, 9), noise[T](-1, 1, 1, 9, 9, 2)
	items, theta, points := noise[T](0, 1, n, 2, 6, 7), noise[T](-1, 1, 1, 2, 3), noise[T](1, 5, 1, 4)
	volumes, dVolumes := noise[T](0, 1, n, 1, 3, 4, 5), noise[T](-1, 1, n, 1, 4, 4, 4)
	boxes, cubic := noise[T](1, 4, 1, n, 4), sampling{Mode: kernels.Bicubic, Antialias: true}
	for _, c := range []struct {
		name string
		like view
		run  func(result view) error
	}{
		{"a grid's source", items, func(r view) error { return g.GridSample(r, none, dDst, items, grid, sampling{}) }},
		{"a shared grid", grid, func(r view) error { return g.GridSample(none, r, dDst, items, grid, sampling{}) }},
		{"theta", theta, func(r view) error { return g.Warp(none, r, dDst, items, theta, sampling{}) }},
		{"a flow's source", items, func(r view) error { return g.Displace(r, none, dDst, items, noise[T](-2, 2, n, 2, 9, 9), sampling{}) }},
		{"antialiased theta", theta, func(r view) error { return g.Warp(none, r, dDst, items, theta, cubic) }},
		{"an antialiased source", items, func(r view) error { return g.Warp(r, none, dDst, items, theta, cubic) }},
		{"a volume", volumes, func(r view) error { return g.Warp(r, none, dVolumes, volumes, noise[T](-1, 1, 1, 3, 4), sampling{}) }},
		{"keypoints", points, func(r view) error { return g.Patches(none, r, dDst, items, points, 1, sampling{}) }},
		{"the patches' source", src, func(r view) error { return g.Patches(r, none, dDst, src, noise[T](1, 5, n, 4), 1, sampling{}) }},
		{"RoIAlign", src, func(r view) error {
			return regionsOnDevice[T](t).Backward(r, none, dDst, src, boxes, nil, kernels.Pooling{Format: kernels.XYWH})
		}},
		{"AffineGrid", theta, func(r view) error {
			return mirrored(t, r, func(q gpu.Queue, r gpu.View[T]) error {
				return gpu.AffineGridGrad(q, r, mirror(t, noise[T](-1, 1, 1, 40, 200, 2)), sampling{})
			})
		}},
		{"Gather", noise[T](0, 1, 1, 1, 4), func(r view) error {
			return mirrored(t, r, func(q gpu.Queue, r gpu.View[T]) error {
				return gpu.GatherGrad(q, r, mirror(t, boxes), arrayOf(t, make([]int, n), 1, n).dev)
			})
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := func() []T {
				r := noise[T](0, 1, c.like.Shape...)
				require.NoError(t, c.run(r))
				return r.Data
			}
			assert.Greater(t, outcomes(result), 1, "with atomics")
			usual := result()
			deterministic(t)
			assert.Equal(t, 1, outcomes(result))
			assert.InDeltaSlice(t, usual, result(), 1e-5*float64(max(slices.Max(usual), -slices.Min(usual))))
		})
	}
}

func TestDeterministicDeformableOpsAndSplatRepeat(t *testing.T) {
	b := graphtest.New(G.Float32, 1)
	x, image := b.Input("x", -1, 1, 1, 6, 1, 2), b.Input("image", -1, 1, 1, 2, 12, 12)
	attended := G.Must(ops.DeformAttention(x, b.Input("at", 0, 1, 1, 150, 1, 1, 2, 2), b.Input("weights", 0, 1, 1, 150, 1, 1, 2), [][]int{{2, 3}}))
	convolved := G.Must(nn.DeformConv(image, b.Input("offset", -4, 4, 1, 8, 11, 11), nil, b.Input("w", -1, 1, 1, 2, 2, 2), nil, nn.Window{}))
	results, err := G.Grad(G.Must(G.Add(G.Must(ops.Sum(attended)), G.Must(ops.Sum(convolved)))), x, image)
	require.NoError(t, err)
	results = append(results, G.Must(ops.Splat(b.Input("frame", 0, 1, 1, 1, 20, 20), b.Input("flow", -30, 30, 1, 2, 20, 20), ops.Sampling{Padding: ops.Border})))
	m := graphtest.Machine(t, b.Graph, gputest.Open(t))
	for _, repeats := range []bool{false, true} {
		if repeats {
			deterministic(t)
		}
		for _, n := range results {
			assert.Equal(t, repeats, outcomes(func() []float64 {
				require.NoError(t, m.RunAll())
				return graphtest.Elements(t, n.Value())
			}) == 1, n)
		}
	}
}

// A hostNeg is a user's own op, which runs on the host and so parts two programs on the device.
type hostNeg struct{ G.Op }

func (hostNeg) String() string        { return "hostNeg" }
func (hostNeg) WriteHash(h hash.Hash) { _, _ = h.Write([]byte("hostNeg")) }
func (hostNeg) Hashcode() uint32      { return 1 }
func (hostNeg) OverwritesInput() int  { return -1 }
func (hostNeg) DiffWRT(int) []bool    { return []bool{true} }

func (o hostNeg) SymDiff(_ G.Nodes, _, grad *G.Node) (G.Nodes, error) {
	d, err := G.ApplyOp(o, grad)
	return G.Nodes{d}, err
}

func negatedOnHost(x *G.Node) *G.Node {
	other := G.NewTensor(G.NewGraph(), x.Dtype(), x.Dims(), G.WithShape(x.Shape()...))
	return G.Must(G.ApplyOp(hostNeg{G.Must(G.Neg(other)).Op()}, x))
}

func TestDeterministicReachesMachinesThatHaveRun(t *testing.T) {
	gputest.Open(t)
	before := emulator.Held()
	d, err := gpu.Open(0)
	require.NoError(t, err)
	b := graphtest.New(G.Float32, 1)
	x, theta := b.Input("x", 0, 1, 2, 2, 12, 12), b.Input("theta", -1, 1, 1, 2, 3)
	// The later program has the larger sums, and so moves those of the earlier.
	small := negatedOnHost(G.Must(ops.Warp(x, theta, []int{7, 7}, ops.Sampling{})))
	grads, err := G.Grad(G.Must(ops.Sum(G.Must(G.Tanh(G.Must(ops.Warp(small, theta, []int{20, 20}, ops.Sampling{})))))), x, theta)
	require.NoError(t, err)
	m := graphtest.Machine(t, b.Graph, d)
	require.NotEmpty(t, m.HostOps())
	run := func() []float64 {
		require.NoError(t, m.RunAll())
		return append(graphtest.Elements(t, grads[0].Value()), graphtest.Elements(t, grads[1].Value())...)
	}
	for range 2 {
		assert.Greater(t, outcomes(run), 1)
		usual := run()
		d.SetDeterministic(true)
		assert.Equal(t, 1, outcomes(run))
		counts := emulator.Count(func() { graphtest.Close(t, usual, run(), 1e-5) })
		assert.Positive(t, counts.GraphLaunches)
		assert.Zero(t, counts.Allocations)
		d.SetDeterministic(false)
	}
	require.NoError(t, m.Close())
	require.NoError(t, d.Close())
	assert.Equal(t, before, emulator.Held())
}

func TestDeterministicCostsWhatTheManualSays(t *testing.T) {
	src, dSrc, dDst := random(t, 0, 1, 2, 3, 4, 5), random(t, 0, 1, 2, 3, 4, 5), random(t, 0, 1, 2, 3, 2, 2)
	theta, dTheta, before := random(t, 0, 1, 2, 2, 3), random(t, 0, 1, 2, 2, 3), emulator.Held()
	d, err := gpu.Open(0)
	require.NoError(t, err)
	both := func() {
		require.NoError(t, gpu.WarpGrad(d.Queue(), dSrc.dev, dTheta.dev, dDst.dev, src.dev, theta.dev, sampling{}))
	}
	assert.Equal(t, emulator.Counts{Launches: 2}, emulator.Count(both))
	d.SetDeterministic(true)
	both()
	assert.Equal(t, emulator.Counts{Launches: 5}, emulator.Count(both))
	assert.Equal(t, 16*(dSrc.dev.Len+dTheta.dev.Len), emulator.Held().Bytes-before.Bytes)

	huge := gpu.ViewOf[float32](dSrc.dev.Ptr+1<<40, 2, 3, 1<<14, 1<<14)
	err = gpu.WarpGrad(d.Queue(), huge, gpu.View[float32]{}, dDst.dev, gpu.ViewOf[float32](huge.Ptr+1<<40, huge.Shape...), theta.dev, sampling{})
	require.ErrorIs(t, err, gpu.ErrOutOfMemory)
	both()
	require.NoError(t, d.Close())
	assert.Equal(t, before, emulator.Held())
}
