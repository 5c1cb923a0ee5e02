package promises

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

const root = "../../.."

// programs is the folder of the built examples.
var programs string

func TestMain(m *testing.M) {
	defer func() { _ = os.RemoveAll(programs) }()
	m.Run()
}

var buildExamples = sync.OnceValue(func() (err error) {
	if programs, err = os.MkdirTemp("", "examples"); err != nil {
		return err
	}
	// The go command reuses a test's result until a file that the test itself looked at changes.
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "out"):
			return filepath.SkipDir
		case strings.HasSuffix(path, ".go"):
			_, err = os.Stat(path)
		}
		return err
	})
	if err != nil {
		return err
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", programs, root+"/examples/stn", root+"/examples/detector")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// run runs an example in testdata.
func run(t *testing.T, example string, args ...string) {
	t.Helper()
	require.NoError(t, buildExamples())
	cmd := exec.Command(filepath.Join(programs, example), args...)
	cmd.Dir = "testdata"
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s %v\n%s", example, args, out)
}

func TestSTNLoadsStoredWeights(t *testing.T) {
	type report struct {
		STN      float64 `json:"stn_error"`
		Baseline float64 `json:"baseline_error"`
	}
	for _, release := range []string{"0814d94", "49852f0"} {
		out := t.TempDir()
		run(t, "stn", "-data", "digits", "-load", release+"/stn/weights.npz", "-steps", "0", "-out", out)
		assert.Equal(t, readJSON[report](t, "testdata", release, "stn/report.json"), readJSON[report](t, out, "report.json"))

		want, err := npy.LoadArchive(filepath.Join("testdata", release, "stn/weights.npz"))
		require.NoError(t, err)
		got, err := npy.LoadArchive(filepath.Join(out, "weights.npz"))
		require.NoError(t, err)
		for name, array := range want {
			assert.True(t, assert.ObjectsAreEqual(array, got[name]), "%s of %s was not saved as it was loaded", name, release)
		}
	}
}

func TestSTNResumesStoredCheckpoint(t *testing.T) {
	type report struct{ Curve []map[string]float64 }
	out := t.TempDir()
	for _, name := range []string{"checkpoint.npz", "checkpoint.json"} {
		data, err := os.ReadFile("testdata/49852f0/stn/" + name)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(out, name), data, 0o666))
	}
	run(t, "stn", "-data", "digits", "-steps", "7", "-batch", "8", "-resume", "-out", out)
	want, got := readJSON[report](t, "testdata/49852f0/stn/resumed.json"), readJSON[report](t, out, "report.json")
	require.Len(t, got.Curve, len(want.Curve))
	for i, point := range want.Curve {
		for _, figure := range []string{"step", "stn_loss", "baseline_loss"} {
			assert.InDelta(t, point[figure], got.Curve[i][figure], 1e-5, "%s of point %d", figure, i)
		}
	}
}

func TestDetectorLoadsStoredHeads(t *testing.T) {
	type detection struct {
		Class int
		Label string
		Score float64
		Box   []float64
	}
	for release, score := range map[string]string{"0814d94": "0.401", "49852f0": "0.535"} {
		out := t.TempDir()
		run(t, "detector", "-head", release+"/detector/head.npz", "-score", score, "-out", out, "picture.png")
		want, got := readJSON[[]detection](t, "testdata", release, "detector/detections.json"), readJSON[[]detection](t, out, "detections.json")
		require.Len(t, got, len(want), release)
		for i, w := range want {
			assert.Equal(t, []any{w.Class, w.Label}, []any{got[i].Class, got[i].Label})
			assert.InDelta(t, w.Score, got[i].Score, 1e-5)
			assert.InDeltaSlice(t, w.Box, got[i].Box, 1e-3)
		}
	}
}
