package loop

import "github.com/gorgonia-spatial/spatial/internal/simd/lane"

// The second half of the fused path: loops that go from blocks to the destination,
// in one pass. They take one plane, or up to Group interleaved channels with no gap
// between pixels, in the source and in the destination alike.
//
// next holds as many offsets as offset does, of blocks that will be read soon. It
// serves the cache and changes no result.

// A Canvas is a rectangle of the destination, and the layout of its source.
type Canvas = struct {
	Taps, Channels int
	Height, Width  int // the width is at least Lanes
	Down           int // in the destination
	SourceDown     int // at least Taps*Channels
	// Ahead leads from the canvas to the next, and SourceAhead is added to next.
	Ahead, SourceAhead int
	// Strip is the width, or a multiple of Lanes that divides it. A twin may go down one
	// strip of the canvas after another.
	Strip int
	// Stream allows a twin to bypass the cache, as stream's does. Each line must
	// then be whole vectors of pixels, aligned to 32 bytes, and fence must follow.
	Stream bool
}

// WeightBits is the number of binary places in a weight that multiplies bytes.
const WeightBits = 14

// copyFloats copies blocks of one pixel, or fill in the place of those outside.
func copyFloats[T Float](dst, src, fill []T, offset, next []int32, c Canvas) {
	copyPixels(dst, src, fill, offset, &c)
}

// copyBytes is copyFloats for bytes.
func copyBytes(dst, src, fill []uint8, offset, next []int32, c Canvas) {
	copyPixels(dst, src, fill, offset, &c)
}

func copyPixels[E Element](dst, src, fill []E, offset []int32, c *Canvas) {
	for i, o := range offset[:c.Height*c.Width] {
		from := fill
		if o != Outside {
			from = src[o:]
		}
		copy(pixelOf(dst, c, i), from)
	}
}

// drawFloats weighs blocks of several pixels. A NaN in the result may come from
// a pixel that is no tap, so it is reported.
func drawFloats[T Float](dst, src []T, offset, next []int32, weight []Row[T], c Canvas) (nan bool) {
	for i, o := range offset[:c.Height*c.Width] {
		for channel := range c.Channels {
			var sum T
			for y := range c.Taps {
				var line T
				for x := range c.Taps {
					line += weight[x][i] * src[int(o)+y*c.SourceDown+x*c.Channels+channel]
				}
				sum += weight[c.Taps+y][i] * line
			}
			pixelOf(dst, &c, i)[channel], nan = sum, nan || lane.IsNaN(sum)
		}
	}
	return nan
}

// drawBytes is drawFloats for blocks of 2×2 bytes, whose weights along an axis are
// not negative and sum to at most 1. It sums in integers, which moves a result by
// less than 0.05 before it is rounded.
func drawBytes[T Float](dst, src []uint8, offset, next []int32, weight []Row[T], c Canvas) {
	const unit = 1 << WeightBits
	for i, o := range offset[:c.Height*c.Width] {
		for channel := range c.Channels {
			var sum int32
			for k := range 4 {
				share := lane.Round(float64(weight[k%2][i]) * float64(weight[2+k/2][i]) * unit)
				sum += int32(share) * int32(src[int(o)+k/2*c.SourceDown+k%2*c.Channels+channel])
			}
			pixelOf(dst, &c, i)[channel] = toByte(T(sum) / unit)
		}
	}
}

// drawCubicBytes is drawFloats for blocks of 4×4 bytes. It sums each line in integers,
// with no more error than drawBytes.
func drawCubicBytes[T Float](dst, src []uint8, offset, next []int32, weight []Row[T], c Canvas) {
	const unit = 1 << WeightBits
	for i, o := range offset[:c.Height*c.Width] {
		for channel := range c.Channels {
			var sum T
			for y := range c.Taps {
				var line int32
				for x := range c.Taps {
					line += int32(lane.Round(weight[x][i]*unit)) * int32(src[int(o)+y*c.SourceDown+x*c.Channels+channel])
				}
				sum += weight[c.Taps+y][i] / unit * T(line)
			}
			pixelOf(dst, &c, i)[channel] = toByte(sum)
		}
	}
}

// pixelOf returns pixel i of a canvas.
func pixelOf[E Element](dst []E, c *Canvas, i int) []E {
	return dst[i/c.Width*c.Down+i%c.Width*c.Channels:][:c.Channels]
}
