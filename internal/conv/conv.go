// Package conv is the convolution layer of the detector. It stands for G.Conv2d,
// BroadcastAdd and LeakyRelu, which spend most of their time moving data about.
package conv

import (
	"errors"
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/op"
	"github.com/gorgonia-spatial/spatial/internal/op/array"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// What a layer multiplies its negative results by.
const (
	Linear = array.Linear
	Leaky  = 0.1
)

// Layer convolves x (N,C,H,W) with weight (O,C,K,K), where K is odd, adds bias (O),
// and multiplies what is negative by slope. Zeros pad x, so the result is (N,O,H,W).
func Layer(x, weight, bias *G.Node, slope float64) (*G.Node, error) {
	in, errX := op.FloatFormOf("x", x)
	w, errWeight := op.FloatFormOf("weight", weight)
	b, errBias := op.FloatFormOf("bias", bias)
	err := errors.Join(errX, errWeight, errBias)
	switch {
	case err != nil:
	case w.Dtype != in.Dtype || b.Dtype != in.Dtype:
		err = fmt.Errorf("%w: x, weight and bias are %v, %v and %v, want one type", kernels.ErrType, in.Dtype, w.Dtype, b.Dtype)
	case len(in.Shape) != 4 || len(w.Shape) != 4 || !slices.Equal(b.Shape, w.Shape[:1]) ||
		w.Shape[1] != in.Shape[1] || w.Shape[2] != w.Shape[3] || w.Shape[2]%2 == 0:
		err = fmt.Errorf("%w: x, weight and bias are %v, %v and %v, want (N,C,H,W), (O,C,K,K) with K odd, and (O)",
			kernels.ErrShape, in.Shape, w.Shape, b.Shape)
	}
	if err != nil {
		return nil, fmt.Errorf("convolution: %w", err)
	}
	out := op.Form{Dtype: in.Dtype, Shape: []int{in.Shape[0], w.Shape[0], in.Shape[2], in.Shape[3]}}
	sums, err := op.Apply("Convolve", convolve{}, out, x, weight)
	if err != nil {
		return nil, err
	}
	return op.Apply("Activate", array.Activate{Slope: slope}, out, sums, bias)
}

// convolve takes x and the weight.
type convolve struct{}

func (convolve) Run(out op.Tensor, in []op.Tensor) error {
	op.ByType(out, forward[float32], forward[float64])(out, in[0], in[1])
	return nil
}

func (convolve) Backward(i int) op.Kernel { return convolveGrad{ofWeight: i == 1} }

// convolveGrad takes x, the weight and the result's gradient.
type convolveGrad struct{ ofWeight bool }

func (k convolveGrad) Run(out op.Tensor, in []op.Tensor) error {
	if k.ofWeight {
		op.ByType(out, weightGrad[float32], weightGrad[float64])(out, in[0], in[2])
	} else {
		op.ByType(out, inputGrad[float32], inputGrad[float64])(out, in[1], in[2])
	}
	return nil
}

func forward[T kernels.Float](y, x, weight op.Tensor) {
	p, w, results := newPatches[T](x, weight), op.Flat[T](weight), split[T](y)
	defer p.giveBack()
	product := array.Product{Batch: 1, Rows: weight.Shape[0], Inner: p.taps(), Columns: p.pixels()}
	for i, image := range split[T](x) {
		array.Multiply(product, results[i], w, p.unfold(image))
	}
}

func weightGrad[T kernels.Float](dWeight, x, dY op.Tensor) {
	p, sum, slopes := newPatches[T](x, dWeight), op.Flat[T](dWeight), split[T](dY)
	defer p.giveBack()
	term, giveBack := op.Borrow[T](len(sum))
	defer giveBack()
	clear(sum)
	product := array.Product{Batch: 1, Rows: dWeight.Shape[0], Inner: p.pixels(), Columns: p.taps(), TransposeB: true}
	for i, image := range split[T](x) {
		array.Multiply(product, term, slopes[i], p.unfold(image))
		for j, v := range term {
			sum[j] += v
		}
	}
}

func inputGrad[T kernels.Float](dX, weight, dY op.Tensor) {
	p, w, slopes := newPatches[T](dX, weight), op.Flat[T](weight), split[T](dY)
	defer p.giveBack()
	clear(dX.Raw)
	product := array.Product{Batch: 1, Rows: p.taps(), Inner: weight.Shape[0], Columns: p.pixels(), TransposeA: true}
	for i, image := range split[T](dX) {
		array.Multiply(product, p.matrix, w, slopes[i])
		p.fold(image)
	}
}

// split returns the items of a batch.
func split[T kernels.Float](t op.Tensor) [][]T {
	return slices.Collect(slices.Chunk(op.Flat[T](t), t.Size()/t.Shape[0]))
}

// patches is a matrix with a row for each tap of a filter and a column for each pixel.
type patches[T kernels.Float] struct {
	channels, height, width, side int
	matrix                        []T
	giveBack                      func()
}

func newPatches[T kernels.Float](x, weight op.Tensor) patches[T] {
	p := patches[T]{channels: x.Shape[1], height: x.Shape[2], width: x.Shape[3], side: weight.Shape[2]}
	p.matrix, p.giveBack = op.Borrow[T](p.taps() * p.pixels())
	clear(p.matrix)
	return p
}

func (p patches[T]) taps() int   { return p.channels * p.side * p.side }
func (p patches[T]) pixels() int { return p.height * p.width }

// unfold fills the matrix from an image. What stands for padding is never written, and stays 0.
func (p patches[T]) unfold(image []T) []T {
	p.pair(image, func(run, pixels []T) { copy(run, pixels) })
	return p.matrix
}

// fold adds each element of the matrix to its pixel.
func (p patches[T]) fold(image []T) {
	p.pair(image, func(run, pixels []T) {
		for i, v := range run {
			pixels[i] += v
		}
	})
}

// pair visits each run of the matrix with the pixels that it stands for.
func (p patches[T]) pair(image []T, visit func(run, pixels []T)) {
	for tap := range p.taps() {
		row, plane := p.matrix[tap*p.pixels():], image[tap/(p.side*p.side)*p.pixels():]
		dy, dx := tap/p.side%p.side-p.side/2, tap%p.side-p.side/2
		first, end := max(0, -dx), min(p.width, p.width-dx)
		for y := max(0, -dy); y < min(p.height, p.height-dy) && first < end; y++ {
			visit(row[y*p.width+first:y*p.width+end], plane[(y+dy)*p.width+first+dx:][:end-first])
		}
	}
}
