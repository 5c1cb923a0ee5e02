package loop

import (
	"github.com/gorgonia-spatial/spatial/internal/element"
	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// The loops that move a rectangle of pixels between an array and rows, one row
// a channel. Those with a twin take 1 to Group interleaved channels with no
// gap between pixels, and any width of at least Lanes.

// A Layout says where the values of a rectangle lie in an array.
type Layout struct {
	Height, Width        int
	Channel, Right, Down int // strides
}

// load reads len(dst) interleaved channels.
func load[T Float](dst []Row[T], src []T, height, width, down, ahead int) {
	LoadAny(dst, src, Layout{height, width, 1, len(dst), down})
}

// loadSingles is load from float32.
func loadSingles[T Float](dst []Row[T], src []float32, height, width, down, ahead int) {
	LoadAny(dst, src, Layout{height, width, 1, len(dst), down})
}

// store writes len(src) interleaved channels.
func store[T Float](dst []T, src []Row[T], height, width, down, ahead int) {
	StoreAny(dst, src, Layout{height, width, 1, len(src), down})
}

// storeBytes is store to bytes.
func storeBytes[T Float](dst []uint8, src []Row[T], height, width, down, ahead int) {
	StoreAny(dst, src, Layout{height, width, 1, len(src), down})
}

// stream is store for one channel. Its twin bypasses the cache, so each line
// must be whole vectors, aligned to 32 bytes, and fence must follow.
func stream[T Float](dst, src []T, height, width, down int) {
	for y := range height {
		copy(dst[y*down:][:width], src[y*width:])
	}
}

// fence makes what was streamed visible to other goroutines.
func fence() {}

// LoadAny reads len(dst) channels of any type and layout.
func LoadAny[E Element, T Float](dst []Row[T], src []E, at Layout) {
	same, isSame := any(src).([]T)
	for c := range dst {
		for y := range at.Height {
			line, start := dst[c][y*at.Width:][:at.Width], c*at.Channel+y*at.Down
			if isSame && at.Right == 1 {
				copy(line, same[start:])
				continue
			}
			for x := range line {
				line[x] = element.Widen[T](src[start+x*at.Right])
			}
		}
	}
}

// StoreAny writes len(src) channels of any type and layout.
func StoreAny[E Element, T Float](dst []E, src []Row[T], at Layout) {
	same, isSame := any(dst).([]T)
	isInteger := element.IsInteger[E]()
	low, high := element.Range[E]()
	for c := range src {
		for y := range at.Height {
			line, start := src[c][y*at.Width:][:at.Width], c*at.Channel+y*at.Down
			switch {
			case isSame && at.Right == 1:
				copy(same[start:], line)
			case isInteger:
				for x, v := range line {
					dst[start+x*at.Right] = E(element.Whole(float64(v), low, high))
				}
			case element.IsHalf[E]():
				for x, v := range line {
					dst[start+x*at.Right] = element.Narrow[E](v)
				}
			default:
				for x, v := range line {
					dst[start+x*at.Right] = E(v)
				}
			}
		}
	}
}

// toByte rounds to nearest and saturates. NaN gives 0.
func toByte[T Float](v T) uint8 {
	if !(v > 0) {
		return 0
	}
	return uint8(lane.Round(lane.Within(v, 0, 255)))
}

// StoreAt writes each value at its own place.
func StoreAt[E Element, T Float](dst []E, places []int, values []T) {
	for i, place := range places {
		dst[place] = element.Narrow[E](values[i])
	}
}
