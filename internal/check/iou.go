package check

import (
	"cmp"
	"fmt"
	"slices"
)

// BoxList describes a slice of boxes as a matrix, with a row for each.
func BoxList[T any, F ~int](name string, boxes []T, f F) (Array, error) {
	each := BoxNumbers(f)
	switch {
	case each == 0:
		return Array{}, BoxFormat(f)
	case len(boxes)%each != 0:
		return Array{}, fmt.Errorf("%w: %s has %d numbers, want %d for each box of %v", ErrShape, name, len(boxes), each, f)
	}
	return Of(name, boxes, []int{len(boxes) / each, each}, nil), nil
}

// IoUShape returns the shape of the IoUs of two lists of boxes, or of two batches of lists.
func IoUShape[F ~int](a, b Array, f F) ([]int, error) {
	last, each := len(a.Shape)-1, BoxNumbers(f)
	switch {
	case each == 0:
		return nil, BoxFormat(f)
	case last < 1 || last > 2 || a.Shape[last] != each:
		return nil, a.wrongShape("(N,%d) or (B,N,%[1]d) for %v", each, f)
	case len(b.Shape) != last+1 || b.Shape[last] != each || !slices.Equal(a.Shape[:last-1], b.Shape[:last-1]):
		return nil, b.wrongShape("%v, like %s, but for the number of boxes", a.Shape, a.Name)
	}
	return append(slices.Clone(a.Shape[:last]), b.Shape[last-1]), nil
}

// IoUMatrix checks the arguments of a matrix of IoUs.
func IoUMatrix[F ~int](dst, a, b Array, f F) error {
	want, err := IoUShape(a, b, f)
	if err == nil && !slices.Equal(dst.Shape, want) {
		err = dst.wrongShape("%v, a row for each box of %s and a column for each of %s", want, a.Name, b.Name)
	}
	return cmp.Or(err, Memory([]Array{dst}, a, b))
}

// LossShape returns the shape of the losses of some pairs of boxes. kind is a kernels.IoUKind.
func LossShape[K, F ~int](a, b Array, kind K, f F) ([]int, error) {
	const kinds = 4
	last := len(a.Shape) - 1
	switch {
	case kind < 0 || kind >= kinds:
		return nil, fmt.Errorf("%w: kind is %v, want PlainIoU, GIoU, DIoU or CIoU", ErrOption, kind)
	case BoxNumbers(f) != 4:
		return nil, fmt.Errorf("%w: Format is %v, want XYXY, XYWH or CXCYWH", ErrOption, f)
	case last < 1 || a.Shape[last] != 4:
		return nil, a.wrongShape("(...,N,4)")
	case !slices.Equal(a.Shape, b.Shape):
		return nil, b.wrongShape("%v like %s", a.Shape, a.Name)
	}
	return a.Shape[:last:last], nil
}

// Loss checks the arguments of an IoU loss.
func Loss[K, F ~int](dst, a, b Array, kind K, f F) error {
	return cmp.Or(oneForEachPair(dst, a, b, kind, f), Memory([]Array{dst}, a, b))
}

// LossGrad checks those of its gradients, either of which may be absent.
func LossGrad[K, F ~int](dA, dB, dDst, a, b Array, kind K, f F) error {
	err := oneForEachPair(dDst, a, b, kind, f)
	for _, d := range []Array{dA, dB} {
		if err == nil && !d.Absent() && !slices.Equal(d.Shape, a.Shape) {
			err = d.wrongShape("%v like %s", a.Shape, a.Name)
		}
	}
	return cmp.Or(err, Memory([]Array{dA, dB}, dDst, a, b))
}

func oneForEachPair[K, F ~int](losses, a, b Array, kind K, f F) error {
	want, err := LossShape(a, b, kind, f)
	if err == nil && !slices.Equal(losses.Shape, want) {
		err = losses.wrongShape("%v, a number for each pair of boxes", want)
	}
	return err
}

// IoUSlices is [IoUMatrix] on slices of boxes.
func IoUSlices[T any, F ~int](dst Array, a, b []T, f F) error {
	rows, errA := BoxList("a", a, f)
	columns, errB := BoxList("b", b, f)
	return cmp.Or(errA, errB, IoUMatrix(dst, rows, columns, f))
}

// LossSlices is [Loss] on slices.
func LossSlices[T any, K, F ~int](dst, a, b []T, kind K, f F) error {
	return Loss(Of("dst", dst, []int{len(dst)}, nil), pairs("a", a), pairs("b", b), kind, f)
}

// LossGradSlices is [LossGrad] on slices, where nil is absent.
func LossGradSlices[T any, K, F ~int](dA, dB, dDst, a, b []T, kind K, f F) error {
	gradients := [2]Array{}
	for i, d := range [][]T{dA, dB} {
		if d != nil {
			gradients[i] = pairs([]string{"dA", "dB"}[i], d)
		}
	}
	return LossGrad(gradients[0], gradients[1], Of("dDst", dDst, []int{len(dDst)}, nil), pairs("a", a), pairs("b", b), kind, f)
}

// pairs describes one side of some pairs as rows of 4, or as it is if it cannot be that.
func pairs[T any](name string, boxes []T) Array {
	if len(boxes)%4 != 0 {
		return Of(name, boxes, []int{len(boxes)}, nil)
	}
	return Of(name, boxes, []int{len(boxes) / 4, 4}, nil)
}
