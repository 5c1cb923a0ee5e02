package boxes

import (
	"fmt"
	"slices"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

// Load reads a .npy file of (N,5) rows x1, y1, x2, y2, score.
func Load(path string) (Set[float32], error) {
	var set Set[float32]
	a, err := npy.Load(path)
	if err != nil {
		return set, err
	}
	if len(a.Shape) != 2 || a.Shape[0] == 0 || a.Shape[1] != 5 {
		return set, fmt.Errorf("%s: shape is %v, want (N,5)", path, a.Shape)
	}
	for row := range slices.Chunk(npy.Values[float32](a), 5) {
		set.Boxes, set.Scores = append(set.Boxes, row[:4]...), append(set.Scores, row[4])
	}
	return set, nil
}
