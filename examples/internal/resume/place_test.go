package resume

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/examples/internal/output"
)

func TestPlaceKeepsWeightsAndCheckpoints(t *testing.T) {
	for file, allowed := range map[string]map[Place]bool{
		"report.json":    {{}: true},
		"w.npz":          {{}: false, {Resume: true}: false, {Overwrite: true}: true},
		"checkpoint.npz": {{}: false, {Resume: true}: true, {Overwrite: true}: true},
	} {
		for p, want := range allowed {
			p.Out = t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(p.Out, file), nil, 0o666))
			if _, err := p.Open("a", "w.npz", ""); want {
				assert.NoError(t, err, "%s, %+v", file, p)
			} else {
				assert.ErrorContains(t, err, "-overwrite", "%s, %+v", file, p)
			}
		}
	}
}

func TestPlaceResumesInTheDefaultFolderOfTheSameRun(t *testing.T) {
	t.Chdir(t.TempDir())
	for folder, settings := range map[string]string{"a": "one", "a-2": "two", "a-10": "two", "a-train": "three"} {
		require.NoError(t, output.WriteJSON(filepath.Join("out", folder, "checkpoint.json"), note{Settings: settings}))
	}
	require.NoError(t, os.WriteFile("out/a-2/w.npz", nil, 0o666))
	for settings, want := range map[string]string{"one": "a", "two": "a-10"} {
		p := Place{Resume: true}
		_, err := p.Open("a", "w.npz", settings)
		require.NoError(t, err)
		assert.Equal(t, filepath.Join("out", want), p.Out)
	}
}

func TestPlaceSidestepsWeightsThatCameMeanwhile(t *testing.T) {
	out := t.TempDir()
	p := Place{Out: out}
	require.NoError(t, p.Sidestep("w.npz", io.Discard))
	assert.Equal(t, out, p.Out)
	require.NoError(t, os.WriteFile(filepath.Join(out, "w.npz"), nil, 0o666))
	require.NoError(t, p.Sidestep("w.npz", io.Discard))
	assert.Equal(t, filepath.Join(out, "later"), p.Out)
}
