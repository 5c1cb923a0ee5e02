package neon

import (
	"go/token"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	ops "github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// regs returns an operand in registers, and pointer an address in one.
func regs(x ops.Operand) vec { return single.operand(x) }
func pointer(m ops.Mem) gp   { return single.place(m, 0).pointer }

// admit multiplies by the two halves of the stride, since NEON has no product of 64 bits.
func admit(v ops.V) {
	stride, zero := v.Int("stride"), zeros(1)
	low, high := spread(stride.(gp)), spread(computed("LSR $32, %v", stride))
	portable.Admit(v, func(offsets ops.Mem, pixels ops.Vec) {
		products := single.zipped(zero, mulInts.of(regs(pixels), high))
		addLowerProducts.into(vec{products[0], products[2]}, regs(pixels), low)
		addHigherProducts.into(vec{products[1], products[3]}, regs(pixels), low)
		store(at(pointer(offsets), 0), products, 2*vector)
	})
}

func addOffsets(v ops.V) {
	v.Along(v.Length("dst"), vector, func(in []ops.Mem) {
		store(at(pointer(in[0]), 0), addLongs.of(regs(v.Load(in[1], vector)), regs(v.Load(in[2], vector))), 2*vector)
	}, v.Array("dst"), v.Array("a"), v.Array("b"))
}

// blendBytes reads the 8 bytes that begin with a cell's upper line, and the 8 that end with its
// lower one, so that it never leaves the source. Look-ups then take each pixel to its lane.
func blendBytes(v ops.V) {
	lines, dst, weight, right := portable.Corners(v, v.Array("src"), "down"), v.Array("dst"), v.Array("weight"), v.Int("right")
	v.Switch(v.NewInt(v.Length("dst")), ops.UpTo(twin.Loop.Int("Group")), func(channels int) {
		early := v.Compute(nil, 8-channels, token.SUB, right)
		down, one := v.Compute(nil, v.Argument("down"), token.SUB, early).(gp), spreadByte(v.NewInt(1).(gp))
		// Only a lane's first byte has a number under 32.
		upper := table(quad, func(lane int) uint32 { return 0x80808000 | uint32(8*lane) })
		lower := addBytes.of(upper, spreadByte(early.(gp)))
		corners := []vec{upper, addBytes.of(upper, spreadByte(right.(gp))), lower, addBytes.of(lower, spreadByte(right.(gp)))}
		portable.EachByColumn(v, "offset", lines[1], vector, func(i ops.Int, offsets ops.Mem) {
			var bytes [2][2]vec // by half and line
			for half := range bytes {
				cells := single.pointers(lines[0], offsets, half*quad, quad)
				bytes[half] = [2]vec{readEach(cells, 8, down), readEach(cells, 8, nil)}
			}
			n, places := portable.NewInterpolation(v, weight.At(i)), slices.Clone(corners)
			for c := range channels {
				value := func(k int) portable.Jet {
					if c > 0 {
						places[k] = addBytes.of(places[k], one)
					}
					levels := append(lookUp(bytes[0][k/2], places[k]), lookUp(bytes[1][k/2], places[k])...)
					return portable.Jet{toFloats.into(levels, levels)}
				}
				v.Write(portable.Row(dst.At(i), c), n.Along(1, n.Along(0, value(0), value(1)), n.Along(0, value(2), value(3)))[0])
			}
		})
	})
}

func loadChannels(v ops.V) {
	portable.EachOfRectangle(v, "dst", "src", func(rows []ops.Mem, pixels ops.Mem) {
		channels := ops.List(len(rows), func(int) vec { return newVec(2) })
		loading.interleaved(v.Address(nil, pixels).(gp), channels)
		for c, row := range rows {
			v.Write(row, channels[c])
		}
	})
}

func readAll(rows []ops.Mem) []vec {
	return ops.List(len(rows), func(c int) vec { return regs(rows[c]) })
}

func storeChannels(v ops.V) {
	portable.EachOfRectangle(v, "src", "dst", func(rows []ops.Mem, pixels ops.Mem) { storing.interleaved(v.Address(nil, pixels).(gp), readAll(rows)) })
}

func storeBytes(v ops.V) {
	portable.EachOfRectangle(v, "src", "dst", func(rows []ops.Mem, pixels ops.Mem) { storeLevels(pixels, readAll(rows)) })
}

// storeLevels stores a vector of each channel as interleaved bytes.
func storeLevels(pixels ops.Mem, channels []vec) {
	bytes := ops.List(len(channels), func(c int) *register { return bytesOf(roundToUnsigned.of(channels[c]))[0] })
	storing.list(at(pointer(pixels), 0), bytes, len(bytes), "8b")
}
