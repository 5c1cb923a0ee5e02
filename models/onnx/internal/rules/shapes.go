package rules

import (
	"slices"

	"gorgonia.org/tensor"
)

// These operators leave the elements as they are.

func identity(c *Call) term { return c.In[0] }

func dropout(c *Call) terms {
	x := c.In[0]
	if c.number(2, 0) != 0 && c.number(1, 0.5) != 0 {
		fail(ErrUnsupported, "training_mode is set; export the model in its evaluation mode")
	}
	kept := literal(tensor.Bool, []bool{true})
	if c.Model.Opset < 10 {
		kept = scalar(x, 1)
	}
	return terms{x, stretched(kept, x.Shape)}
}

func flatten(c *Call) term {
	x, axis := c.In[0], c.int("axis", 1)
	if axis != len(x.Shape) {
		axis = c.axis(1)
	}
	return x.Shaped(count(x.Shape[:axis]), count(x.Shape[axis:]))
}

func reshape(c *Call) term {
	x, given := c.In[0], c.integers(1)
	shape, free := slices.Clone(given), slices.Index(given, -1)
	for i, n := range given {
		if i == free {
			shape[i] = 1
		} else if n == 0 && !c.flag("allowzero") {
			want(i < len(x.Shape), "the shape %v copies an axis that %v lacks", given, x.Shape)
			shape[i] = x.Shape[i]
		}
	}
	if rest := count(checked(shape)); free >= 0 && rest > 0 {
		shape[free] = x.Size() / rest
	} else if free >= 0 { // any length would do, so take the one that a batch with items gets
		isZero := func(n int) bool { return n == 0 }
		shape[free] = count(slices.DeleteFunc(slices.Clone(x.Shape), isZero)) / count(slices.DeleteFunc(slices.Clone(shape), isZero))
	}
	want(count(shape) == x.Size(), "%v cannot take the shape %v", x.Shape, given)
	return x.Shaped(shape...)
}

func squeeze(c *Call) term {
	x := c.In[0]
	axes := axesOf(c.list("axes", 1), len(x.Shape))
	if len(axes) == 0 {
		return x.Shaped(slices.DeleteFunc(slices.Clone(x.Shape), func(n int) bool { return n == 1 })...)
	}
	for _, axis := range axes {
		want(x.Shape[axis] == 1, "axis %d of %v is not 1 long", axis, x.Shape)
	}
	return without(x, axes...)
}

// without drops some axes of length 1.
func without(x term, axes ...int) term {
	var shape []int
	for axis, n := range x.Shape {
		if !slices.Contains(axes, axis) {
			shape = append(shape, n)
		}
	}
	return x.Shaped(shape...)
}

func unsqueeze(c *Call) term {
	x, given := c.In[0], c.list("axes", 1)
	shape := slices.Clone(x.Shape)
	rank := len(checked(ones(len(shape) + len(given))))
	for _, axis := range slices.Sorted(slices.Values(axesOf(given, rank))) {
		shape = slices.Insert(shape, axis, 1)
	}
	return x.Shaped(shape...)
}
