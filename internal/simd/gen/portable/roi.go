package portable

import (
	"go/token"
	"math/bits"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A bin has the loops over one bin of a stencil. Their bodies may run no times.
type bin struct {
	values  []vec.Mem
	columns func(body func(weight vec.Vec))
	rows    func(body func(weight vec.Vec, pixel []vec.Mem)) // within columns
}

func pool(v vec.V) {
	eachBin(v, func(b bin) {
		sums := v.Repeated(0, len(b.values))
		b.columns(func(weight vec.Vec) {
			lines := v.Repeated(0, len(sums))
			b.rows(func(weight vec.Vec, pixel []vec.Mem) {
				for i, line := range lines {
					v.AddProduct(line, pixel[i], weight)
				}
			})
			for i, sum := range sums {
				v.AddProduct(sum, lines[i], weight)
			}
		})
		for i, sum := range sums {
			v.Write(b.values[i], sum)
		}
	})
}

func spread(v vec.V) {
	eachBin(v, func(b bin) {
		b.columns(func(weight vec.Vec) {
			shares := vec.List(len(b.values), func(i int) vec.Vec { return v.Mul(b.values[i], weight) })
			b.rows(func(weight vec.Vec, pixel []vec.Mem) {
				for i, share := range shares {
					v.Write(pixel[i], v.AddProduct(v.Read(pixel[i]), share, weight))
				}
			})
		})
	})
}

// eachBin emits a walk over the bins for each width. Registers are too few for all the
// arguments, so those of the outer loops are loaded where they are used.
func eachBin(v vec.V, visit func(bin)) {
	bins, ahead, rowOffsets, rowWeights := v.Array("bins"), v.Array("ahead"), v.Array("rowOffsets"), v.Array("rowWeights")
	vectors := v.Compute(nil, v.Argument("width"), token.SHR, bits.TrailingZeros(uint(v.Lanes)))
	v.Switch(vectors, vec.UpTo(twin.RoI.Int("mostVectors")), func(n int) {
		vectorsAt := func(first vec.Mem) []vec.Mem {
			return vec.List(n, func(k int) vec.Mem { return first.Next(k * v.Lanes) })
		}
		rowStart := v.NewInt(0)
		v.Each(v.Length("rowEnds"), 1, func(rowList vec.Int) {
			rowEnd, j := v.LoadInt(v.Array("rowEnds").At(rowList)), v.NewInt(0)
			v.Each(v.Length("columnEnds"), 1, func(columnList vec.Int) {
				for line := 0; v.Prefetches && line < n*v.Lanes*v.Size; line += 64 {
					v.Prefetch(ahead.As(1).Next(line), 1)
				}
				v.Advance(ahead, n*v.Lanes)
				var column vec.Mem
				visit(bin{
					values: vectorsAt(bins),
					columns: func(body func(weight vec.Vec)) {
						v.Until(j, v.LoadInt(v.Array("columnEnds").At(columnList)), 1, func() {
							column = v.Pointer(v.Array("pixels").At(v.LoadInt(v.Array("columnOffsets").At(j))))
							body(v.Factor(v.Array("columnWeights").At(j)))
						})
					},
					rows: func(body func(weight vec.Vec, pixel []vec.Mem)) {
						i := v.NewInt(rowStart)
						v.Until(i, rowEnd, 1, func() { body(v.Factor(rowWeights.At(i)), vectorsAt(column.At(v.LoadInt(rowOffsets.At(i))))) })
					},
				})
				v.Advance(bins, n*v.Lanes)
			})
			v.Compute(rowStart, rowEnd, token.ASSIGN, nil)
		})
	})
}
