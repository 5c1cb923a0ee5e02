package separable

import (
	"math/bits"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
)

// A pixel of 3 or 4 floats is one load, and needs no shuffle. Where rows share no line, the ring saves
// nothing either, so such pixels go from the source to the output in one loop, two at a time.

// A pairTable is the filter along x as that loop takes it. Its last pair is the last two pixels.
type pairTable struct {
	taps    int       // of every pixel, along either axis: 2 or 4
	offsets []int32   // for each pair and tap, those of its two pixels
	across  []float32 // and a vector of their weights
	soon    []int32   // for each offset, one to prefetch
}

// fitPairs fills the table of pairs, or reports that it does not serve.
func (r *Resizer) fitPairs() bool {
	runs, channels := r.runs()
	f, t, down := &r.Filters[0], &r.pairs, &r.Filters[1]
	t.taps = 1 << bits.Len(uint(max(f.longest, down.longest*r.Filters[2].longest)-1))
	wholePixels := !r.Src.Bytes && !r.Dst.Bytes && runs == 1 && r.isDense() && 3 <= channels && channels <= 4
	if !HasAssembly || !wholePixels || r.hasFill || r.Stream || t.taps != 2 && t.taps != 4 || r.Out[0] < 3 || down.fresh() < len(down.taps) {
		return false
	}
	pairs := (r.Out[0] + 1) / 2
	t.offsets, t.across = scratch.Resized(t.offsets, 2*pairs*t.taps), scratch.Resized(t.across, lanes*pairs*t.taps)
	for i := range 2 * pairs {
		var taps [4]Tap
		for k, tap := range filledUp(append(taps[:0], f.of(min(i/2*2, r.Out[0]-2)+i%2)...), t.taps) {
			at := 2*(i/2*t.taps+k) + i%2
			t.offsets[at], *(*[4]float32)(t.across[4*at:]) = tap.Pixel*int32(channels), [4]float32{tap.Weight, tap.Weight, tap.Weight, tap.Weight}
		}
	}
	const pairsAhead = 8
	ahead, nextRow := 2*t.taps*min(pairs, pairsAhead), int32(r.In[1]/r.Out[1]*r.Src.Pixel[1]) // or near it
	t.soon = append(t.soon[:0], t.offsets[ahead:]...)
	for _, offset := range t.offsets[:ahead] {
		t.soon = append(t.soon, offset+nextRow)
	}
	return true
}

// filledUp splits taps in halves until there are n. A weight of 0 would turn an infinity into NaN.
func filledUp(taps []Tap, n int) []Tap {
	for len(taps) < n {
		taps[0].Weight /= 2
		taps = slices.Insert(taps, 0, taps[0]) // so that the parts add up exactly
	}
	return taps
}

func (r *Resizer) drawPairs(dst, src []float32, b Band) {
	t, channels, lastLine := &r.pairs, r.Channels, (r.In[1]-1)*r.Src.Pixel[1]+(r.In[2]-1)*r.Src.Pixel[2]
	last := len(t.offsets) - 2*t.taps
	for y := b.Y; y < b.End; y++ {
		lines, down := r.tapsOfRow(y, b.Z)
		for len(lines) < t.taps {
			down[0] /= 2
			lines, down = slices.Insert(lines, 0, lines[0]), slices.Insert(down, 0, down[0])
		}
		body, end, row := single.WeighPairs, single.WeighPairs, dst[(y-b.Y)*r.Dst.Pixel[1]:][:r.Out[0]*channels]
		if channels == 3 && slices.Contains(lines, lastLine) { // the twin would read past the source's last pixel
			if end = weighPairs; slices.Contains(t.offsets[:last], int32(r.In[0]-1)*3) {
				body = weighPairs
			}
		}
		body(row, src, t.offsets[:last], t.soon, t.across, lines, down, channels)
		// The last pair goes through scratch memory, so that nothing is written past the row.
		end(r.reals.short[:], src, t.offsets[last:], t.soon[last:], t.across[4*last:], lines, down, channels)
		copy(row[len(row)-2*channels:], r.reals.short[:])
	}
}

// weighPairs makes pairs of pixels, each from as many taps across as there are lines. Its twin takes
// a pixel of 3 channels for 4, and so reads and writes an element more. It prefetches at soon.
func weighPairs(dst, src []float32, offsets, soon []int32, across []float32, lines []int, down []float32, channels int) {
	taps := len(lines)
	for x := range len(offsets) / taps * channels {
		var sum float32
		for k := range taps {
			at := 2*(x/channels/2*taps+k) + x/channels%2
			var column float32
			for i, line := range lines {
				column += down[i] * src[line+int(offsets[at])+x%channels]
			}
			sum += across[4*at] * column
		}
		dst[x] = sum
	}
}
