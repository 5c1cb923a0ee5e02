package yolo

import (
	"image"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/ops"
)

func loaded(t *testing.T) *Network {
	n, err := Load("")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, n.Close()) })
	return n
}

func TestProgramsAreReusedAndBounded(t *testing.T) {
	n := loaded(t)
	get := func(width int, d *detection) *program {
		p, err := n.programFor(purpose{image.Pt(width, 5), d})
		require.NoError(t, err)
		return p
	}
	above := func(score float64) *detection { return &detection{n.Head, 0.5, ops.Suppression{MinScore: &score}} }
	first, second := get(1, above(0.2)), get(1, above(0.3))
	assert.NotSame(t, first, second)
	for width := range mostPrograms - 1 {
		assert.Same(t, first, get(1, above(0.2)))
		get(1+width, nil)
	}
	assert.Len(t, n.programs, mostPrograms)
	assert.False(t, slices.Contains(n.programs, second), "the one unused for longest goes")
}

func TestFeaturesFollowEachPictureOfASize(t *testing.T) {
	n := loaded(t)
	left, right := image.NewRGBA(image.Rect(0, 0, 2, 1)), image.NewRGBA(image.Rect(0, 0, 2, 1))
	left.Pix, right.Pix = []uint8{255, 90, 0, 255, 0, 0, 0, 255}, []uint8{0, 0, 0, 255, 255, 90, 0, 255}
	features := func(img *image.RGBA, mirror bool) []float32 {
		maps, err := n.Features(img, mirror)
		require.NoError(t, err)
		return maps[0][:2000]
	}
	mirrored, plain := features(left, true), features(left, false)
	assert.NotEqual(t, mirrored, plain)
	assert.InDeltaSlice(t, mirrored, features(right, false), 1e-2)
	assert.Len(t, n.programs, 1)
}

func TestNoOpRunsOnTheHostOfAGPU(t *testing.T) {
	device, err := gpu.Open(0)
	if err != nil && os.Getenv("SPATIAL_REQUIRE_GPU") == "" {
		t.Skip(err)
	}
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, device.Close()) })
	n := loaded(t)
	n.Device = device
	p, err := n.programFor(purpose{image.Pt(640, 480), &detection{n.Head, 0.45, ops.Suppression{MinScore: new(0.25)}}})
	require.NoError(t, err)
	assert.Empty(t, p.machine.HostOps())
}
