package layer

import "github.com/gorgonia-spatial/spatial/internal/op"

// This file says which steps our machine may join. See op.Absorber.

// absorbSlope gives a kernel without an activation that of next, if next is one.
func absorbSlope(slope *float64, next op.Kernel) bool {
	activation, ok := next.(Activate)
	if ok = ok && *slope == Identity; ok {
		*slope = activation.Slope
	}
	return ok
}

func (k Activate) Absorb(next op.Kernel, _ bool) op.Kernel {
	if absorbSlope(&k.Slope, next) {
		return k
	}
	return nil
}

func (k Linear) Absorb(next op.Kernel, _ bool) op.Kernel {
	if absorbSlope(&k.Slope, next) {
		return k
	}
	return nil
}

func (k Conv) Absorb(next op.Kernel, _ bool) op.Kernel {
	if absorbSlope(&k.Slope, next) {
		return k
	}
	return nil
}

// ReadsResultOf holds unless the slope is negative, since the result is then positive where x is.
func (k activateGrad) ReadsResultOf(forward op.Kernel) bool {
	activation, ok := forward.(Activate)
	return ok && activation.Slope == k.Slope && k.Slope >= 0
}
