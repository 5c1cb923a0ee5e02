package rules

import (
	"math"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
)

func unary(f array.Unary) func(*Call) terms {
	return one(func(c *Call) term { return f.Of(c.In[0]) })
}

// operands returns the inputs, once it has checked that they broadcast.
func (c *Call) operands() terms {
	shapes := make([][]int, len(c.In))
	for i, t := range c.In {
		shapes[i] = t.Shape
	}
	broadcast(shapes...)
	return c.In
}

func (c *Call) combined(f array.Binary) term {
	y := c.operands()[0]
	for _, x := range c.In[1:] {
		y = f.Of(y, x)
	}
	return y
}

func binary(f array.Binary) func(*Call) terms {
	return one(func(c *Call) term { return c.combined(f) })
}

func comparison(f array.Binary) func(*Call) terms {
	return one(func(c *Call) term { return array.Convert(c.combined(f), tensor.Bool) })
}

func not(c *Call) term { return array.Equal.With(c.In[0], 0) }

func where(c *Call) term { return array.Where(c.operands()[0], c.In[1], c.In[2]) }

func mod(c *Call) term {
	if c.flag("fmod") {
		return c.combined(array.FMod)
	}
	return c.combined(array.Mod)
}

func pow(c *Call) term {
	x, power := c.operands()[0], c.In[1]
	if op.LiteralOf(power) != nil && x.IsFloat() && power.Size() == 1 {
		if f, ok := map[float64]array.Unary{2: array.Square, 3: array.Cube}[c.number(1, 0)]; ok {
			return f.Of(x).Shaped(broadcast(x.Shape, power.Shape)...)
		}
	}
	if power.IsFloat() && !x.IsFloat() {
		x = array.Convert(x, tensor.Float64)
	}
	return array.Convert(array.Pow.Of(x, array.Convert(power, x.Dtype)), c.In[0].Dtype)
}

func cast(c *Call) term {
	to, ok := file.Type(c.int("to", 0)).Dtype()
	if !ok {
		fail(file.ErrFormat, "the attribute to is missing")
	}
	return array.Convert(c.In[0], to)
}

func clip(c *Call) term {
	y := c.In[0]
	for i, f := range []array.Binary{array.AtLeast, array.AtMost} {
		if name, bound := [...]string{"min", "max"}[i], c.in(1+i); c.moved(name, 1+i) {
			y = f.With(y, c.float(name, 0))
		} else if bound != nil {
			want(bound.Size() == 1, "%s is %v, want one number", name, bound.Form)
			y = f.Of(y, bound.Shaped())
		} else if c.Model.Opset < 11 {
			y = f.With(y, float64(2*i-1)*math.MaxFloat32)
		}
	}
	return y
}

func activated(x term, slope float64) term {
	return op.Call("Activate", layer.Activate{Slope: slope}, x.Form, x)
}

func relu(c *Call) term {
	if !c.In[0].IsFloat() {
		return array.Greatest.With(c.In[0], 0)
	}
	return activated(c.In[0], 0)
}

func leakyRelu(c *Call) term { return activated(c.In[0], c.float("alpha", 0.01)) }

func pRelu(c *Call) term { return array.PReLU.Of(c.In[0], stretched(c.In[1], c.In[0].Shape)) }

func gelu(c *Call) term {
	if c.text("approximate", "none") == "tanh" {
		return array.GELUTanh.Of(c.In[0])
	}
	return array.GELU.Of(c.In[0])
}

func hardSigmoid(c *Call) term {
	return array.HardSigmoid(c.In[0], c.float("alpha", 0.2), c.float("beta", 0.5))
}
