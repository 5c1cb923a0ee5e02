package neon

import (
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	ops "github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

func convertYCbCr(v ops.V) {
	read := func(from ops.Mem, bytes int) ops.Vec {
		x := newVec(1)
		access(at(pointer(from), 0), bytes, func(a address) { loading.single(a, x[0], bytes) })
		return x
	}
	portable.ConvertYCbCr(v, read, func(to ops.Mem, rgb []ops.Vec, alpha *ops.Mem) {
		levels := ops.List(len(rgb), func(c int) *register { return saturateHalves.of(shiftedToHalves(regs(rgb[c]), 16))[0] })
		if alpha != nil {
			levels = append(levels, regs(read(*alpha, vector))...)
		} else {
			levels = append(levels, clone(levels[2:])...)
		}
		storing.list(at(pointer(to), 0), levels, 4, "8b")
	})
}

func fixedAcross(v ops.V) {
	// A term has the two taps of a lane side by side. Here the first taps come first.
	apart := table(quad, func(lane int) uint32 { return 0x05040100 + 0x08080808*uint32(lane%2) + 0x02020202*uint32(lane/2) })
	portable.Across(v, vector, func(order ops.Vec, weights ops.Mem) portable.TermAdder {
		shuffle, weight := lookUpInOne.of(regs(order), apart), lookUpInOne.of(regs(weights), apart)
		return func(sum, windows ops.Vec) {
			taps := lookUpInOne.of(regs(windows), shuffle)
			addWideOfHigher.into(addWideOfLower.into(regs(sum), taps, weight), taps, weight)
		}
	}, func(to []ops.Mem, sums []ops.Vec) {
		for i, sum := range sums {
			v.Store(to[i], shiftedToHalves(regs(sum), twin.Separable.Int("weightBits")-twin.Separable.Int("lineBits")), vector)
		}
	})
}

func halves(n int) vec { return regs(ops.Int32(0x10001 * n)) }

func fixedDown(v ops.V) {
	bits, midGrey := twin.Separable.Int("sumBits"), halves(0x0101*twin.Separable.Int("midGrey"))
	portable.Down(v, halves(1<<(bits-1)-1), func(at ops.Mem) func(ops.Vec, ops.Mem) {
		weight := regs(v.Broadcast(at))
		return func(sum ops.Vec, line ops.Mem) {
			addHalves.into(regs(sum), regs(sum), mulFractions.of(regs(line), weight))
		}
	}, func(sums []ops.Vec) []ops.Vec {
		levels := func(sum vec) vec {
			return shiftedToBytes(subHalves.of(sum, halvesShareBit.of(sum, halves(1<<bits))), bits)
		} // which adds 1 to the odd
		return ops.List(len(sums)/2, func(i int) ops.Vec {
			return addBytes.of(append(levels(regs(sums[2*i])), levels(regs(sums[2*i+1]))...), midGrey)
		})
	})
}

func bytesDown(v ops.V) {
	portable.FloatsDown(v, func(sums []ops.Vec) []ops.Vec {
		bytes := func(i int) vec { return bytesOf(roundToUnsigned.of(regs(sums[i]))) }
		return []ops.Vec{double.typed(zipLower).of(append(bytes(0), bytes(2)...), append(bytes(1), bytes(3)...))}
	})
}

// eachHalved emits a halving loop, whose steps make so many pixels. A step has a register for each
// channel, which mean makes as it takes the next register of each channel of the two lines.
func eachHalved(v ops.V, pixels int, from, to string, mean func(upper, lower func() vec) vec) {
	portable.EachHalved(v, func(channels int) int { return pixels * channels }, func(channels int, dst, upper, lower ops.Mem) {
		taker := func(line ops.Mem) func() vec {
			p := v.Address(nil, line).(gp)
			return func() vec {
				x := newVec(channels)
				loading.list(next(p), x, channels, from)
				return x
			}
		}
		storing.list(at(pointer(dst), 0), mean(taker(upper), taker(lower)), channels, to)
	})
}

func halveBytes(v ops.V) {
	eachHalved(v, 8, "16b", "8b", func(upper, lower func() vec) vec {
		sums := addPairsOfBytes.into(pairsOfBytes.of(upper()), lower())
		return quarterAsBytes.of(subHalves.of(addHalves.of(sums, halves(1)), halvesShareBit.of(sums, halves(4)))) // which adds 1 more to the odd
	})
}

func halveFloats(v ops.V) {
	eachHalved(v, quad, "4s", "4s", func(upper, lower func() vec) vec {
		columns := func() vec { return regs(v.AddProduct(v.Mul(upper(), 0.25), lower(), 0.25)) }
		return faddp.of(columns(), columns())
	})
}
