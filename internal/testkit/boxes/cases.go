package boxes

import (
	"math"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// A Case is a small suppression and its right answer.
type Case[T kernels.Float] struct {
	Name string
	Set[T]
	IoU     float64
	Options kernels.Suppression
	Want    []int
}

// Cases returns one case for each rule of NMS, and inputs that other libraries
// have got wrong.
func Cases[T kernels.Float]() []Case[T] {
	type options = kernels.Suppression
	nan, inf := T(math.NaN()), T(math.Inf(1))
	huge := T(math.MaxFloat32)
	if next := huge * 2; next < inf {
		largest := math.MaxFloat64
		huge = T(largest)
	}
	set := func(scores []T, classes []int, boxes ...T) Set[T] { return Set[T]{boxes, scores, classes} }
	apart := func(scores []T, classes ...int) Set[T] {
		s := set(scores, classes)
		for i := range scores {
			s.Boxes = append(s.Boxes, T(2*i), 0, T(2*i+1), 1)
		}
		return s
	}
	two, three := []T{0.9, 0.8}, []T{0.9, 0.8, 0.7}

	return []Case[T]{
		{"no boxes", Set[T]{}, 0.5, options{}, []int{}},
		{"equal scores keep the first", set([]T{1, 1, 1}, nil, 0, 0, 9, 9, 1, 0, 9, 9, 0, 1, 9, 9), 0.5, options{}, []int{0}},
		{"IoU at the threshold", set(two, nil, 0, 0, 2, 1, 0, 0, 1, 1), 0.5, options{}, []int{0, 1}},
		{"IoU just above the threshold", set(two, nil, 0, 0, 2, 1, 0, 0, 1, 1), 0.4999999, options{}, []int{0}},
		{"threshold rounds to the type", set(two, nil, 0, 0, 10, 1, 0, 0, 1, 1), 0.1, options{}, []int{0, 1}},
		{"apart at threshold 0", apart(three), 0, options{}, []int{0, 1, 2}},
		{"touching at threshold 0", set(two, nil, 0, 0, 1, 1, 1, 0, 2, 1), 0, options{}, []int{0, 1}},
		{"apart on both axes", set(two, nil, 0, 0, 1, 1, 2, 2, 3, 3), 0.1, options{}, []int{0, 1}},
		{"identical at threshold 1", set(two, nil, 0, 0, 1, 1, 0, 0, 1, 1), 1, options{}, []int{0, 1}},
		{"flipped corners apart", set(two, nil, 0, 0, 1, 1, 2, 1, 1, 2), 0.5, options{}, []int{0, 1}},
		{"flipped corners alike", set(two, nil, 0, 0, 4, 4, 4, 4, 0, 0), 0.5, options{}, []int{0}},
		{"a dropped box drops nothing", set(three, nil, 0, 0, 4, 1, 1, 0, 5, 1, 2, 0, 6, 1), 0.5, options{}, []int{0, 2}},
		{"no area", set(three, nil, 1, 1, 1, 3, 1, 1, 1, 3, 0, 0, 4, 4), 0, options{}, []int{0, 1, 2}},
		{"area overflows", set(three, nil, -huge, -huge, huge, huge, -huge, 0, huge, 0, 0, 0, 4, 4), 0, options{}, []int{0, 1, 2}},
		{"XYWH", set(three, nil, 10, 10, 2, 2, 12, 12, -2, -2, 11, 10, 2, 2), 0.4, options{Format: kernels.XYWH}, []int{0, 2}},
		{"CXCYWH", set(three, nil, 0, 0, 4, 4, 0, 0, -3, 3, 2, 2, 2, 2), 0.2, options{Format: kernels.CXCYWH}, []int{0, 2}},
		{"corner overflows", set(three, nil, huge, 0, huge, 1, 0, huge, 1, huge, 0, 0, 1, 1), 0.5, options{Format: kernels.XYWH}, []int{2}},
		{"coordinates not finite", set(three, nil, 0, nan, 1, 1, 0, 0, inf, 1, 0, 0, 1, 1), 0.5, options{}, []int{2}},
		{"scores of every kind", apart([]T{-inf, -1, nan, inf, -2, 3, -nan}), 0.5, options{}, []int{3, 5, 1, 4, 0}},
		{"zeros of both signs tie", apart([]T{T(math.Copysign(0, -1)), 0, T(math.Copysign(0, -1))}), 0.5, options{}, []int{0, 1, 2}},
		{"MinScore is strict", apart([]T{0.1, 0.2, 0}), 0.5, options{MinScore: new(0.1)}, []int{1}},
		{"MinScore of 0", apart([]T{0, 0.2, -1}), 0.5, options{MinScore: new(0.0)}, []int{1}},
		{"nothing is above +Inf", apart([]T{inf, 1}), 0.5, options{MinScore: new(math.Inf(1))}, []int{}},
		{"MaxOutput", apart([]T{1, 3, 2}), 0.5, options{MaxOutput: 2}, []int{1, 2}},
		{"MaxPerClass without classes", apart(three), 0.5, options{MaxPerClass: 2}, []int{0, 1}},
		{"both limits", apart([]T{5, 4, 3, 2, 1}, 7, 7, -1, 7, 0), 0.5, options{MaxOutput: 2, MaxPerClass: 1}, []int{0, 2}},
		{"ties across classes go by index", apart([]T{1, 1, 1}, 2, 0, 1), 0.5, options{}, []int{0, 1, 2}},
		{"classes are separate", set(two, []int{math.MinInt, math.MaxInt}, 0, 0, 1, 1, 0, 0, 1, 1), 0.5, options{}, []int{0, 1}},
		{"a large label", set(two, []int{100000, 100000}, 3500, 3500, 3501, 3502, 3500, 3500, 3501, 3502), 0.5, options{}, []int{0}},
	}
}

// ShapeCases is [Cases] for rotated boxes and volumes.
func ShapeCases[T kernels.Float]() []Case[T] {
	nan, inf := T(math.NaN()), T(math.Inf(1))
	rotated, volume := kernels.Suppression{Format: kernels.CXCYWHA}, kernels.Suppression{Format: kernels.XYZXYZ}
	two := func(boxes ...T) Set[T] { return Set[T]{Boxes: boxes, Scores: []T{0.9, 0.8}} }
	first, both := []int{0}, []int{0, 1}
	return []Case[T]{
		{"identical", two(3, 4, 7, 2, 33.3, 3, 4, 7, 2, 33.3), 0.9999999, rotated, first},
		{"identical at threshold 1", two(3, 4, 7, 2, 33.3, 3, 4, 7, 2, 33.3), 1, rotated, both},
		{"a quarter turn with sides swapped", two(3, 4, 7, 2, 30, 3, 4, 2, 7, -240), 0.9999999, rotated, first},
		{"a cross at the threshold", two(0, 0, 3, 2, 10, 0, 0, 3, 2, 100), 0.5, rotated, both},
		{"a cross above the threshold", two(0, 0, 3, 2, 10, 0, 0, 3, 2, 100), 0.4999999, rotated, first},
		{"a shared edge at threshold 0", two(0, 0, 2, 4, 90, 4, 0, 4, 2, 180), 0, rotated, both},
		{"apart, within each other's bounds", two(0, 0, 100, 1, 45, 5, -5, 100, 1, 44), 0, rotated, both},
		{"clockwise on the screen", two(0, 0, 20, 2, 45, 5, 5, 2, 2, 0), 0, rotated, first},
		{"and not the other way", two(0, 0, 20, 2, 45, 5, -5, 2, 2, 0), 0, rotated, both},
		{"a small box inside a large one", two(0, 0, 10, 10, 20, 1, 1, 2, 2, 70), 0.05, rotated, both},
		{"small and far away", two(1e5, 1e5, 0.25, 0.125, 17, 1e5, 1e5, 0.25, 0.125, 18), 0.95, rotated, first},
		{"slivers that cross", two(0, 0, 1e4, 1e-3, 30, 0, 0, 1e4, 1e-3, 30.01), 0.001, rotated, both},
		{"negative sizes", two(0, 0, -4, 2, 5, 0, 0, 4, -2, 5), 0.9, rotated, first},
		{"a huge angle", two(0, 0, 4, 1, 0x1p100, 0, 0, 4, 1, 16), 0.9999999, rotated, first},
		{"no area", two(0, 0, 4, 0, 5, 0, 0, 4, 0, 5), 0, rotated, both},
		{"an angle that is not finite", two(0, 0, 1, 1, inf, 0, 0, 1, 1, nan), 0.5, rotated, []int{}},

		{"apart in depth", two(0, 0, 0, 1, 1, 1, 0, 0, 1, 1, 1, 2), 0, volume, both},
		{"half the volume at the threshold", two(0, 0, 0, 1, 1, 2, 0, 0, 0, 1, 1, 1), 0.5, volume, both},
		{"flipped corners", two(0, 0, 0, 1, 1, 2, 1, 1, 1, 0, 0, 0), 0.4999999, volume, first},
		{"no volume", two(0, 0, 1, 4, 4, 1, 0, 0, 1, 4, 4, 1), 0, volume, both},
		{"a depth that is not finite", two(0, 0, nan, 1, 1, 1, 0, 0, 0, 1, 1, 1), 0.5, volume, []int{1}},
	}
}

// Formats has a format of each shape.
var Formats = []kernels.BoxFormat{kernels.XYXY, kernels.CXCYWHA, kernels.XYZXYZ}
