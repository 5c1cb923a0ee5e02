package loop

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

func TestTwinsEqualTheirLoops(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testTwins(t, singles) })
	t.Run("float64", func(t *testing.T) { testTwins(t, doubles) })
}

// Fuses vouches for loops that are slow in Go, so an instruction set that lacks one must say so there.
func TestTwinsCoverFloat32(t *testing.T) {
	if !HasAssembly {
		t.Skip("this CPU and build use no assembly")
	}
	// Only some CPUs can bypass the cache, and float32 never asks for LoadSingles.
	optional := []string{"Stream", "Fence", "LoadSingles"}
	assert.Subset(t, optional, twins.Lacking(singles[0], single))
}

func testTwins[T Float](t *testing.T, sets []*loops[T]) {
	table := twins.Table{}
	for _, part := range []arguments[T]{arithmeticArguments[T](), tapArguments[T](), cellArguments[T](), transferArguments[T](), blockArguments[T](), drawArguments[T](), bundleArguments[T](), wordArguments[T]()} {
		for name, args := range part {
			table[name] = twins.Entry{Args: func(s *twins.Source) []any { return args(newDraw[T](s)) }}
		}
	}
	ramp := table["Ramp"]
	ramp.Trim = func(args, _ []any) { args[0] = args[0].([]T)[:args[1].(int)*args[2].(int)] }
	table["Ramp"] = ramp
	twins.Check(t, sets, table)
}

// arguments has, by a loop's name, what draws its arguments.
type arguments[T Float] map[string]func(d draw[T]) []any

// A draw makes the arguments of a call on n positions, along an axis that ends at pixel last.
type draw[T Float] struct {
	*twins.Source
	n, ahead int
	last     T
}

func newDraw[T Float](s *twins.Source) draw[T] {
	d := draw[T]{s, Lanes * (1 + s.IntN(6)), s.IntN(1 << 14), T(2 + s.IntN(8))}
	if s.Coarse && s.IntN(8) == 0 {
		d.n = Span
	}
	return d
}

func (d draw[T]) number() T         { return twins.Float[T](d.Source, -2, 2) }
func (d draw[T]) values(n int) []T  { return twins.Floats[T](d.Source, n, -1, 1) }
func (d draw[T]) spoiled(n int) []T { return twins.Spoil(d.Source, d.values(n)) }

// positions lie on both sides of the axis too.
func (d draw[T]) positions() []T { return twins.Floats[T](d.Source, d.n, -4, float64(d.last)+4) }

// weights are 0 a third of the time.
func (d draw[T]) weights() []T {
	return twins.Slice(d.Source, d.n, func(int) T { return T(min(1, d.IntN(3))) * d.number() })
}

// switches are weights of 0 and 1.
func (d draw[T]) switches() []T {
	return twins.Slice(d.Source, d.n, func(int) T { return T(d.IntN(2)) })
}

func (d draw[T]) bytes(n int) []uint8 {
	return twins.Slice(d.Source, n, func(int) uint8 { return uint8(d.Uint32()) })
}

func (d draw[T]) words(n int) []uint16 {
	return twins.Slice(d.Source, n, func(int) uint16 { return uint16(d.Uint32()) })
}

func (d draw[T]) offsets(limit int) []int32 { return twins.Offsets[int32](d.Source, d.n, limit) }

func (d draw[T]) longOffsets(limit int) []int { return twins.Offsets[int](d.Source, d.n, limit) }

// rows have values from low to high, a little beyond the positions too.
func (d draw[T]) rows(count int, low, high float64) []Row[T] {
	return twins.Slice(d.Source, count, func(int) (row Row[T]) {
		for i := range d.n + Lanes {
			row[i] = twins.Float[T](d.Source, low, high)
		}
		return row
	})
}

// line is 0, or divides the positions into lines.
func (d draw[T]) line() int {
	for {
		if line := Lanes * d.IntN(d.n/Lanes+1); line == 0 || d.n%line == 0 {
			return line
		}
	}
}

func arithmeticArguments[T Float]() arguments[T] {
	return arguments[T]{
		"Ramp": func(d draw[T]) []any {
			height, width := 1+d.IntN(4), 1+d.IntN(20)
			return []any{d.values(height*width + Lanes - 1), height, width, d.number(), d.number(), d.number()}
		},
		"Bounds": func(d draw[T]) []any { return []any{d.spoiled(d.n)} },
		"Clamp":  func(d draw[T]) []any { return []any{d.positions(), d.values(d.n), d.last} },
		"Reflect": func(d draw[T]) []any {
			mirror := -T(d.IntN(2)) / 2
			return []any{twins.Floats[T](d.Source, d.n, -30, 30), d.values(d.n), d.last, mirror, 2 * (d.last - 2*mirror)}
		},
		"Wrap": func(d draw[T]) []any { return []any{twins.Floats[T](d.Source, d.n, -30, 30), d.last + 1} },
	}
}

func tapArguments[T Float]() arguments[T] {
	const size = 50 // of the source
	return arguments[T]{
		"Admit": func(d draw[T]) []any {
			pixels := twins.Slice(d.Source, d.n, func(int) T { return T(d.IntN(16) - 3) })
			stride := d.Int() >> (4 + d.IntN(60)) // of more than 32 bits too
			return []any{d.longOffsets(size), twins.Spoil(d.Source, pixels), d.values(d.n), d.values(d.n), T(d.IntN(2)), d.last, stride}
		},
		"AddOffsets": func(d draw[T]) []any {
			return []any{d.longOffsets(size), d.longOffsets(1 + d.Int()/2), d.longOffsets(1 + d.Int()/2)}
		},
		"Gather": func(d draw[T]) []any {
			return []any{d.values(d.n), d.spoiled(size), d.longOffsets(size), d.weights(), d.ahead}
		},
		"GatherBytes": func(d draw[T]) []any {
			return []any{d.values(d.n), d.bytes(size), d.longOffsets(size), d.weights(), d.ahead}
		},
		"Scatter": func(d draw[T]) []any {
			return []any{d.spoiled(d.n), d.values(size), d.longOffsets(size), d.weights(), d.ahead}
		},
		"LocatePoints": func(d draw[T]) []any {
			return []any{d.positions(), d.offsets(size), d.switches(), T(d.IntN(2)), d.last, d.IntN(1 << 20)}
		},
		"Pick": func(d draw[T]) []any {
			return []any{d.values(d.n), d.spoiled(size), d.offsets(size), d.switches(), d.ahead}
		},
		"PickBytes": func(d draw[T]) []any {
			return []any{d.values(d.n), d.bytes(size), d.offsets(size), d.switches(), d.ahead}
		},
		"ScatterPoints": func(d draw[T]) []any {
			return []any{d.spoiled(d.n), d.values(size), d.offsets(size), d.switches(), d.ahead}
		},
	}
}

// The cells of the tests start at this many offsets, and have these strides.
const cellStarts, cellDown, cellBack = 40, 11, 37

func cellArguments[T Float]() arguments[T] {
	all := arguments[T]{
		"LocateCells": func(d draw[T]) []any {
			return []any{d.positions(), d.offsets(cellStarts), d.rows(2, 0, 1), T(d.IntN(2)), d.last, d.IntN(1 << 20)}
		},
		"CellSlopes": func(d draw[T]) []any { return []any{d.positions(), d.rows(2, 0, 1), d.last} },
		"PairTaps": func(d draw[T]) []any {
			pixel := d.rows(2, 0, 1)
			for i := range d.n {
				pixel[0][i] = T(d.IntN(16) - 3)
				pixel[1][i] = pixel[0][i] + T(d.IntN(3)-1)
			}
			return []any{d.offsets(cellStarts), pixel, d.rows(2, -1, 1), d.rows(2, 0, 1), T(d.IntN(2)), d.last, d.IntN(1 << 20)}
		},
		"BlendInterleaved": func(d draw[T]) []any {
			right := 2 + d.IntN(4)
			src := d.spoiled(cellStarts + cellDown + right + 1)
			return []any{d.offsets(cellStarts), d.rows(2, 0, 1), src, d.rows(4, 0, 1), right, cellDown, d.ahead, d.line()}
		},
		"SlopeInterleaved": func(d draw[T]) []any {
			right := 2 + d.IntN(4)
			return []any{
				d.offsets(cellStarts), d.rows(2, -1, 1), d.values(cellStarts + cellDown + right + 1), d.rows(4, 0, 1), d.rows(4, -1, 1), d.rows(2, -1, 1),
				right, cellDown, d.ahead,
			}
		},
		"BlendBytes": func(d draw[T]) []any {
			right := 1 + d.IntN(Group)
			channels, down := 1+d.IntN(right), 8+d.IntN(3)
			src := d.bytes(cellStarts + down + right + channels - 1)
			return []any{d.offsets(cellStarts), d.rows(channels, 0, 1), src, d.rows(4, 0, 1), right, down, d.ahead, d.line()}
		},
	}
	maps.Copy(all, rankArguments[T]("Squares", 2))
	maps.Copy(all, rankArguments[T]("Cubes", 3))
	return all
}

// rankArguments has the loops that come in two shapes.
func rankArguments[T Float](shape string, rank int) arguments[T] {
	size := cellStarts + 1 + cellDown + (rank-2)*cellBack
	return arguments[T]{
		"LocateInner" + shape: func(d draw[T]) []any {
			return []any{d.offsets(cellStarts), d.rows(rank, 0, 99), d.rows(2*rank, 0, 1), 1 + d.IntN(4), cellDown, cellBack}
		},
		"Blend" + shape: func(d draw[T]) []any {
			return []any{d.values(d.n), d.spoiled(size), d.offsets(cellStarts), d.rows(2*rank, 0, 1), cellDown, cellBack, d.ahead, d.line()}
		},
		"Slope" + shape: func(d draw[T]) []any {
			return []any{
				d.values(d.n), d.values(size), d.offsets(cellStarts), d.rows(2*rank, 0, 1), d.rows(2*rank, -1, 1), d.rows(rank, -1, 1),
				cellDown, cellBack, d.ahead, d.line(),
			}
		},
		"Scatter" + shape: func(d draw[T]) []any {
			shares := d.values(4 * ((rank-2)*Pitch + d.n))
			return []any{d.values(d.n), d.values(size), d.offsets(cellStarts), shares, cellDown, cellBack, d.ahead}
		},
	}
}

func wordArguments[T Float]() arguments[T] {
	// Only eighths give the same sums with and without fused multiply-add, where large values cancel.
	weights := func(d draw[T], count int) []Row[T] {
		rows := d.rows(count, 0, 4)
		for r := range rows {
			for i, w := range rows[r][:d.n] {
				rows[r][i] = T(int(w)) / 8
			}
		}
		return rows
	}
	planar := func(rank int) func(d draw[T]) []any {
		return func(d draw[T]) []any {
			src := d.words(cellStarts + 1 + cellDown + (rank-2)*cellBack)
			return []any{d.values(d.n), src, d.offsets(cellStarts), weights(d, 2*rank), cellDown, cellBack, d.ahead, d.line(), d.IntN(2) == 0}
		}
	}
	return arguments[T]{
		"BlendWordSquares": planar(2),
		"BlendWordCubes":   planar(3),
		"BlendInterleavedWords": func(d draw[T]) []any {
			right := 2 + d.IntN(4)
			src := d.words(cellStarts + cellDown + right + 1)
			return []any{d.offsets(cellStarts), d.rows(2, 0, 1), src, weights(d, 4), right, cellDown, d.ahead, d.line(), d.IntN(2) == 0}
		},
		"PickWords": func(d draw[T]) []any {
			return []any{d.values(d.n), d.words(cellStarts), d.offsets(cellStarts), d.switches(), d.ahead, d.IntN(2) == 0}
		},
	}
}

func transferArguments[T Float]() arguments[T] {
	// rectangle returns rows that hold one, the size of its array, and the arguments that follow those two.
	rectangle := func(d draw[T], low, high float64) (rows []Row[T], size int, rest []any) {
		channels, height, width := 1+d.IntN(Group), 1+d.IntN(3), Lanes+d.IntN(20)
		down := channels*width + d.IntN(3)
		d.n = height * width
		rows = d.rows(channels, low, high)
		twins.Spoil(d.Source, rows[0][:d.n])
		return rows, (height-1)*down + channels*width, []any{height, width, down, d.ahead}
	}
	return arguments[T]{
		"Load": func(d draw[T]) []any {
			rows, size, rest := rectangle(d, -1, 1)
			return append([]any{rows, d.spoiled(size)}, rest...)
		},
		"LoadSingles": func(d draw[T]) []any {
			rows, size, rest := rectangle(d, -1, 1)
			return append([]any{rows, twins.Floats[float32](d.Source, size, -1, 1)}, rest...)
		},
		"StoreWords": func(d draw[T]) []any {
			rows, size, rest := rectangle(d, -5e4, 8e4)
			return append(append([]any{d.words(size), rows}, rest...), d.IntN(2) == 0)
		},
		"Store": func(d draw[T]) []any {
			rows, size, rest := rectangle(d, -1, 1)
			return append([]any{d.values(size), rows}, rest...)
		},
		"StoreBytes": func(d draw[T]) []any {
			rows, size, rest := rectangle(d, -30, 290)
			return append([]any{d.bytes(size), rows}, rest...)
		},
		"Stream": func(d draw[T]) []any {
			height, down := 1+d.IntN(3), d.n+Lanes*d.IntN(2)
			return []any{d.values((height-1)*down + d.n), d.spoiled(height * d.n), height, d.n, down}
		},
		"Fence": func(draw[T]) []any { return nil },
	}
}
