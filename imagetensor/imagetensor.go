// Package imagetensor moves pictures between [image.Image] and Gorgonia's
// tensors. Channels, levels and copying are as in package [imageview].
package imagetensor

import (
	"fmt"
	"image"
	"image/color"

	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/imageview"
	"github.com/gorgonia-spatial/spatial/internal/element"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// From returns a picture as a tensor (1,C,H,W), with the levels of [imageview.From].
// With channels of 1 the picture must be grey; 3 lays it over black and repeats grey;
// 4 needs a picture in colour, and gives it premultiplied.
//
// A uint16 tensor is a copy, strided if in colour, and Gorgonia has none of Float16. Those of
// int16 and floats are row-major copies. A uint8 tensor is a strided view of img's
// memory where [imageview.From] gives one, unless grey is repeated.
func From[T kernels.Element](img image.Image, channels int) (*tensor.Dense, error) {
	if img == nil || img.Bounds().Empty() {
		return nil, fmt.Errorf("From: %w: img is empty, want at least one pixel", kernels.ErrShape)
	}
	if element.IsHalf[T]() {
		return nil, fmt.Errorf("From: %w: a tensor cannot hold Float16, want float32", kernels.ErrType)
	}
	v := imageview.From[T](img)
	has := v.Shape[1]
	if channels != has && channels != 3 {
		return nil, fmt.Errorf("From: %w: channels is %d, want 3 or %d for a %T", kernels.ErrOption, channels, has, img)
	}
	shape, plane := []int{1, channels, v.Shape[2], v.Shape[3]}, v.Shape[2]*v.Shape[3]
	data := v.Data
	switch {
	case channels > has:
		data = make([]T, 0, channels*plane)
		pitch := imageview.RGB(v).Strides[2]
		for row := range channels * shape[2] {
			data = append(data, v.Data[row%shape[2]*pitch:][:shape[3]]...)
		}
	case v.Strides != nil && plane > 1:
		// Only a slice is known to the tensor package as a view, which Materialize can copy.
		whole, err := tensor.New(tensor.WithShape(1, len(data)), tensor.WithBacking(data)).Slice()
		if err != nil {
			return nil, fmt.Errorf("From: %w", err)
		}
		t := whole.(*tensor.Dense)
		t.AP = tensor.MakeAP(shape, v.Strides, tensor.NonContiguous, tensor.NotTriangle)
		return t, nil
	}
	return tensor.New(tensor.WithShape(shape...), tensor.WithBacking(data[:channels*plane])), nil
}

// Image returns item n of t (N,C,H,W) as a picture, by the rules of
// [imageview.Image]. t holds uint8, uint16, int16, float32 or float64, and may be sliced,
// transposed or column-major.
func Image(t *tensor.Dense, n int, model color.Model) (image.Image, error) {
	if t == nil {
		return nil, fmt.Errorf("Image: %w: t is nil, want (N,C,H,W)", kernels.ErrShape)
	}
	memory, err := op.TensorOf(t, op.Form{Dtype: t.Dtype(), Shape: t.Shape()})
	if err != nil {
		return nil, fmt.Errorf("Image: %w", err)
	}
	switch t.Dtype() {
	case tensor.Uint8:
		return imageview.Image(op.View[uint8](memory), n, model)
	case tensor.Uint16:
		return imageview.Image(op.View[uint16](memory), n, model)
	case tensor.Int16:
		return imageview.Image(op.View[int16](memory), n, model)
	case tensor.Float32:
		return imageview.Image(op.View[float32](memory), n, model)
	case tensor.Float64:
		return imageview.Image(op.View[float64](memory), n, model)
	}
	return nil, fmt.Errorf("Image: %w: t holds %v, want uint8, uint16, int16, float32 or float64", kernels.ErrType, t.Dtype())
}
