package avx2

import (
	"math"

	"github.com/mmcloughlin/avo/build"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A wordMachine gathers integers of 16 bits, and gives their values.
type wordMachine struct {
	machine
	signed bool
}

// fromWords makes a twin that gathers floats serve the loop that gathers words.
func fromWords(twin func(vec.V)) func(vec.V) {
	return portable.FromWords(twin, func(m vec.Machine, signed bool) vec.Machine { return wordMachine{m.(machine), signed} })
}

// upper returns the value of the upper word in each 32 bits, and lower that of the other.
func (m wordMachine) upper(pairs vec.Vec) vec.Vec {
	shift := build.VPSRLD
	if m.signed {
		shift = build.VPSRAD
	}
	return m.Apply(vec.ToFloat, nil, apply(shift, 16, pairs))
}

func (m wordMachine) lower(pairs vec.Vec) vec.Vec {
	if m.signed {
		return m.upper(apply(build.VPSLLD, 16, pairs))
	}
	return m.Apply(vec.ToFloat, nil, m.Apply(vec.And, nil, pairs, vec.Int32(math.MaxUint16)))
}

func (m wordMachine) Gather(src, offsets vec.Mem, lanes int) vec.Vec {
	words := inRegister(vec.Int32(0))
	for k := range lanes {
		do(build.VPINSRW, k, src.At(m.LoadInt(offsets.Next(k))), xmm(words), xmm(words))
	}
	return m.lower(apply(build.VPMOVZXWD, xmm(words)))
}

func (m wordMachine) GatherPairs(lines []vec.Mem, offsets vec.Mem, yield func(first, second vec.Vec)) {
	pairs := make([]vec.Vec, len(lines))
	for k := range m.lanes() {
		o := m.LoadInt(offsets.Next(k))
		for l, line := range lines {
			if pair := m.Broadcast(line.At(o).As(4)); k == 0 {
				pairs[l] = pair
			} else {
				pairs[l] = blend(pairs[l], pair, 1<<k)
			}
		}
	}
	for _, p := range pairs {
		yield(m.lower(p), m.upper(p))
	}
}

func storeWords(v vec.V) {
	v.Either(v.Argument("signed"), func(signed bool) {
		least, pack := 0, build.VPACKUSDW
		if signed {
			least, pack = math.MinInt16, build.VPACKSSDW
		}
		most := v.New(least + math.MaxUint16)
		portable.EachOfRectangle(v, "src", "dst", func(rows []vec.Mem, pixels vec.Mem) {
			// Packing saturates, so only NaN and what is too great for 32 bits need care.
			levels := vec.List(len(rows), func(c int) vec.Vec {
				x := v.Read(rows[c])
				if signed {
					x = v.Do(vec.And, x, v.Do(vec.Equal, x, x))
				}
				return v.Do(vec.RoundToInt, v.Do(vec.AtMost, x, most))
			})
			// Each half of these has 4 words of one channel, and then 4 of the next.
			packed := vec.List((len(rows)+1)/2, func(k int) vec.Vec { return apply(pack, levels[min(2*k+1, len(rows)-1)], levels[2*k]) })
			storeInterleaved(v, pixels.As(1), packed, len(rows))
		})
	})
}

// storeInterleaved stores the words of storeWords pixel by pixel, in parts of 16 bytes or a last one of 8.
func storeInterleaved(v vec.V, to vec.Mem, packed []vec.Vec, channels int) {
	halfBytes := 8 * channels
	for first := 0; first < halfBytes; first += 16 {
		part := packed[0]
		for k := 0; channels > 1 && k < len(packed); k++ {
			picked := v.PickBytes(packed[k], v.Table(1, func(i int) int {
				word := (first + i%16) / 2
				if pixel, c := word/channels, word%channels; c/2 == k {
					return (c%2*8 + pixel*2 + i%2) % 16
				}
				return 128
			}))
			if k > 0 {
				picked = v.Do(vec.Or, part, picked)
			}
			part = picked
		}
		for half := range v.Lanes / 4 {
			if half > 0 {
				part = upperHalf(part)
			}
			v.Store(to.Next(half*halfBytes+first), part, min(16, halfBytes-first))
		}
	}
}
