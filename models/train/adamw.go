package train

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/adam"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// judge takes so many gradients, then other values that must be finite, and last the loss. It gives the
// verdict: the loss, and the gradients' norm, which is NaN if the step must not go ahead.
type judge struct {
	op.NoDerivative
	gradients int
}

func (k judge) Run(c op.Args) error {
	norm := op.ByType(c.Last(), normOf[float32], normOf[float64])(c.In, k.gradients)
	c.Out[0].SetFloats([]float64{c.Last().Floats()[0], norm})
	return nil
}

func normOf[T kernels.Float](in []op.Tensor, counted int) float64 {
	arrays := make([][]T, len(in))
	for i, t := range in {
		arrays[i] = op.Flat[T](t)
	}
	return adam.Norm(arrays, counted)
}

// adamW changes all the weights, and then the array of their moments. It takes the weights' gradients,
// the settings and the verdict.
type adamW struct {
	op.NoDerivative
	groups []int // of each weight
}

// The settings are the limit of the gradients' norm, and then each group's adam.Step.
const settingsInGroup = 3

func stepIn(settings []float64, group int) []float64 {
	return settings[1+group*settingsInGroup:][:settingsInGroup]
}

func (k adamW) Run(c op.Args) error {
	if norm := op.Data[float64](c.Last())[1]; !math.IsNaN(norm) {
		op.ByType(c.Out[0], update[float32], update[float64])(k.groups, c, norm)
	}
	return nil
}

func update[T kernels.Float](groups []int, c op.Args, norm float64) {
	weights, moments, settings := make([]adam.Weight[T], len(groups)), op.Data[T](c.Out[len(groups)]), op.Data[float64](c.In[len(groups)])
	for i, group := range groups {
		n, s := c.Out[i].Size(), stepIn(settings, group)
		weights[i] = adam.Weight[T]{
			Value: op.Flat[T](c.Out[i]), Mean: moments[:n], Square: moments[n : 2*n], Gradient: op.Flat[T](c.In[i]),
			Step: adam.Step{Keep: s[0], Rate: s[1], Epsilon: s[2]},
		}
		moments = moments[2*n:]
	}
	adam.Update(weights, min(1, settings[0]/(norm+1e-6))) // as PyTorch clips
}
