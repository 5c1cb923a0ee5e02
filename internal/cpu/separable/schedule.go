package separable

import (
	"iter"

	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A schedule says in which order the source's lines go across for a band, and which
// of them each row of the band mixes. Line number n goes to slot n%slots of the ring,
// so a line that comes again soon enough is used again.
type schedule struct {
	band  Band
	lines []int // their offsets in the source or the blender, in whole batches
	mixes []mix
	// So many rows at the top, in whole batches, are each just a line that no other row needs.
	plain int

	// For the taps of all mixes: where the ring has the line, and its weight.
	places  []int
	weights []uint32

	blends blends // if lines go down first
}

// A mix is one call of a loop down. A row with too many taps for one takes several.
type mix struct {
	first, end int  // of its taps; a row that is all fill has none
	needs      int  // so many lines must have gone across
	partial    bool // it goes to the ring's sum, which the next mix takes as a tap
}

// A Band is the rows from Y up to End, in slice Z of the output.
type Band struct{ Y, End, Z int }

// A ringShape says where the ring has its lines. After the slots come a line of the fill, and a sum.
type ringShape struct {
	slots, pitch int
	memory       int // how many of the last lines may be used again
}

// newRingShape leaves room for the lines that a mix may use again, for those that
// it adds, and for the rest of those that go across together.
func newRingShape(taps, length, together int) ringShape {
	memory := min(taps, mostMixed)
	// A loop down may read a step past a line. The excess also keeps lines out of each other's cache sets.
	return ringShape{ints.RoundUp(2*memory+together-1, together), ints.RoundUp(length, fixedStep) + fixedStep, memory}
}

// place returns where the line of a number is.
func (r *ringShape) place(number int) int { return int(uint32(number)%uint32(r.slots)) * r.pitch }

func (r *ringShape) fill() int { return r.slots * r.pitch }
func (r *ringShape) sum() int  { return (r.slots + 1) * r.pitch }
func (r *ringShape) size() int { return (r.slots + 2) * r.pitch }

func (r *Resizer) plan(b Band) {
	s := r.schedule
	s.band, s.lines, s.mixes, s.places, s.weights = b, s.lines[:0], s.mixes[:0], s.places[:0], s.weights[:0]
	s.blends.reset()
	for y := b.Y; y < b.End; y++ {
		if down, back := r.Filters[1].of(y), r.Filters[2].of(b.Z); r.downFirst {
			r.planBlend(down, back)
		} else {
			r.planRow(down, back)
		}
	}
	s.plain = 0
	if s.isLineForLine(r.route.weight(new(rounder), 1)) {
		s.plain = len(s.mixes) / batch * batch
	}
	for len(s.lines)%batch != 0 {
		s.lines = append(s.lines, s.lines[len(s.lines)-1])
	}
}

// isLineForLine reports whether each row has one tap, of weight one, on a line of its own.
func (s *schedule) isLineForLine(one uint32) bool {
	for row, m := range s.mixes {
		if m.end != row+1 || m.needs != row+1 || s.weights[row] != one {
			return false
		}
	}
	return true
}

func (r *Resizer) planRow(down, back []Tap) {
	s := r.schedule
	var rounding rounder
	first, oldest, inside := len(s.places), max(len(s.lines)-r.ring.memory, 0), false
	add := func(place int, weight float32) {
		bits := r.route.weight(&rounding, weight)
		if r.route == byFixed {
			bits |= bits << 16
		}
		s.places, s.weights = append(s.places, place), append(s.weights, bits)
	}
	var outside float32
	for line, weight := range r.linesOf(down, back) {
		if line == Outside {
			outside += weight
			continue
		}
		if len(s.places)-first == mostMixed {
			s.mixes = append(s.mixes, mix{first, len(s.places), len(s.lines), true})
			first, oldest = len(s.places), max(len(s.lines)-r.ring.memory, 0)
			add(r.ring.sum(), 1)
		}
		add(r.ring.place(s.numberOf(line, oldest)), weight)
		inside = true
	}
	if inside && outside != 0 {
		add(r.ring.fill(), outside)
	}
	s.mixes = append(s.mixes, mix{first, len(s.places), len(s.lines), false})
}

// linesOf yields the offset of each line that a row reads, or Outside, with its weight.
func (r *Resizer) linesOf(down, back []Tap) iter.Seq2[int, float32] {
	return func(yield func(int, float32) bool) {
		for _, y := range down {
			for _, z := range back {
				line := int(y.Pixel)*r.Src.Pixel[1] + int(z.Pixel)*r.Src.Pixel[2]
				if y.Pixel == Outside || z.Pixel == Outside {
					line = Outside
				}
				if !yield(line, y.Weight*z.Weight) {
					return
				}
			}
		}
	}
}

// numberOf finds a line among those from oldest on, or adds it.
func (s *schedule) numberOf(line, oldest int) int {
	for number := len(s.lines) - 1; number >= oldest; number-- {
		if s.lines[number] == line {
			return number
		}
	}
	s.lines = append(s.lines, line)
	return len(s.lines) - 1
}
