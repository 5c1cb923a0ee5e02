package separable

import (
	"math"
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

func someBytes(s *twins.Source, n int) []uint8 {
	return twins.Slice(s, n, func(int) uint8 { return uint8(s.Uint32()) })
}

func someFloats(s *twins.Source, n int) []float32 {
	return twins.Spoil(s, twins.Floats[float32](s, n, -1, 1))
}

// someFilter has up to so many taps a pixel, anywhere in the source or outside it.
func someFilter(s *twins.Source, in, out, taps int) *Filter {
	f := new(Filter)
	f.Reset()
	for x := range out {
		list := []Tap{{int32(x * (in - 1) / max(out-1, 1)), 0.25}}
		for range s.IntN(taps) {
			list = append(list, Tap{int32(s.IntN(in+1) - 1), twins.Float[float32](s, -0.125, 0.25)})
		}
		list = append(list, Tap{list[0].Pixel, 0.375})
		f.Append(list)
	}
	return f
}

func acrossEntry[R, S any](r route, pixels func(*twins.Source, int) []S) twins.Entry {
	return twins.Entry{Args: func(s *twins.Source) []any {
		const height = 5
		channels, taps := 1+s.IntN(4), 3
		if r == byPicks {
			taps = 1
		}
		_, isBytes := any(new(S)).(*uint8)
		g := Geometry{Channels: channels, In: [3]int{16 + s.IntN(60)}, Out: [3]int{1 + s.IntN(40)}}
		g.Src, g.Dst = Layout{isBytes, 1, [3]int{channels}}, Layout{Channel: 1, Pixel: [3]int{channels}}
		var t table
		f := someFilter(s, g.In[0], g.Out[0], taps)
		t.fit(&g, f, r)
		t.setFill(&g, f, r, []float64{1, 2, 3, 0})
		var lines [batch]int
		for i, y := range twins.Offsets[int](s, batch, height) {
			lines[i] = y * g.lineExtent()
		}
		pitch := t.run + s.IntN(3)
		return []any{
			twins.Zeros[R](s, (batch-1)*pitch+t.run), pixels(s, height*g.lineExtent()), &lines, []int{-1 << 20, 1 << 20, 0, 0}[:batch*s.IntN(2)],
			twins.Slice(s, len(t.groups), func(i int) group { return t.groups[i] }),
			twins.Slice(s, len(t.terms), func(i int) term { return t.terms[i] }), pitch,
		}
	}}
}

func downEntry[D, R any](step int, ring func(*twins.Source, int) []R, weight func(*twins.Source) uint32) twins.Entry {
	return twins.Entry{Args: func(s *twins.Source) []any {
		const places = 50
		n, taps, stream := step+s.IntN(2*step), 1+s.IntN(5), s.IntN(3) == 0
		if stream { // a slice that touches a page is then aligned
			n = ints.RoundUp(n, fixedStep)
		}
		return []any{
			twins.Zeros[D](s, n), ring(s, places-1+n), twins.Offsets[int](s, taps, places), twins.Slice(s, taps, func(int) uint32 { return weight(s) }),
			stream,
		}
	}}
}

func halvingEntry[E any](pixels func(*twins.Source, int) []E) twins.Entry {
	return twins.Entry{Args: func(s *twins.Source) []any {
		channels := 1 + s.IntN(4)
		n := ints.RoundUp(halvingStep, channels) + channels*s.IntN(40)
		return []any{twins.Zeros[E](s, n), pixels(s, 2*n), pixels(s, 2*n), channels, s.IntN(2) == 0}
	}}
}

func TestTwinsEqualTheirLoops(t *testing.T) {
	// Eighths, so that a sum is exact and lands on halves.
	eighths := func(s *twins.Source) uint32 { return math.Float32bits(float32(s.IntN(9)-2) / 8) }
	twins.Check(t, singles, twins.Table{
		"PickAcross":   acrossEntry[uint8](byPicks, someBytes),
		"FixedAcross":  acrossEntry[int16](byFixed, someBytes),
		"BytesAcross":  acrossEntry[float32](byFloats, someBytes),
		"FloatsAcross": acrossEntry[float32](byFloats, someFloats),
		"PixelsAcross": {Args: func(s *twins.Source) []any {
			const starts = 30
			n, taps := lanes*(1+s.IntN(4)), 1+s.IntN(5)
			return []any{
				twins.Zeros[float32](s, 3*n), someBytes(s, 4*(starts-1+taps)), twins.Offsets[int](s, n, starts), twins.Floats[float32](s, n*taps, 0, 1), taps,
				(*[3]float32)(twins.Floats[float32](s, 3, 0, 1)), (*[3]float32)(twins.Floats[float32](s, 3, 0, 1)),
				!s.Coarse && s.IntN(2) == 0, // an alpha is never coarse enough for exact sums
			}
		}},
		"FixedDown": downEntry[uint8](fixedStep, func(s *twins.Source, n int) []int16 {
			return twins.Slice(s, n, func(int) int16 { return int16(s.IntN(45000) - 22500) })
		}, func(s *twins.Source) uint32 { return 0x10001 * uint32(uint16(s.IntN(12000)-3000)) }),
		"BytesDown": downEntry[uint8](floatStep, func(s *twins.Source, n int) []float32 {
			values := twins.Slice(s, n, func(int) float32 { return float32(s.IntN(400) - 50) })
			values[s.IntN(n)] = 1 << 40
			return twins.Spoil(s, values)
		}, eighths),
		"FloatsDown": downEntry[float32](floatStep, someFloats, eighths),
		"WeighWindows": {Args: func(s *twins.Source) []any {
			const starts, places = 30, 50
			width, n, taps := 2+2*s.IntN(2), lanes+s.IntN(20), 1+s.IntN(4)
			quarters := func(n, least int) []float32 {
				return twins.Slice(s, n, func(int) float32 { return float32(least+s.IntN(4)) / 4 })
			}
			return []any{
				twins.Zeros[float32](s, n), someFloats(s, starts+places-2+width), twins.Offsets[int32](s, n, starts), quarters(width*n, 0),
				twins.Offsets[int](s, taps, places), quarters(taps, 1), width,
			}
		}},
		"WeighPairs": {
			Args: func(s *twins.Source) []any {
				const starts, places = 30, 50
				channels, pixels, taps := 3+s.IntN(2), 2+2*s.IntN(9), 2+2*s.IntN(2)
				weights := twins.Floats[float32](s, pixels*taps, -1, 1)
				return []any{
					twins.Zeros[float32](s, (pixels-1)*channels+4), someFloats(s, starts+places+2), twins.Offsets[int32](s, pixels*taps, starts),
					twins.Offsets[int32](s, pixels*taps, 1<<30),
					twins.Slice(s, 4*len(weights), func(i int) float32 { return weights[i/4] }), twins.Offsets[int](s, taps, places), twins.Floats[float32](s, taps, -1, 1), channels,
				}
			},
			Trim: func(args, _ []any) { args[0] = args[0].([]float32)[:len(args[0].([]float32))-4+args[7].(int)] },
		},
		"HalveBytes":  halvingEntry(someBytes),
		"HalveFloats": halvingEntry(someFloats),
	})
}
