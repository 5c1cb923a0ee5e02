package portable

import (
	"go/token"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// The loops for many channels. A bundle is one vector.

func bundle(v vec.V) {
	zero := v.New(0)
	eachOfBox(v, func(bundle, pixel vec.Mem, channels int) {
		if channels < v.Lanes {
			v.Write(bundle, zero)
		}
		InParts(channels, func(first, lanes int) { v.Store(bundle.Next(first), v.Load(pixel.Next(first), lanes), lanes) })
	}, func(bundles, planes []vec.Mem) { turn(v, planes, func(k int, x vec.Vec) { v.Write(bundles[k], x) }) })
}

// unbundle clears the box if it adds. A vector that overlaps the one before so adds only zeros again.
func unbundle(adds bool) func(vec.V) {
	return func(v vec.V) {
		zero := v.New(0)
		put := func(to vec.Mem, x vec.Vec, lanes int) {
			if adds {
				x = v.Add(x, v.Load(to, lanes))
			}
			v.Store(to, x, lanes)
		}
		drain := func(bundles ...vec.Mem) {
			for k := 0; adds && k < len(bundles); k++ {
				v.Write(bundles[k], zero)
			}
		}
		eachOfBox(v, func(bundle, pixel vec.Mem, channels int) {
			InParts(channels, func(first, lanes int) { put(pixel.Next(first), v.Load(bundle.Next(first), lanes), lanes) })
			drain(bundle)
		}, func(bundles, planes []vec.Mem) {
			turn(v, bundles, func(k int, x vec.Vec) { put(planes[k], x, v.Lanes) })
			drain(bundles...)
		})
	}
}

// InParts cuts up to 31 elements into what one load takes.
func InParts(channels int, part func(first, lanes int)) {
	for lanes := 16; lanes > 0; lanes /= 2 {
		if channels&lanes != 0 {
			part(channels&^(2*lanes-1), lanes)
		}
	}
}

// eachOfBox moves a Rectangle pixel by pixel if it is interleaved, and otherwise by vectors of pixels of each plane.
func eachOfBox(v vec.V, interleaved func(bundle, pixel vec.Mem, channels int), planar func(bundles, planes []vec.Mem)) {
	field := func(name string) vec.Mem { return v.Argument("at", name) }
	box, pixels, done := v.Array("box"), v.Array("pixels"), v.NewLabel()
	ahead := v.Bytes(pixels, "at", "Ahead")
	v.Unless(v.LoadInt(field("Channel")), token.NEQ, 1, func() {
		right := v.LoadInt(field("Right"))
		v.Switch(v.LoadInt(field("Channels")), vec.UpTo(v.Lanes), func(channels int) {
			v.Repeat(field("Height"), 1, func() {
				pixel := v.Pointer(pixels)
				v.Repeat(field("Width"), 1, func() {
					v.PrefetchAhead(ahead, pixel)
					interleaved(box, pixel, channels)
					v.Advance(pixel, right)
					v.Advance(box, v.Lanes)
				})
				v.Advance(pixels, field("Down"))
			})
		})
		v.Jump(done)
	})
	planes, bundles := v.Lines(pixels, v.LoadInt(field("Channel")), v.Lanes), box.As(v.Lanes*v.Size)
	v.Repeat(field("Height"), 1, func() {
		v.Along(field("Width"), v.Lanes, func(at []vec.Mem) {
			v.PrefetchAhead(ahead, at[1:]...)
			planar(vec.List(v.Lanes, func(k int) vec.Mem { return at[0].Next(k).As(v.Size) }), at[1:])
		}, append([]vec.Mem{bundles}, planes...)...)
		v.Advance(bundles, field("Width"))
		v.AdvanceAll(planes, v.LoadInt(field("Down")))
	})
	v.Mark(done)
}

// eachBundleCell gives body, for each cell, its bundle of one slice, its 4 values of another, and its corners.
func eachBundleCell(v vec.V, bundles, fours string, body func(bundle, four vec.Mem, corners []vec.Mem)) {
	bundle, four := v.Array(bundles), v.Array(fours)
	lines := Corners(v, v.Pointer(v.Array("box").At(v.Compute(nil, 0, token.SUB, v.Argument("origin")))), "down")
	v.Along(v.Length("offset"), 1, func(at []vec.Mem) {
		o := v.LoadInt(at[0])
		body(bundle, four, vec.List(4, func(k int) vec.Mem { return lines[k/2].At(o).Next(k % 2 * v.Lanes) }))
		v.Advance(bundle, v.Lanes)
		v.Advance(four, 4)
	}, v.Array("offset"))
}

func blendBundles(v vec.V) {
	v.ReportNaN(func(note func(vec.Vec)) {
		eachBundleCell(v, "dst", "shares", func(dst, shares vec.Mem, corners []vec.Mem) {
			factors := v.Factors(shares, len(corners))
			sum := v.Weighed(len(corners), func(k int) (_, _ vec.Operand) { return corners[k], factors[k] })
			v.Write(dst, sum)
			note(sum)
		})
	})
}

func scatterBundles(v vec.V) {
	eachBundleCell(v, "g", "shares", func(g, shares vec.Mem, corners []vec.Mem) {
		gradient := v.Read(g)
		for k, factor := range v.Factors(shares, len(corners)) {
			v.Write(corners[k], v.AddProduct(v.Read(corners[k]), gradient, factor))
		}
	})
}

func dotBundles(v vec.V) {
	eachBundleCell(v, "g", "dots", func(g, dots vec.Mem, corners []vec.Mem) {
		gradient := v.Read(g)
		products := vec.List(len(corners), func(k int) vec.Vec { return v.Mul(gradient, corners[k]) })
		v.Store(dots, v.Add(v.LaneSums([4]vec.Vec(products)), v.Load(dots, 4)), 4)
	})
}
