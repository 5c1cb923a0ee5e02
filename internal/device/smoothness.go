package device

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// penaltyBlocks is the most blocks among which a field is shared, each of which leaves a sum.
const penaltyBlocks = 1024

// SmoothnessScratchBytes is the memory that [Queue.SmoothnessPenalty] needs.
func SmoothnessScratchBytes() int { return penaltyBlocks * Float64.Size() }

// SmoothnessPenalty writes the penalty of a row-major field to out, in two launches.
func (q Queue) SmoothnessPenalty(out Array, field Ptr, sizes check.Field, scratch Ptr) error {
	blocks := min(ints.CeilDiv(sizes.Count, 4*Threads), penaltyBlocks)
	if err := q.Run(out.Elem.Kernel("smoothness"), blocks, 1, scratch, field, fieldArgs(sizes)); err != nil {
		return err
	}
	return q.Fold(Sum, Reduction{Folded: []Axis{{blocks, 1}}}, out, Array{Ptr: scratch, Elem: Float64}, 1, 0)
}

// SmoothnessPenaltyGrad writes the gradient of a row-major field, given that of its penalty.
func (q Queue) SmoothnessPenaltyGrad(dField Array, dPenalty, field Ptr, sizes check.Field) error {
	return q.Each(dField.Elem.Kernel("smoothness_grad"), sizes.Count, dField.Ptr, field, dPenalty, fieldArgs(sizes))
}

// fieldArgs is FIELD in smoothness.cu.
func fieldArgs(f check.Field) []any {
	weights := f.Weights()
	return []any{f.Count, f.Length, weights[0], weights[1], weights[2]}
}
