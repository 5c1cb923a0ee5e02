package avx2

import (
	"math/bits"

	"github.com/mmcloughlin/avo/build"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A compactor appends to an array only the chosen lanes of a vector of eight.
type compactor struct {
	setBits vec.Mem // for each byte, the numbers of its set bits
	n       vec.Int // the number appended so far
}

func newCompactor(v vec.V) compactor {
	var setBits []byte
	for chosen := range uint(256) {
		var row [8]byte
		for n := 0; chosen != 0; chosen, n = chosen&(chosen-1), n+1 {
			row[n] = byte(bits.TrailingZeros(chosen))
		}
		setBits = append(setBits, row[:]...)
	}
	c := compactor{vec.Mem{Base: build.GP64(), Size: 8}, v.NewInt(0)}
	do(build.LEAQ, vec.Constant(setBits), c.setBits.Base)
	return c
}

// add has write store a whole vector at c.n, given the numbers of the chosen lanes.
func (c compactor) add(chosen vec.Int, write func(lanes vec.Vec)) {
	write(apply(build.VPMOVZXBD, c.setBits.At(chosen)))
	do(build.POPCNTQ, chosen, chosen)
	do(build.ADDQ, chosen, c.n)
}

func selectScores(v vec.V) {
	items, kept := v.Array("items"), newCompactor(v)
	portable.SelectScores(v, func(first, keys, passed vec.Vec) {
		kept.add(v.Bits(passed), func(lanes vec.Vec) {
			low, high := single.zip(v.Do(vec.AddInt32, first, lanes), apply(build.VPERMD, keys, lanes))
			v.Store(items.At(kept.n), apply(build.VPERM2F128, 0x20, high, low), 4)
			v.Store(items.At(kept.n).Next(4), apply(build.VPERM2F128, 0x31, high, low), 4)
		})
	})
	v.StoreInt(v.Result(0), kept.n)
}

func expandVisits(v vec.V) {
	next, visits, hits, children, fanOut := v.Array("next"), v.Array("visits"), v.Array("hits"), newCompactor(v), twin.NMS.Int("fanOut")
	v.Each(v.Length("visits"), 1, func(i vec.Int) {
		visit := v.Broadcast(visits.At(i))
		probe := v.Do(vec.And, visit, vec.Int32(fanOut-1))
		node := v.Do(vec.Xor, visit, probe) // times fanOut
		for first := 0; first < fanOut; first += 8 {
			children.add(v.LoadInt(hits.At(i).As(1).Next(first/8)), func(lanes vec.Vec) {
				child := v.Do(vec.AddInt32, v.Do(vec.AddInt32, lanes, node), vec.Int32(1+first))
				v.Write(next.At(children.n), v.Do(vec.Or, v.Do(vec.ShiftLeft, child, bits.TrailingZeros(uint(fanOut))), probe))
			})
		}
	})
	v.StoreInt(v.Result(0), children.n)
}
