package options

import (
	"flag"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/kernels"
)

func TestParse(t *testing.T) {
	var s kernels.Sampling
	var numbers []float64
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	Sampling(flags, &s)
	Numbers(flags, &numbers, "n", "")

	files, err := Parse(flags, []string{"-mode", "BiCubic", "a", "-n", "[[1, -2e1], [3x4]]", "b", "--", "-c", "-d"})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "-c", "-d"}, files)
	assert.Equal(t, []float64{1, -20, 3, 4}, numbers)
	assert.Equal(t, kernels.Bicubic, s.Mode)

	for word, mode := range map[string]kernels.Mode{"nearest": kernels.NearestHalfUp, "nearest-even": kernels.Nearest} {
		require.NoError(t, flags.Set("mode", word))
		assert.Equal(t, mode, s.Mode)
	}

	for arg, message := range map[string]string{"-padding=edge": "want one of zeros, border", "-n=1,nan": "not a finite number", "-n=": "no number"} {
		_, err := Parse(flags, []string{arg})
		assert.ErrorContains(t, err, message)
	}
}
