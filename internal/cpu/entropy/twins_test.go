package entropy

import (
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

func TestTwinsEqualTheirLoops(t *testing.T) {
	t.Run("float32", func(t *testing.T) { twins.Check(t, singles, nil) })
	t.Run("float64", func(t *testing.T) { twins.Check(t, doubles, nil) })
}
