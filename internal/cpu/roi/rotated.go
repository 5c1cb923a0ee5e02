package roi

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
)

// rotated builds the stencil of a rotated box. Its sides are u and v.
func (b *builder[T]) rotated(box *box, number int) {
	b.columns.add(0, 1)
	b.columns.endList()
	across, down := &box.sides[0], &box.sides[1]
	width, height := float64(b.sizes.In[0]), float64(b.sizes.In[1])
	uStep, vStep := across.bin/across.samples, down.bin/down.samples
	// Along v, the source lies within reach of its own centre.
	middle := (height/2-box.centre[1])*box.cos - (width/2-box.centre[0])*box.sin
	reach := (height/2+2)*math.Abs(box.cos) + (width/2+2)*math.Abs(box.sin)
	b.sizeSlots(across.samples * down.samples)

	for binY := range b.sizes.Out[1] {
		top := box.binStart(down, binY)
		rows := run{0, down.samples - 1}.within(top, vStep, middle-reach, middle+reach)
		for binX := range b.sizes.Out[0] {
			left := box.binStart(across, binX)
			for j := rows.first; j <= rows.last; j++ {
				v := box.sample(down, top, j)
				vSin, vCos := box.round(v*box.sin), box.round(v*box.cos)
				columns := run{0, across.samples - 1}.
					within(box.centre[0]+left*box.cos-vSin, uStep*box.cos, -1, width).
					within(box.centre[1]+left*box.sin+vCos, uStep*box.sin, -1, height)
				for i := columns.first; i <= columns.last; i++ {
					u := box.sample(across, left, i)
					x, y := box.round(box.round(u*box.cos)-vSin), box.round(box.round(u*box.sin)+vCos)
					var motion [2]float64
					if number != value {
						motion = b.rotatedMotion(box, number, x, y, across.fraction(binX, b.sizes.Out[0], i), down.fraction(binY, b.sizes.Out[1], j))
					}
					b.addSample(box.round(x+box.centre[0]), box.round(y+box.centre[1]), number != value, motion)
				}
			}
			b.flush(&b.rows, box.share)
		}
	}
}

// rotatedMotion returns how a sample moves as one number of the box grows. It lies at (x, y)
// from the centre, and at fractions s and t of the sides.
func (b *builder[T]) rotatedMotion(box *box, number int, x, y, s, t float64) [2]float64 {
	scale := b.options.Scale
	switch number {
	case 0:
		return [2]float64{scale, 0}
	case 1:
		return [2]float64{0, scale}
	case 2:
		return [2]float64{scale * (s - 0.5) * box.cos, scale * (s - 0.5) * box.sin}
	case 3:
		return [2]float64{-scale * (t - 0.5) * box.sin, scale * (t - 0.5) * box.cos}
	}
	return [2]float64{-y * math.Pi / 180, x * math.Pi / 180}
}

// addSample merges the four taps of a sample, or of its derivative along a motion.
func (b *builder[T]) addSample(x, y float64, derivative bool, motion [2]float64) {
	column, right, xSlope, xInside := locate(x, b.sizes.In[0])
	row, below, ySlope, yInside := locate(y, b.sizes.In[1])
	if !xInside || !yInside {
		return
	}
	left, above := 1-right, 1-below
	weights := [4]float64{left * above, right * above, left * below, right * below}
	if derivative {
		dx, dy := xSlope*motion[0], ySlope*motion[1]
		weights = [4]float64{-dx*above - dy*left, dx*above - dy*right, dy*left - dx*below, dx*below + dy*right}
	}
	for corner, weight := range weights {
		if weight == 0 {
			continue
		}
		px, py := column+corner%2, row+corner/2
		pixel, slot := px+py*b.sizes.In[0], &b.slots[(px+py*slotPitch)&(len(b.slots)-1)]
		if *slot < len(b.merged) && b.merged[*slot].pixel == pixel {
			b.merged[*slot].weight += weight
		} else {
			*slot, b.merged = len(b.merged), append(b.merged, term{pixel, px*b.step[0] + py*b.step[1], weight})
		}
	}
}

// slotPitch spreads the pixels of a patch over the slots. Pixels that share a slot are only
// merged less often, and a guess is checked, so the slots are never cleared.
const slotPitch = 0x9e37

// sizeSlots makes room for a bin of so many samples. The number of slots decides which taps
// are merged, and so depends on nothing else.
func (b *builder[T]) sizeSlots(samples float64) {
	const fewest, most = 1 << 8, 1 << 18
	n := fewest
	for float64(n) < 4*samples && n < most {
		n *= 2
	}
	b.slots = scratch.Resized(b.slots, n)
}
