package portable

import (
	"go/token"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A Canvas is the walk of the second half of the fused path, for one size of block and one kind of pixel.
type Canvas struct {
	vec.V
	Taps, Channels int
	Lines          []vec.Mem // the source, from the start of each line of a block

	// These are the vector at hand.
	To, Offsets, Weights vec.Mem
}

// EachCanvas emits draw for each size of block, from the greatest down, and each number of channels.
func EachCanvas(v vec.V, sizes []int, draw func(*Canvas)) {
	v.Switch(v.Int("c", "Taps"), sizes, func(taps int) {
		v.Switch(v.Int("c", "Channels"), vec.UpTo(twin.Loop.Int("Group")), func(channels int) {
			draw(&Canvas{V: v, Taps: taps, Channels: channels, Lines: v.Lines(v.Array("src"), v.Int("c", "SourceDown"), taps)})
		})
	})
}

// PixelBytes is the size of all a pixel's channels.
func (c *Canvas) PixelBytes() int { return c.Channels * c.Lines[0].Size }

// Weight finds the weights of a tap along an axis.
func (c *Canvas) Weight(axis, tap int) vec.Mem { return Row(c.Weights, axis*c.Taps+tap) }

// Walk runs body for vectors that cover the canvas, down one strip after another.
func (c *Canvas) Walk(body func()) {
	field := func(name string) vec.Mem { return c.Argument("c", name) }
	ahead, dst := c.Pointer(c.Lines[c.Taps-1].At(c.LoadInt(field("SourceAhead")))), c.Array("dst")
	rows := []vec.Mem{c.Array("next"), c.Array("offset")}
	if c.Taps > 1 {
		rows = append(rows, c.Array("weight"))
	}
	// Some pixels of each cache line are prefetched, and other ones in each line of the canvas.
	every := 4
	if bilinearPlane := c.Channels == 1 && c.Taps == 2; c.PixelBytes() > 8 || c.PixelBytes() > 2 && c.Taps > 1 && !bilinearPlane {
		every = 2
	}
	strip := c.Here()
	line := c.LoadInt(field("Height"))
	top := c.Here()
	turn := func() vec.Int { return c.Compute(nil, line, token.AND, every-1) }
	c.Advance(rows[0], turn())
	c.Along(field("Strip"), c.Lanes, func(at []vec.Mem) {
		prefetchAt(c.V, ahead, at[1], every)
		c.To, c.Offsets, c.Weights = at[0].As(dst.Size), at[2], at[len(at)-1]
		body()
	}, append([]vec.Mem{dst.As(c.PixelBytes())}, rows...)...)
	c.Advance(rows[0], c.Compute(nil, 0, token.SUB, turn()))
	c.AdvanceAll(rows, c.LoadInt(field("Width")))
	c.Advance(dst, field("Down"))
	c.CountDown(line, 1, token.GTR, top)

	// Registers are too few to keep the strip's place.
	c.AdvanceAll(rows, c.Compute(nil, field("Strip"), token.SUB, c.Product(field("Height"), field("Width"))))
	c.Advance(dst, c.Compute(nil, c.Product(field("Strip"), c.Channels), token.SUB, c.Product(field("Height"), field("Down"))))
	c.JumpIf(rows[1].Base, token.LSS, c.Address(nil, c.Array("offset").At(c.LoadInt(field("Width")))), strip)
}

// DrawFloats has draw make and store each vector of pixels, and note them.
func DrawFloats(v vec.V, draw func(c *Canvas, note func(vec.Vec))) {
	v.ReportNaN(func(note func(vec.Vec)) {
		EachCanvas(v, []int{4, 2}, func(c *Canvas) { c.Walk(func() { draw(c, note) }) })
	})
}
