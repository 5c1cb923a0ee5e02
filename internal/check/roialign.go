package check

import (
	"fmt"
	"slices"
)

// RoISizes are the lengths on which the arguments of RoIAlign agree.
type RoISizes struct {
	Sizes     // Batch is the source's
	Boxes int // over the whole batch
	// PerItem is the boxes of each item if they come as (N,K,·), and 0 if they come with items.
	PerItem int
}

// MaxSamples is the most samples along one axis of a box, beyond which float64 cannot tell
// them apart. A box with more gives 0, from which its mean differs by less than rounding.
const MaxSamples = 1 << 50

// Items describes the items of RoIAlign, which are absent if nil.
func Items(items []int) Array {
	if items == nil {
		return Array{Name: "items"}
	}
	return Of("items", items, []int{len(items)}, nil)
}

// RoIAlign checks the arguments of the forward pass, for boxes of so many numbers.
func RoIAlign(numbers int, dst, src, boxes, items Array) (RoISizes, error) {
	if err := Memory([]Array{dst}, present(src, boxes, items)...); err != nil {
		return RoISizes{}, err
	}
	return roiSizes(numbers, dst, src, boxes, items)
}

// RoIAlignGrad checks the arguments of the backward pass.
func RoIAlignGrad(numbers int, dSrc, dBoxes, dDst, src, boxes, items Array) (RoISizes, error) {
	if err := Memory([]Array{dSrc, dBoxes}, append(present(src, boxes, items), dDst)...); err != nil {
		return RoISizes{}, err
	}
	sizes, err := roiSizes(numbers, dDst, src, boxes, items)
	if err == nil {
		err = gradientOf(dSrc, src)
	}
	if err == nil {
		err = gradientOf(dBoxes, boxes)
	}
	return sizes, err
}

// RoIAlignShape returns the shape of the result. size is (H, W) or (D, H, W).
func RoIAlignShape(numbers int, src, boxes, items Array, size []int) ([]int, error) {
	if err := Memory(nil, present(src, boxes, items)...); err != nil {
		return nil, err
	}
	s, err := roiInputSizes(numbers, src, boxes, items)
	if err == nil {
		err = outputSize(size, s.Rank)
	}
	if err != nil {
		return nil, err
	}
	shape := append([]int{s.Boxes, s.Channels}, size...)
	return shape, Shape("the result", shape...).Readable()
}

// ItemsWithin checks that each of items is -1 or an item of the batch.
func ItemsWithin(items []int, batch int) error {
	for k, n := range items {
		if n < -1 || n >= batch {
			return fmt.Errorf("%w: items[%d] is %d, want -1 to %d", ErrOption, k, n, batch-1)
		}
	}
	return nil
}

// present leaves out the optional inputs that are absent.
func present(inputs ...Array) []Array { return slices.DeleteFunc(slices.Clone(inputs), Array.Absent) }

func roiInputSizes(numbers int, src, boxes, items Array) (s RoISizes, err error) {
	rank, format := 2, "a format of images"
	if numbers == 6 {
		rank, format = 3, "XYZXYZ"
	}
	switch last := len(boxes.Shape) - 1; {
	case len(src.Shape) != rank+2:
		return s, src.wrongShape("(N,C,%s), as Format is %s", axisNames[rank], format)
	case slices.Contains(src.Shape[2:], 0):
		return s, src.wrongShape("at least one pixel")
	case last < 1 || last > 2 || boxes.Shape[last] != numbers:
		return s, boxes.wrongShape("(K,%d) or (N,K,%[1]d) for its Format", numbers)
	case last == 2 && boxes.Shape[0] != src.Shape[0]:
		return s, boxes.wrongShape("(%d,K,%d) for %s %v", src.Shape[0], numbers, src.Name, src.Shape)
	case last == 2 && !items.Absent():
		return s, items.wrongShape("nil, as %s %v has a row for each item", boxes.Name, boxes.Shape)
	case last == 2:
		s.Boxes, s.PerItem = boxes.Shape[0]*boxes.Shape[1], boxes.Shape[1]
	case items.Absent() && boxes.Shape[0] > 0:
		return s, fmt.Errorf("%w: items is nil, want (%d) for %s %v", ErrShape, boxes.Shape[0], boxes.Name, boxes.Shape)
	case !items.Absent() && !slices.Equal(items.Shape, boxes.Shape[:1]):
		return s, items.wrongShape("(%d) for %s %v", boxes.Shape[0], boxes.Name, boxes.Shape)
	default:
		s.Boxes = boxes.Shape[0]
	}
	s.Sizes = Sizes{Rank: rank, Batch: src.Shape[0], Channels: src.Shape[1], In: xyz(src.Shape[2:])}
	return s, nil
}

func roiSizes(numbers int, dst, src, boxes, items Array) (RoISizes, error) {
	s, err := roiInputSizes(numbers, src, boxes, items)
	if err != nil {
		return s, err
	}
	if len(dst.Shape) != s.Rank+2 || dst.Shape[0] != s.Boxes || dst.Shape[1] != s.Channels {
		return s, dst.wrongShape("(%d,%d,%s) for %s %v and %s %v",
			s.Boxes, s.Channels, axisNames[s.Rank], src.Name, src.Shape, boxes.Name, boxes.Shape)
	}
	s.Out = xyz(dst.Shape[2:])
	return s, nil
}
