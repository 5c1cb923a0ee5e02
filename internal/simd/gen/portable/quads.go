package portable

import (
	"go/token"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A quad is half a vector.
const quad = 4

func scatterQuads(v vec.V) {
	lines := Corners(v, v.Pointer(v.Array("box").At(v.Compute(nil, 0, token.SUB, v.Argument("origin")))), "down")
	v.Along(v.Length("offset"), v.Lanes, func(at []vec.Mem) {
		// Each has the quad of one position, and that of the fourth after it.
		pairs := v.LoadColumns(func(k int) vec.Mem { return Row(at[1], k%quad).Next(k / quad * quad) })
		for i := range v.Lanes {
			g, o := v.Half(pairs[i%quad], i/quad), v.LoadInt(at[0].Next(i))
			across := vec.List(2, func(x int) vec.Vec { return v.Factor(Row(at[2], x).Next(i)) })
			for y, line := range lines {
				share := v.Mul(g, v.Factor(Row(at[2], 2+y).Next(i)))
				for x, factor := range across {
					corner := line.At(o).Next(x * quad)
					v.Store(corner, v.AddProduct(v.Load(corner, quad), share, factor), quad)
				}
			}
		}
	}, v.Array("offset"), v.Array("g"), v.Array("weight"))
}

// drainQuads adds only zeros again where a vector overlaps the one before.
func drainQuads(v vec.V) {
	field := func(name string) vec.Mem { return v.Argument("at", name) }
	quads, pixels, zero := v.Array("box").As(quad*v.Size), v.Array("pixels"), v.New(0)
	ahead := v.Bytes(pixels, "at", "Ahead")
	v.Switch(v.LoadInt(field("Channels")), vec.UpTo(twin.Loop.Int("Group")), func(channels int) {
		planes := v.Lines(pixels, v.LoadInt(field("Channel")), channels)
		v.Repeat(field("Height"), 1, func() {
			v.Along(field("Width"), v.Lanes, func(at []vec.Mem) {
				v.PrefetchAhead(ahead, at[1:]...)
				for c, x := range v.LoadColumns(func(k int) vec.Mem { return at[0].Next(k).As(v.Size) })[:channels] {
					v.Write(at[1+c], v.Add(x, at[1+c]))
				}
				for k := range quad {
					v.Write(at[0].As(v.Size).Next(k*v.Lanes), zero)
				}
			}, append([]vec.Mem{quads}, planes...)...)
			v.Advance(quads, field("Width"))
			v.AdvanceAll(planes, v.LoadInt(field("Down")))
		})
	})
}
