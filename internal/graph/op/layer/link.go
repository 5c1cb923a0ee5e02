package layer

import "github.com/gorgonia-spatial/spatial/internal/graph/op/array"

// AsFunction implements [array.Link], so that an activation which no layer has taken joins a chain.
func (k Activate) AsFunction() (array.Binary, float64) {
	if k.Slope == 0 {
		return array.Greatest, 0
	}
	return array.PReLU, k.Slope
}
