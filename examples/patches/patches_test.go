package main

import (
	"image"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/examples/internal/picture"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

func command(args string) error { return run(strings.Fields(args), io.Discard, io.Discard) }

func TestPatchesRunsWithoutArguments(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, command(""))
	for _, name := range []string{"patches.npy", "patches.png", "rotated.png"} {
		assert.FileExists(t, "out/patches/"+name)
	}
}

func TestPatchesOfATurnedPhotographMatch(t *testing.T) {
	img, points, err := load(nil)
	require.NoError(t, err)
	j, _, err := parse(nil)
	require.NoError(t, err)
	original, err := j.cut(img, points, io.Discard)
	require.NoError(t, err)

	// A quarter turn moves whole pixels. Any other interpolates once more.
	for degrees, most := range map[float64]float64{90: 0.01, 30: 5, -137: 5} {
		j.rotate = degrees
		turned, err := j.cutTurned(original, io.Discard)
		require.NoError(t, err)
		differences := j.compare(original, turned)
		require.Len(t, differences, len(points)/4)
		assert.Less(t, slices.Max(differences), most, degrees)

		// Keypoints that keep their angles do not match.
		for k := 3; k < len(points); k += 4 {
			turned.points[k] = points[k]
		}
		turned, err = j.cut(turned.img, turned.points, io.Discard)
		require.NoError(t, err)
		assert.Greater(t, slices.Max(j.compare(original, turned)), 30.0, degrees)
	}
}

func TestPatchesFromFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, picture.Save("patches.png", &image.Gray{Pix: []uint8{1, 2, 3, 4}, Stride: 2, Rect: image.Rect(0, 0, 2, 2)}))
	require.NoError(t, os.WriteFile("k.csv", []byte("0.5,0.5,2,0\n0.5,0.5,2,90\n1e30,9,1e20,0\n"), 0o600))
	require.NoError(t, command("patches.png k.csv -size 2 -magnification 1"))
	got, err := npy.Load("out/patches/patches.npy")
	require.NoError(t, err)
	assert.Equal(t, []int{3, 1, 2, 2}, got.Shape)
	assert.InDeltaSlice(t, []float32{1, 2, 3, 4, 2, 4, 1, 3, 2, 2, 4, 4}, got.Data, 1e-5)

	require.NoError(t, os.WriteFile("bad.csv", []byte("1,2,3,4\n1,2,?,4\n"), 0o600))
	require.NoError(t, os.WriteFile("many.csv", []byte(strings.Repeat("1,2,3,4\n", 200)), 0o600))
	for args, message := range map[string]string{
		"patches.png":                        "want a picture and a CSV",
		"patches.png k.csv -out .":           "would overwrite the input patches.png",
		"patches.png bad.csv":                `bad.csv: line 2: size is "?"`,
		"patches.png many.csv -size 4096":    "over the limit",
		"patches.png k.csv -magnification 0": "magnification",
	} {
		assert.ErrorContains(t, command(args), message)
	}
}
