package avx2

import (
	"github.com/mmcloughlin/avo/build"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

func convertYCbCr(v vec.V) {
	portable.ConvertYCbCr(v, func(from vec.Mem, bytes int) vec.Vec {
		return apply(map[int]any{8: build.VPBROADCASTQ, 4: build.VPBROADCASTD, 2: build.VPBROADCASTW}[bytes], from)
	}, func(to vec.Mem, rgb []vec.Vec, alpha *vec.Mem) {
		levels := vec.List(len(rgb), func(c int) vec.Vec { return apply(build.VPSRAD, 16, rgb[c]) })
		fourth := levels[2]
		if alpha != nil {
			fourth = apply(build.VPMOVZXBD, *alpha)
		}
		// Packing saturates, and leaves each half with four of red, of green, of blue and of alpha.
		planes := apply(build.VPACKUSWB, apply(build.VPACKSSDW, fourth, levels[2]), apply(build.VPACKSSDW, levels[1], levels[0]))
		v.Write(to, v.PickBytes(planes, v.Table(1, func(i int) int { return i%4*4 + i%16/4 })))
	})
}

// packedInOrder narrows the values of a and then those of b.
func packedInOrder(pack any, a, b vec.Vec) vec.Vec { return inOrder(apply(pack, b, a)) }

func words(v vec.V, n int) vec.Constant { return v.Table(2, func(int) int { return n }) }

func fixedAcross(v vec.V) {
	portable.Across(v, v.Lanes, func(shuffle vec.Vec, weights vec.Mem) portable.TermAdder {
		weight := v.Read(weights)
		return func(sum, windows vec.Vec) {
			v.Update(sum, vec.AddInt32, apply(build.VPMADDWD, weight, v.PickBytes(windows, shuffle)))
		}
	}, func(to []vec.Mem, sums []vec.Vec) {
		shifted := func(x vec.Vec) vec.Vec {
			return apply(build.VPSRAD, twin.Separable.Int("weightBits")-twin.Separable.Int("lineBits"), x)
		}
		for i := 0; i < len(sums); i += 2 {
			pair := packedInOrder(build.VPACKSSDW, shifted(sums[i]), shifted(sums[i+1]))
			v.Store(to[i], pair, v.Lanes)
			do(build.VEXTRACTI128, 1, pair, to[i+1])
		}
	})
}

func fixedDown(v vec.V) {
	bits := twin.Separable.Int("sumBits")
	one, grey := v.New(words(v, 1)), v.New(words(v, 0x0101*twin.Separable.Int("midGrey")))
	portable.Down(v, v.New(words(v, 1<<(bits-1)-1)), func(at vec.Mem) func(vec.Vec, vec.Mem) {
		weight := v.Broadcast(at)
		return func(sum vec.Vec, line vec.Mem) { do(build.VPADDW, apply(build.VPMULHRSW, line, weight), sum, sum) }
	}, func(sums []vec.Vec) []vec.Vec {
		level := func(sum vec.Vec) vec.Vec {
			return apply(build.VPSRAW, bits, apply(build.VPADDW, v.Do(vec.And, apply(build.VPSRAW, bits, sum), one), sum))
		}
		return vec.List(len(sums)/2, func(i int) vec.Vec {
			return v.Do(vec.Xor, packedInOrder(build.VPACKSSWB, level(sums[2*i]), level(sums[2*i+1])), grey)
		})
	})
}

func bytesDown(v vec.V) {
	white, order := v.New(255), v.New(v.Table(4, func(i int) int { return i%2*4 + i/2 }))
	portable.FloatsDown(v, func(sums []vec.Vec) []vec.Vec {
		// NaN becomes the least integer, which saturates to 0.
		level := func(i int) vec.Vec { return v.Do(vec.RoundToInt, v.Do(vec.AtMost, sums[i], white)) }
		bytes := apply(build.VPACKUSWB, apply(build.VPACKSSDW, level(3), level(2)), apply(build.VPACKSSDW, level(1), level(0)))
		return []vec.Vec{apply(build.VPERMD, bytes, order)}
	})
}

// halvedStep is a vector of the output, or 8 pixels of 3 channels.
func halvedStep(size int) func(channels int) int {
	return func(channels int) int { return map[bool]int{false: 32 / size, true: 8 * channels}[channels == 3] }
}

func halveBytes(v vec.V) {
	byteOnes, ones := v.New(words(v, 0x0101)), v.New(words(v, 1))
	portable.EachHalved(v, halvedStep(1), func(channels int, to, upper, lower vec.Mem) {
		// pairs reads half of the step from a line, with each byte of a left pixel beside that of the right one.
		pairs := func(line vec.Mem, part int) vec.Vec {
			switch early := 4 * part; channels {
			case 1:
				return inRegister(line.Next(32 * part))
			case 3: // which get a fourth. The last load begins early, so as to end with the step.
				return v.PickBytes(v.LoadHalves(line.Next(12*part), line.Next(24+12*part-early)),
					v.Table(1, func(i int) int { return i/16*early + i%16/8*6 + min(i%8/2, 2) + i%2*3 }))
			}
			return v.PickBytes(inRegister(line.Next(32*part)), v.Table(1, func(i int) int { x := i % 16 / 2; return 2*x - x%channels + i%2*channels }))
		}
		levels := func(part int) vec.Vec {
			sum := apply(build.VPADDW, apply(build.VPMADDUBSW, byteOnes, pairs(upper, part)), apply(build.VPMADDUBSW, byteOnes, pairs(lower, part)))
			odd := v.Do(vec.And, apply(build.VPSRLW, 2, sum), ones)
			return apply(build.VPSRLW, 2, apply(build.VPADDW, odd, apply(build.VPADDW, ones, sum)))
		}
		if channels == 3 {
			storePacked(v, to, apply(build.VPACKUSWB, levels(1), levels(0)), channels)
		} else {
			v.Store(to, packedInOrder(build.VPACKUSWB, levels(0), levels(1)), 32)
		}
	})
}

// halveFloats moves no lane. Element x of the output has its left pixel at x plus some
// whole pixels, so a vector blends a few loads that begin a pixel apart.
func halveFloats(v vec.V) {
	quarter := v.New(0.25)
	portable.EachHalved(v, halvedStep(v.Size), func(channels int, to, upper, lower vec.Mem) {
		columns := func(at int) vec.Vec { return v.AddProduct(v.Mul(quarter, upper.Next(at)), quarter, lower.Next(at)) }
		if channels == 1 { // where that would take too many
			v.Write(to, inOrder(v.Add(single.unzip(columns(0), columns(v.Lanes)))))
			return
		}
		for first := 0; first == 0 || first%channels != 0; first += v.Lanes {
			var means vec.Vec
			left := columns(first + first/channels*channels)
			for x := first / channels * channels; x < first+v.Lanes; x += channels {
				right := columns(first + x + channels)
				if mean := v.Add(left, right); x <= first {
					means = mean
				} else {
					means = blend(means, mean, 0xff<<(x-first))
				}
				left = right
			}
			v.Write(to.Next(first), means)
		}
	})
}
