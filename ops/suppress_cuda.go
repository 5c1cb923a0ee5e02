//go:build cuda

package ops

import (
	"gorgonia.org/cu"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/cuda"
	"github.com/gorgonia-spatial/spatial/internal/launch"
	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

const intBytes = 8 // of tensor.Int, wherever CUDA runs

func (suppress) ScratchBytes(in []op.Form) (int, error) {
	return op.ByType(op.Tensor{Form: in[1]}, cuda.NMSScratch[float32], cuda.NMSScratch[float64])(in[1].Shape...)
}

func (k suppress) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	last := len(in) - 1
	scratch := cuda.Scratch{Ptr: op.Ptr(in[last]), Bytes: in[last].Size()}
	return op.ByType(in[0], launchSuppress[float32], launchSuppress[float64])(q, k, out, in[:last], scratch)
}

func launchSuppress[T kernels.Float](q cuda.Queue, k suppress, packed op.Tensor, in []op.Tensor, scratch cuda.Scratch) error {
	field := func(f int, shape ...int) cuda.View[int] {
		first := f * k.Rows
		return cuda.View[int]{
			Ptr: op.Ptr(packed) + cu.DevicePtr(first*intBytes), Len: packed.Size() - first,
			Shape: shape, Strides: packed.Strides[:len(shape)],
		}
	}
	batch := packed.Shape[0]
	out := cuda.Detections[T]{
		Indices: field(indexField, batch, k.Rows),
		Classes: field(classField, batch, k.Rows),
		Places:  field(candidateField, batch, k.Rows),
		Count:   field(countField, batch),
	}
	candidates := cuda.Candidates[T]{Boxes: op.DeviceView[T](in[0]), Scores: op.DeviceView[T](in[1])}
	if len(in) == 3 {
		candidates.Classes = op.DeviceView[int](in[2])
	}
	return cuda.NMS(q, out, scratch, candidates, k.IoU, k.options())
}

func (k columns) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	batch, from := out.Shape[0], op.Rows(in[0], in[0].Shape[1])
	from.Ptr += cu.DevicePtr(k.First * intBytes)
	return launch.Queue(q).Copy(batch, out.Size()/batch, op.Rows(out, out.Size()/batch), from)
}

func (gather) Launch(q cuda.Queue, out op.Tensor, in []op.Tensor) error {
	run := op.ByType(out, launchGather[float32], launchGather[float64]) // the latter moves an int's bits too
	if out.Dtype == tensor.Uint8 {
		run = launchGather[uint8]
	}
	return run(q, out, in[0], in[1])
}

func (gather) CheckIndices(indices op.Tensor, in []op.Form) error {
	for at, i := range integers(indices) {
		if err := checkIndex(at, indices.Shape[1], i, in[0].Shape[1]); err != nil {
			return err
		}
	}
	return nil
}

func launchGather[E kernels.Element](q cuda.Queue, out, x, indices op.Tensor) error {
	picked, rows := rowViews[E](out, x, indices)
	return cuda.Gather(q, picked, rows, op.DeviceView[int](indices))
}

func (scatter) Launch(q cuda.Queue, dX op.Tensor, in []op.Tensor) error {
	return op.ByType(dX, launchScatter[float32], launchScatter[float64])(q, dX, in[1], in[2])
}

func launchScatter[T kernels.Float](q cuda.Queue, dX, indices, dOut op.Tensor) error {
	picked, rows := rowViews[T](dOut, dX, indices)
	return cuda.GatherGrad(q, rows, picked, op.DeviceView[int](indices))
}

// rowViews returns out as (B,K,L) and x as (B,N,L).
func rowViews[E any](out, x, indices op.Tensor) (picked, rows cuda.View[E]) {
	batch, length := indices.Shape[0], out.Size()/indices.Size()
	return op.DeviceView[E](out, batch, indices.Shape[1], length), op.DeviceView[E](x, batch, x.Size()/batch/length, length)
}
