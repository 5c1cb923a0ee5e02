package layer

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/layers"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// This file says which steps our machine may join. See op.Absorber.

// absorbSlope gives a kernel without an activation that of next, if next is one.
func absorbSlope(slope *float64, next op.Kernel) bool {
	activation, ok := next.(Activate)
	if ok = ok && *slope == Identity; ok {
		*slope = activation.Slope
	}
	return ok
}

// Absorb takes an activation.
func (k Activate) Absorb(next op.Kernel, _ bool) op.Kernel {
	if absorbSlope(&k.Slope, next) {
		return k
	}
	return nil
}

// Absorb takes an activation.
func (k Linear) Absorb(next op.Kernel, _ bool) op.Kernel {
	if absorbSlope(&k.Slope, next) {
		return k
	}
	return nil
}

// Absorb takes an activation.
func (k MaxPool) Absorb(next op.Kernel, _ bool) op.Kernel {
	if absorbSlope(&k.Slope, next) {
		return k
	}
	return nil
}

// Absorb takes an activation and the usual pool, in either order, which only a negative slope would change.
func (k Conv) Absorb(next op.Kernel, onDevice bool) op.Kernel {
	pool, pools := next.(MaxPool)
	if pools && !onDevice && !k.halve && layers.Halves(pool.Geometry) && pool.In == k.Out {
		k.halve = true
	} else if !absorbSlope(&k.Slope, next) {
		return nil
	}
	if k.halve && k.Slope < 0 {
		return nil
	}
	return k
}

// ReadsResultOf holds unless the slope is negative, since the result is then positive where x is.
func (k activateGrad) ReadsResultOf(forward op.Kernel) bool {
	activation, ok := forward.(Activate)
	return ok && activation.Slope == k.Slope && k.Slope >= 0
}

// Chain takes the gradient of an activation that follows the pool. Its gate goes by the
// window's greatest element, which this kernel finds anyway.
func (k maxPoolGrad) Chain(first, between op.Kernel) op.Kernel {
	gate, gates := first.(activateGrad)
	pool, pools := between.(MaxPool)
	if !gates || !pools || k.Slope != Identity || pool.Geometry != k.Geometry || pool.Slope != Identity && pool.Slope != gate.Slope {
		return nil
	}
	k.Slope = gate.Slope
	return k
}

// Chain takes the gradient of a pool of the activation's result, of which only the winners need a gate.
func (k activateGrad) Chain(first, between op.Kernel) op.Kernel {
	pool, pools := first.(maxPoolGrad)
	if !pools || between != nil || pool.Slope != Identity {
		return nil
	}
	pool.Slope = k.Slope
	return pool
}
