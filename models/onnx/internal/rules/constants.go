package rules

import (
	"math"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/index"
	"github.com/gorgonia-spatial/spatial/models/onnx/internal/file"
)

func constant(c *Call) term {
	if len(c.Node.Attributes) == 1 {
		switch v := c.Node.Attributes[0].Value.(type) {
		case *file.Tensor:
			return op.Literal(v.Tensor)
		case float32:
			return literal(tensor.Float32, []float32{v})
		case []float32:
			return literal(tensor.Float32, v, len(v))
		case int64:
			return literal(tensor.Int64, []int64{v})
		case []int64:
			return literal(tensor.Int64, v, len(v))
		}
	}
	fail(file.ErrFormat, "want one attribute, which holds numbers")
	return nil
}

func constantOfShape(c *Call) term {
	value := literal(tensor.Float32, []float32{0})
	if t := attribute[*file.Tensor](c, "value", nil); t != nil {
		want(t.Size() == 1, "the value is %v, want one number", t.Form)
		value = op.Literal(t.Tensor).Shaped()
	}
	return stretched(value, checked(c.integers(0)))
}

// steps is the operator Range.
func steps(c *Call) term {
	start, limit, delta := c.number(0, 0), c.number(1, 0), c.number(2, 0)
	length := math.Ceil((limit - start) / delta)
	if delta == 0 || math.IsNaN(length) {
		fail(op.ErrOption, "it goes from %v to %v by %v, want numbers and a step other than 0", start, limit, delta)
	}
	counted := array.Convert(index.Count(int(min(max(length, 0), math.MaxInt32))), c.In[0].Dtype)
	if counted.Size() == 0 {
		return counted
	}
	return array.Add.Of(array.Mul.Of(counted, c.In[2].Shaped()), c.In[0].Shaped())
}

func shapeOf(c *Call) term {
	shape := c.In[0].Shape
	start, end := within(c.int("start", 0), len(shape), 0, len(shape)), within(c.int("end", len(shape)), len(shape), 0, len(shape))
	shape = shape[start:max(start, end)]
	return indices(shape, len(shape))
}

// within counts a negative index from the end, and then clamps it.
func within(i, length, low, high int) int {
	if i < 0 {
		i += length
	}
	return min(max(i, low), high)
}
