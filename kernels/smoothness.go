package kernels

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/smooth"
)

// SmoothnessPenalty measures how much a field, such as the flow of [Displace], changes from
// pixel to pixel. For each axis it takes the mean squared step between neighbours, over all
// items and channels, and it adds those means:
//
//	mean((field[n,c,y,x+1] - field[n,c,y,x])²) + mean((field[n,c,y+1,x] - field[n,c,y,x])²)
//
// field is (N,C,H,W), or (N,C,D,H,W) with a third term. An axis of length 1 adds nothing. If an
// element is NaN or infinite, the result is not finite either. A view that is not row-major is
// copied first.
func SmoothnessPenalty[T Float](field View[T]) (T, error) {
	sizes, err := check.SmoothnessPenalty(check.Array{}, field.array("field"))
	if err != nil {
		return 0, check.Named("SmoothnessPenalty", err)
	}
	return T(smooth.Penalty(field.packed(), sizes)), nil
}

// SmoothnessPenaltyGrad writes the gradient of [SmoothnessPenalty], given that of its result
// in dPenalty. dField has the shape of field, or is a zero View.
func SmoothnessPenaltyGrad[T Float](dField View[T], dPenalty T, field View[T]) error {
	out := dField.array("dField")
	sizes, err := check.SmoothnessPenalty(out, field.array("field"))
	if err != nil || out.Absent() {
		return check.Named("SmoothnessPenaltyGrad", err)
	}
	gradient := dField.packed()
	smooth.Gradient(gradient, field.packed(), sizes, float64(dPenalty))
	dField.unpack(gradient)
	return nil
}
