package loop

// The loops for the source's gradient of a few planes. A quad is [Group] channels of one pixel, side
// by side, so that one addition serves a tap of them all. A box of quads is laid out as one of bundles.

// scatterQuads adds the Group rows of g to the cells of a box. weight is as for blendSquares.
func scatterQuads[T Float](offset []int32, g, weight []Row[T], box []T, origin, down int) {
	for i, o := range offset {
		for k := range 4 {
			for c := range Group {
				box[int(o)-origin+k%2*Group+k/2*down+c] += weight[k%2][i] * (weight[2+k/2][i] * g[c][i])
			}
		}
	}
}

// drainQuads is drain for a box of quads, and up to Group planes.
func drainQuads[T Float](box, pixels []T, at Rectangle) {
	for i, place := range placesOf(at, Group) {
		pixels[place] += box[i]
	}
	clear(box[:at.Height*at.Width*Group])
}
