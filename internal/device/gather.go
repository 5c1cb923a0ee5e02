package device

import (
	"fmt"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
)

// Gather fills dst (B,K,L) with the rows of src (B,N,L) that indices (B,K) picks.
func (q Queue) Gather(dst, src, indices Arg) error {
	dst, src, indices = dst.named("dst"), src.named("src"), indices.named("indices")
	err := checkGather(dst, src, indices, check.Memory(described(dst), src.Array, indices.Array))
	if err == nil {
		out := rowsOf(dst)
		err = q.Over(dst.Elem.mover("gather"), out.Extent, out.Array, rowsOf(src).Array, rowsOf(indices).Array, src.Shape[1])
	}
	return check.Named("Gather", err)
}

// GatherGrad overwrites dSrc with the gradient of [Queue.Gather].
func (q Queue) GatherGrad(dSrc, dDst, indices Arg) error {
	dSrc, dDst, indices = dSrc.named("dSrc"), dDst.named("dDst"), indices.named("indices")
	err := checkGather(dDst, dSrc, indices, check.Memory(described(dSrc), dDst.Array, indices.Array))
	if err == nil {
		in := rowsOf(dDst)
		err = q.sum(func(sum, _ layout) error {
			return q.Over(dSrc.Elem.Kernel("gather_grad"), in.Extent, sum.Array, in.Array, rowsOf(indices).Array, dSrc.Shape[1])
		}, rowsOf(dSrc), layout{})
	}
	return check.Named("GatherGrad", err)
}

func checkGather(picked, rows, indices Arg, memory error) error {
	switch {
	case memory != nil:
		return memory
	case len(rows.Shape) != 3:
		return wrongShape(rows, "(B,N,L)")
	case len(indices.Shape) != 2 || indices.Shape[0] != rows.Shape[0]:
		return wrongShape(indices, fmt.Sprintf("(B,K) for %s %v", rows.Name, rows.Shape))
	}
	if want := slices.Concat(indices.Shape, rows.Shape[2:]); !slices.Equal(picked.Shape, want) {
		return wrongShape(picked, want)
	}
	return addressable(picked, rows, indices)
}
