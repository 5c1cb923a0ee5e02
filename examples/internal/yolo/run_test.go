package yolo

import (
	"image"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/examples/internal/modfile"
	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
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
	get := func(d *detection) *program {
		p, err := n.programFor(d)
		require.NoError(t, err)
		return p
	}
	above := func(score float64) *detection {
		return &detection{n.Head, 0.5, ops.Suppression{MinScore: &score}, false}
	}
	first, second := get(above(0.2)), get(above(0.3))
	assert.NotSame(t, first, second)
	for i := range mostPrograms - 1 {
		assert.Same(t, first, get(above(0.2)))
		get(above(0.5 + float64(i)/10))
	}
	assert.Len(t, n.programs, mostPrograms)
	assert.False(t, slices.Contains(n.programs, second), "the one unused for longest goes")
}

func TestFeaturesFollowEachPicture(t *testing.T) {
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
	for _, head := range []Head{n.Head, withRefiner(t, n.Head)} {
		p, err := n.programFor(&detection{head, 0.45, ops.Suppression{MinScore: new(0.25), MaxOutput: firstRefined}, false})
		require.NoError(t, err)
		assert.Empty(t, p.machine.HostOps())
	}
}

// withRefiner adds one that moves every right side by a unit.
func withRefiner(t *testing.T, h Head) Head {
	g := G.NewGraph()
	r, err := NewRefiner(G.Nodes{nil, G.NewTensor(g, G.Float32, 4, G.WithShape(1, 384, 26, 26))}, G.NewTensor(g, G.Float32, 3, G.WithShape(1, 1, 4)), 1)
	require.NoError(t, err)
	r.Weights[5].Value().Data().([]float32)[2] = 1
	h.weights = maps.Clone(h.weights)
	maps.Copy(h.weights, HeadOf(nil, r.Weights...).weights)
	return h
}

func TestRefinerKeepsMoreBoxesThanItsFirstRoom(t *testing.T) {
	path, err := modfile.Gorgonia.Find(DataFolder + "dog_416x416.jpg")
	require.NoError(t, err)
	photo, err := picture.Load(path)
	require.NoError(t, err)
	n := loaded(t)
	want, err := n.Detect(photo, 1, ops.Suppression{MinScore: new(0.0), MaxOutput: 1353})
	require.NoError(t, err)
	n.Head = withRefiner(t, n.Head)
	got, err := n.Detect(photo, 1, ops.Suppression{MinScore: &want[1352].Score})
	require.NoError(t, err)
	assert.Len(t, got, 1352)
}

func TestRefinerMovesTheKeptBoxes(t *testing.T) {
	path, err := modfile.Gorgonia.Find(DataFolder + "dog_416x416.jpg")
	require.NoError(t, err)
	photo, err := picture.Load(path)
	require.NoError(t, err)
	n, s, file := loaded(t), ops.Suppression{MinScore: new(0.25)}, filepath.Join(t.TempDir(), "head.npz")
	want, err := n.Detect(photo, 0.45, s)
	require.NoError(t, err)
	require.NoError(t, withRefiner(t, n.Head).Save(file))
	n.Head, err = LoadHead(file)
	require.NoError(t, err)
	got, err := n.Detect(photo, 0.45, s)
	require.NoError(t, err)
	require.Len(t, got, len(want))
	for i, o := range want {
		o.Box[2] += MoveUnit * (o.Box[2] - o.Box[0])
		assert.InDeltaSlice(t, o.Box[:], got[i].Box[:], 1e-3)
		assert.Equal(t, o.Label, got[i].Label)
	}

	delete(n.Head.weights, "refiner.hidden.bias")
	require.NoError(t, n.Head.Save(file))
	_, err = LoadHead(file)
	require.ErrorContains(t, err, "refiner.hidden.bias")
}
