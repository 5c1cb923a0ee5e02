package kernels_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/testkit/cases"
	"github.com/gorgonia-spatial/spatial/internal/testkit/guard"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/kernels/ref"
)

// FuzzSeeds carries the seeded comparison with the reference beyond the tests' seeds.
func FuzzSeeds(f *testing.F) {
	f.Add(uint8(0), uint64(1<<40))
	f.Fuzz(func(t *testing.T, kind uint8, seed uint64) {
		randomChecks[int(kind)%len(randomChecks)].check(t, seed)
	})
}

// A tape deals out a fuzzer's bytes, and zeros after them.
type tape []byte

func (p *tape) next(below int) int {
	if len(*p) == 0 {
		return 0
	}
	b := (*p)[0]
	*p = (*p)[1:]
	return int(b) % below
}

// view returns a view of about the given shape, which the tape may spoil.
func (p *tape) view(t *testing.T, shape ...int) kernels.View[float32] {
	v := sevens(slices.Clone(shape)...)
	odd := []int{0, 1, 2, 3, 5, 9, 17, 40, -1, math.MaxInt32, math.MaxInt, math.MinInt}
	switch p.next(16) {
	case 1, 2, 3, 4:
		v.Data = append(v.Data, make([]float32, 200)...)
		for range shape {
			v.Strides = append(v.Strides, odd[p.next(len(odd))])
		}
	case 5:
		v.Shape[p.next(len(shape))] = odd[p.next(len(odd))]
	case 6:
		v.Shape = v.Shape[:p.next(len(shape))]
	case 7:
		v.Data = v.Data[:p.next(len(v.Data)+1)]
	}
	for i := range v.Data {
		v.Data[i] = float32(i*i%11) / 10
	}
	v.Data = guard.Copy(t, v.Data, p.next(2) == 0)
	return v
}

// FuzzArguments passes any views, options and numbers. The kernels must refuse
// what the reference refuses, and agree with it wherever rounding plays no part.
func FuzzArguments(f *testing.F) {
	f.Add([]byte{}, float32(0.5), float32(1))
	f.Add([]byte{0, 3, 1, 1, 0, 1, 1, 2, 2, 3, 9, 4, 9}, float32(-3e38), float32(math.Inf(1)))
	f.Add([]byte{2, 2, 0, 0, 1, 0, 1, 2, 3, 3, 3, 3, 3, 3, 1, 0, 0, 4, 1}, float32(math.NaN()), float32(1<<24))
	f.Fuzz(func(t *testing.T, bytes []byte, a, b float32) {
		p := tape(bytes)
		s := kernels.Sampling{
			Mode: kernels.Mode(p.next(len(cases.Modes()) + 1)), Padding: kernels.Padding(p.next(len(cases.Paddings()) + 1)),
			Pixels: p.next(2) == 0, AlignCorners: p.next(2) == 1, Fill: float64(p.next(2)),
		}
		rank, batch, channels := 2+p.next(2), 1+p.next(2), 1+p.next(5)
		var in, out []int
		for range rank {
			in, out = append(in, 1+p.next(10)), append(out, 1+p.next(10))
		}
		src, dst := p.view(t, append([]int{batch, channels}, in...)...), p.view(t, append([]int{batch, channels}, out...)...)
		forward, reference := kernels.GridSample[float32, float32, float32], ref.GridSample[float32, float32, float32]
		backward := kernels.GridSampleGrad[float32]
		shape, exact := slices.Concat([]int{batch}, out, []int{rank}), s.Pixels
		if p.next(2) == 1 {
			forward, backward, reference, exact = kernels.Warp, kernels.WarpGrad, ref.Warp, false
			shape, s.Antialias = []int{batch, 3 - p.next(2)*(3-rank), rank + 1}, rank == 2 && p.next(2) == 1
		}
		guide := p.view(t, shape...)
		for i := range guide.Data {
			guide.Data[i] = []float32{a, b, -a, a + b, float32(i) / 4, 0}[(p.next(6)+i)%6]
		}

		want := dst
		want.Data = slices.Clone(dst.Data)
		err, wantErr := forward(dst, src, guide, s), reference(want, src, guide, s)
		require.Equal(t, wantErr, err)
		if err != nil || exact {
			for i, w := range want.Data {
				require.InDelta(t, w, dst.Data[i], 1e-4, "element %d", i)
			}
		}
		if err == nil {
			dSrc, dGuide := p.view(t, append([]int{batch, channels}, in...)...), p.view(t, shape...)
			if err := backward(dSrc, dGuide, dst, src, guide, s); err != nil {
				require.Regexp(t, "dSrc|dGrid|dTheta", err.Error())
			}
		}
	})
}
