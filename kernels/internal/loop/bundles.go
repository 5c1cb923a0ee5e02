package loop

// The loops for images of many channels. A bundle is [Bundle] channels of one pixel,
// side by side, so that one load fetches a tap for them all. A box is a rectangle of
// bundles with no gaps. Its cells are found by their offsets less origin, and shares
// holds their 4 weights, as for scatterSquares. The loops take any number of cells.

// Bundle is the number of channels in a bundle.
const Bundle = 8

// Planes is a rectangle in each of Bundle planes. Its width is at least Lanes.
type Planes = struct {
	Height, Width int
	Down, Channel int // strides
	Ahead         int
}

// bundle copies planes to a box.
func bundle[T Float](box, planes []T, at Planes) {
	for i := range at.Height * at.Width * Bundle {
		box[i] = planes[placeOf(&at, i)]
	}
}

// unbundle copies a box to planes.
func unbundle[T Float](box, planes []T, at Planes) {
	for i := range at.Height * at.Width * Bundle {
		planes[placeOf(&at, i)] = box[i]
	}
}

// drain adds a box to planes, and leaves it all zeros.
func drain[T Float](box, planes []T, at Planes) {
	for i := range at.Height * at.Width * Bundle {
		planes[placeOf(&at, i)] += box[i]
		box[i] = 0
	}
}

// placeOf returns where planes hold value i of their box.
func placeOf(at *Planes, i int) int {
	return i%Bundle*at.Channel + i/Bundle/at.Width*at.Down + i/Bundle%at.Width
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
			dst[i*Bundle+c], nan = sum, nan || isNaN(sum)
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
