package check_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/check"
)

func TestGuideWithoutRulesIsRefused(t *testing.T) {
	const unknown = check.Guide(99)
	_, err := check.OutputShape(unknown, check.Shape("src", 1, 1, 2, 2), check.Shape("guide", 1, 4), []int{2, 2})
	require.ErrorIs(t, err, check.ErrOption)
	require.ErrorContains(t, err, "Guide(99)")
	require.ErrorIs(t, check.Antialias(unknown, false), check.ErrOption)
}
