package nms

import "math"

// A rect is a finite box with left <= right and top <= bottom.
//
// Throughout the package, a conversion T(x) round a product or quotient stops
// the compiler from fusing it with an addition.
type rect[T Float] struct{ left, top, right, bottom T }

func (r *rect[T]) area() T { return T((r.right - r.left) * (r.bottom - r.top)) }

// loadRects sets s.rects to the given boxes, and returns their indices. It drops
// from both the boxes that are not finite.
func (s *solver[T]) loadRects(indices []int32) []int32 {
	rects, boxes, n := resize(s.rects, len(indices)), s.Boxes, 0
	sized, centred, inf := s.Sized, s.Centred, T(math.Inf(1))
	for _, i := range indices {
		box := (*[4]T)(boxes[4*int(i):])
		r := rect[T]{box[0], box[1], box[2], box[3]}
		if centred {
			dx, dy := T(box[2]/2), T(box[3]/2)
			r = rect[T]{box[0] - dx, box[1] - dy, box[0] + dx, box[1] + dy}
		} else if sized {
			r.right, r.bottom = r.left+r.right, r.top+r.bottom
		}
		if r.left > r.right {
			r.left, r.right = r.right, r.left
		}
		if r.top > r.bottom {
			r.top, r.bottom = r.bottom, r.top
		}
		if !(T((r.right-r.left)*(r.bottom-r.top)) < inf) {
			if !(-inf < r.left && r.right < inf && -inf < r.top && r.bottom < inf) {
				continue
			}
			// An area that overflows makes every IoU 0 or NaN, as it is for a point.
			r = rect[T]{}
		}
		rects[n], indices[n] = r, i
		n++
	}
	s.rects = rects[:n]
	return indices[:n]
}
