package separable

import (
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A picture that shrinks has more lines than the output has rows, and going across costs
// several times as much as going down. So lines of floats may go down first, straight from
// the source. The blend of a row's lines then stands in for a line of the source, and
// is the one tap of that row.

// A blender holds a batch of blends, and after them a line of the fill.
type blender struct {
	first, length int // of the part of a line that the table reads
	pitch         int
	lines         []float32
}

// blends are the rows of a band, and their taps.
type blends struct {
	rows    []blend
	offsets []int // in the source
	weights []uint32
}

// A blend is the taps of one row.
type blend struct {
	first, end int
	outside    float32 // the weight of the fill
}

// goesDownFirst reports whether that order is possible and the quicker.
func (r *Resizer) goesDownFirst() bool {
	down, back := &r.Filters[1], &r.Filters[2]
	if r.Src.Bytes || !r.isDense() || r.In[1] <= r.Out[1] || down.longest*back.longest > mostMixed {
		return false
	}
	first, end := r.table.reach(&r.Geometry)
	// Rough costs, from BenchmarkResize, of a line that goes across, of one in the ring and of one in the source.
	across, width, reach := 3*float64(len(r.table.terms)), float64(len(r.table.groups)), float64(end-first)/lanes
	rows, taps, lines := float64(r.Out[1]), float64(len(down.taps)*back.longest), float64(down.fresh()*back.longest)
	const forARow = 100
	fetching := lines * reach // the first time that a line is read
	if r.readsMemory() {
		fetching *= 2
	}
	return end-first >= floatStep && fetching+(taps+rows)*reach+rows*(across+width+forARow) < lines*across+taps*width
}

// fresh counts the taps that the pixel before did not have.
func (f *Filter) fresh() (n int) {
	var before []Tap
	for pixel := range len(f.starts) - 1 {
		for _, tap := range f.of(pixel) {
			if !slices.ContainsFunc(before, func(t Tap) bool { return t.Pixel == tap.Pixel }) {
				n++
			}
		}
		before = f.of(pixel)
	}
	return n
}

func (b *blender) fit(g *Geometry, t *table) {
	first, end := t.reach(g)
	// A blend begins with a pixel, as the fill's line does.
	b.first = first - first%g.LineChannels()
	b.length = end - b.first
	b.pitch = ints.RoundUp(b.length, fixedStep) + fixedStep
	b.lines = scratch.Resized(b.lines, (batch+1)*b.pitch)
}

func (b *blends) reset() {
	b.rows, b.offsets, b.weights = b.rows[:0], b.offsets[:0], b.weights[:0]
}

// planBlend is planRow for lines that go down first.
func (r *Resizer) planBlend(down, back []Tap) {
	s, b := r.schedule, &r.schedule.blends
	row, first := blend{first: len(b.offsets)}, len(s.places)
	for line, weight := range r.linesOf(down, back) {
		if line == Outside {
			row.outside += weight
			continue
		}
		b.offsets, b.weights = append(b.offsets, line), append(b.weights, math.Float32bits(weight))
	}
	if row.end = len(b.offsets); row.end > row.first {
		number := len(s.lines)
		b.rows, s.lines = append(b.rows, row), append(s.lines, number%batch*r.blender.pitch-r.blender.first)
		s.places, s.weights = append(s.places, r.ring.place(number)), append(s.weights, math.Float32bits(1))
	}
	s.mixes = append(s.mixes, mix{first, len(s.places), len(s.lines), false})
}

// blend makes the batch of blends from a number on.
func (b *blender) blend(src []float32, of *blends, number int) {
	for i, row := range of.rows[number:min(number+batch, len(of.rows))] {
		line := b.lines[i*b.pitch:]
		single.FloatsDown(line[:b.length], src[b.first:], of.offsets[row.first:row.end], of.weights[row.first:row.end], false)
		if row.outside != 0 {
			for x, fill := range b.lines[batch*b.pitch:][:b.length] {
				line[x] += row.outside * fill
			}
		}
	}
}
