package loop

import (
	"iter"

	"github.com/gorgonia-spatial/spatial/internal/simd/lane"
)

// The loops for images of many channels. A bundle is [Bundle] channels of one pixel,
// side by side, so that one load fetches a tap for them all. A box is a rectangle of
// bundles with no gaps. Its cells are found by their offsets less origin, and shares
// holds their 4 weights, as for scatterSquares. The loops take any number of cells.

// Bundle is the number of channels in a bundle.
const Bundle = 8

// A Rectangle is where an array holds the pixels of a box. Either Channel is 1, and
// there may be fewer channels than a bundle has; or Right is 1, and Width at least Lanes.
type Rectangle = struct {
	Height, Width, Channels int
	Right, Down, Channel    int // strides
	Ahead                   int
}

// bundle copies an array's pixels to a box, with zeros for the channels that they lack.
func bundle[T Float](box, pixels []T, at Rectangle) {
	clear(box[:at.Height*at.Width*Bundle])
	for i, place := range placesOf(at, Bundle) {
		box[i] = pixels[place]
	}
}

// unbundle copies a box to an array.
func unbundle[T Float](box, pixels []T, at Rectangle) {
	for i, place := range placesOf(at, Bundle) {
		pixels[place] = box[i]
	}
}

// drain adds a box to an array, and leaves it all zeros.
func drain[T Float](box, pixels []T, at Rectangle) {
	for i, place := range placesOf(at, Bundle) {
		pixels[place] += box[i]
	}
	clear(box[:at.Height*at.Width*Bundle])
}

// placesOf yields where the box and the array hold each value, if the box has so many for each pixel.
func placesOf(at Rectangle, each int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i := range at.Height * at.Width {
			for c := range at.Channels {
				if !yield(i*each+c, i/at.Width*at.Down+i%at.Width*at.Right+c*at.Channel) {
					return
				}
			}
		}
	}
}

// cornerOf returns the bundle at corner k of a cell.
func cornerOf[T Float](box []T, cell, k, down int) []T {
	return box[cell+k%2*Bundle+k/2*down:][:Bundle]
}

// blendBundles is blendSquares for bundles.
func blendBundles[T Float](offset []int32, dst, box, shares []T, origin, down int) (nan bool) {
	for i, o := range offset {
		for c := range Bundle {
			var sum T
			for k := range 4 {
				sum += shares[4*i+k] * cornerOf(box, int(o)-origin, k, down)[c]
			}
			dst[i*Bundle+c], nan = sum, nan || lane.IsNaN(sum)
		}
	}
	return nan
}

// scatterBundles is scatterSquares for bundles.
func scatterBundles[T Float](offset []int32, g, box, shares []T, origin, down int) {
	for i, o := range offset {
		for k := range 4 {
			for c, gradient := range g[i*Bundle:][:Bundle] {
				cornerOf(box, int(o)-origin, k, down)[c] += shares[4*i+k] * gradient
			}
		}
	}
}

// dotBundles weighs the channels of each cell's corners by g, and adds them to 4 of dots.
func dotBundles[T Float](offset []int32, g, box, dots []T, origin, down int) {
	for i, o := range offset {
		for k := range 4 {
			for c, gradient := range g[i*Bundle:][:Bundle] {
				dots[4*i+k] += gradient * cornerOf(box, int(o)-origin, k, down)[c]
			}
		}
	}
}
