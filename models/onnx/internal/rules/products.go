package rules

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/op/array"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/layer"
)

func gemm(c *Call) term {
	a, b, bias, alpha, beta := c.In[0], c.In[1], c.in(2), c.float("alpha", 1), c.float("beta", 1)
	want(len(a.Shape) == 2 && len(b.Shape) == 2, "the inputs are %v and %v, want matrices", a.Shape, b.Shape)
	k := array.Product{Batch: 1, TransposeA: c.flag("transA"), TransposeB: c.flag("transB")}
	rows, inner := sides(a, k.TransposeA)
	other, columns := sides(b, k.TransposeB)
	want(inner == other, "%d×%d cannot be multiplied by %d×%d", rows, inner, other, columns)
	k.Rows, k.Inner, k.Columns = rows, inner, columns
	if isLayer := bias == nil || beta == 1 && slices.Equal(bias.Shape, []int{columns}); isLayer && !k.TransposeA && k.TransposeB && alpha == 1 && inner > 0 {
		return must(layer.LinearOf(a, b, bias))
	}
	y := scaled(product(k, a, b).Shaped(rows, columns), alpha)
	if bias == nil || beta == 0 || y.Size() == 0 {
		return y
	}
	return array.Add.Of(y, stretched(scaled(bias, beta), y.Shape))
}

func sides(matrix term, transposed bool) (rows, columns int) {
	if transposed {
		return matrix.Shape[1], matrix.Shape[0]
	}
	return matrix.Shape[0], matrix.Shape[1]
}

func scaled(x term, factor float64) term {
	if factor == 1 || x.Size() == 0 {
		return x
	}
	return array.Mul.With(x, factor)
}

func product(k array.Product, a, b term) term {
	if k.Inner == 0 {
		return stretched(scalar(a, 0), []int{k.Batch, k.Rows, k.Columns})
	}
	return k.Of(a, b)
}

// matMul is NumPy's matmul.
func matMul(c *Call) term {
	a, b := c.In[0], c.In[1]
	want(len(a.Shape) > 0 && len(b.Shape) > 0, "the inputs are %v and %v, want no scalar", a.Shape, b.Shape)
	// A vector has no rows, or no columns, and the result lacks that axis.
	lastA, innerB := len(a.Shape)-1, max(0, len(b.Shape)-2)
	batchA, rows, inner := a.Shape[:max(0, lastA-1)], a.Shape[max(0, lastA-1):lastA], a.Shape[lastA:]
	batchB, columns := b.Shape[:innerB], b.Shape[innerB+1:]
	want(inner[0] == b.Shape[innerB], "%v cannot be multiplied by %v", a.Shape, b.Shape)
	batch := broadcast(batchA, batchB)
	shape := checked(slices.Concat(batch, rows, columns))
	k := array.Product{Batch: count(batch), Rows: count(rows), Inner: inner[0], Columns: count(columns)}
	if count(batchB) == 1 { // one matrix serves all the rows
		k.Batch, k.Rows = 1, k.Batch*k.Rows
	} else {
		a, b = stretched(a, slices.Concat(batch, rows, inner)), stretched(b, slices.Concat(batch, inner, columns))
	}
	return product(k, a, b).Shaped(shape...)
}
