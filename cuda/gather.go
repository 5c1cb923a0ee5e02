//go:build cuda

package cuda

import (
	"fmt"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/launch"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// Gather picks rows, such as the masks of the boxes that [NMS] keeps, in one launch:
//
//	dst[b, k, :] = src[b, indices[b, k], :]
//
// src is (B,N,L), indices is (B,K) and dst is (B,K,L). An index of -1 gives zeros.
// So does any other outside 0 to N-1, since the host never sees them.
func Gather[E kernels.Element | int](q Queue, dst, src View[E], indices View[int]) error {
	picked, rows, picks := dst.describe("dst"), src.describe("src"), indices.describe("indices")
	err := checkGather(picked, rows, picks, check.Memory([]check.Array{picked}, rows, picks))
	if err == nil {
		out := rowsOf(picked)
		err = launch.Queue(q).Gather(out.Extent, out.Array, rowsOf(rows).Array, rowsOf(picks).Array, rows.Shape[1])
	}
	return check.Named("Gather", err)
}

// GatherGrad overwrites dSrc (B,N,L) with the gradient of [Gather], given dDst
// (B,K,L). A row that is picked several times is summed with atomics.
func GatherGrad[T kernels.Float](q Queue, dSrc, dDst View[T], indices View[int]) error {
	picked, rows, picks := dDst.describe("dDst"), dSrc.describe("dSrc"), indices.describe("indices")
	err := checkGather(picked, rows, picks, check.Memory([]check.Array{rows}, picked, picks))
	if err == nil {
		err = q.clear(rowsOf(rows))
	}
	if err == nil {
		in := rowsOf(picked)
		err = launch.Queue(q).Over(launch.Named("gather_grad", rows.Size), in.Extent, rowsOf(rows).Array, in.Array, rowsOf(picks).Array, rows.Shape[1])
	}
	return check.Named("GatherGrad", err)
}

func checkGather(picked, rows, indices check.Array, memory error) error {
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
	return pointers(picked, rows, indices)
}

func wrongShape(a check.Array, want any) error {
	return fmt.Errorf("%w: %s is %v, want %v", kernels.ErrShape, a.Name, a.Shape, want)
}
