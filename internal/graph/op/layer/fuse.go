package layer

import (
	"github.com/gorgonia-spatial/spatial/internal/cpu/layers"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// This file lets a layer do the work of its neighbour. See op.Fuser.

// Fuse gives an activation to the layer before it, if that has none.
func (k Activate) Fuse(t *op.Term, g *op.Graph) {
	before := t.In[0]
	if len(t.In) > 1 || !g.Sole(before) {
		return
	}
	var fused op.Kernel
	var had float64
	switch layer := before.Kernel.(type) {
	case Activate:
		fused, had = k, layer.Slope
	case Linear:
		fused, had = Linear{Slope: k.Slope}, layer.Slope
	case Transposed:
		fused, had = Transposed{layer.Geometry, k.Slope}, layer.Slope
	case MaxPool:
		fused, had = MaxPool{layer.Geometry, k.Slope}, layer.Slope
	case Conv:
		// It activates before it pools, which only a negative slope would show.
		if had, layer.Slope = layer.Slope, k.Slope; !layer.halve || k.Slope >= 0 {
			fused = layer
		}
	}
	if fused != nil && had == Identity {
		t.Name = before.Name
		g.Rewrite(t, fused, before.In...)
	}
}

// Fuse gives the usual pool to a convolution on the CPU, unless that is depthwise and has a faster way.
func (k MaxPool) Fuse(t *op.Term, g *op.Graph) {
	before := t.In[0]
	if conv, ok := before.Kernel.(Conv); ok && g.Sole(before) && !g.OnDevice && !conv.halve && !conv.IsDepthwise() && conv.Slope >= 0 && layers.Halves(k.Geometry) {
		conv.halve, t.Name = true, before.Name
		g.Rewrite(t, conv, before.In...)
	}
}

// Fuse takes the gradient of an activation that follows the pool. Its gate goes by the
// window's greatest element, which this kernel finds anyway.
func (k maxPoolGrad) Fuse(t *op.Term, g *op.Graph) {
	x, first := t.In[0], t.In[1]
	gate, gates := first.Kernel.(activateGrad)
	if !gates || !g.Sole(first) || k.Slope != Identity {
		return
	}
	pool, pools := first.In[0].Kernel.(MaxPool)
	if pools && first.In[0].In[0] == x && pool.Geometry == k.Geometry && (pool.Slope == Identity || pool.Slope == gate.Slope && gate.Slope >= 0) {
		k.Slope = gate.Slope
		g.Rewrite(t, k, x, first.In[1])
	}
}

// Fuse takes the gradient of a pool of the activation's result, of which only the winners need a gate.
func (k activateGrad) Fuse(t *op.Term, g *op.Graph) {
	first := t.In[1]
	if pool, ok := first.Kernel.(maxPoolGrad); ok && g.Sole(first) && first.In[0] == t.In[0] && pool.Slope == Identity {
		pool.Slope = k.Slope
		g.Rewrite(t, pool, first.In...)
	}
}
