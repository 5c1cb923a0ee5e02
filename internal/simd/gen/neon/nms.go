package neon

import (
	"go/token"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	ops "github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

func selectScores(v ops.V) {
	to, lanes := pointer(v.Array("items")), table(vector, func(lane int) uint32 { return uint32(lane) })
	portable.SelectScores(v, func(first, keys, mask ops.Vec) {
		passed := halfOf(bytesOf(regs(mask)), 0) // a byte for each
		v.Unless(passed, token.EQL, 0, func() {
			items, done := single.zipped(addInts.of(regs(first), lanes), regs(keys)), v.NewLabel()
			v.Unless(passed, token.NEQ, -1, func() { store(next(to), items, 2*vector); v.Jump(done) })
			steps := computed("AND $0x0808080808080808, %v", passed)
			for i := range vector {
				storing.lane(at(to, 0), items.part(i/2), 8, i%2)
				v.Increase(to, computed("UBFX $%v, %v, $4", 8*i, steps))
			}
			v.Mark(done)
		})
	})
	storeCount(v, to, "items")
}

// storeCount sets the result to how many elements of an array lie before a pointer.
func storeCount(v ops.V, end gp, name string) {
	start := v.Array(name)
	v.StoreInt(v.Result(0), computed("LSR $%v, %v", log2(start.Size), v.Compute(nil, end, token.SUB, start.Base)))
}

func expandVisits(v ops.V) {
	to, fanOut := pointer(v.Array("next")), twin.NMS.Int("fanOut")
	v.Steps(v.Length("visits"), []int{1}, func(_ int, in []ops.Mem) {
		visit, hit := v.LoadInt(in[0]), v.LoadInt(in[1])
		v.Unless(hit, token.EQL, 0, func() {
			child := func(n, plus ops.Int) gp { return computed("ADD %v<<%v, %v", n, log2(fanOut), plus) }
			probe := computed("AND $%v, %v", fanOut-1, visit)
			first := child(computed("ADD $1, %v", v.Compute(nil, visit, token.SUB, probe)), probe)
			top := v.Here()
			scalar("MOVW.P %v, 4(%v)", child(computed("CLZ %v", computed("RBIT %v", hit)), first), to)
			scalar("ANDS %v, %v", computed("SUB $1, %v", hit), hit)
			branch(top, "BNE")
		})
	}, v.Array("visits"), v.Array("hits"))
	storeCount(v, to, "next")
}
