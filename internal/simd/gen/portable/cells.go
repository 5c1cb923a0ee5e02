package portable

import (
	"go/token"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

func locateCells(v vec.V) {
	first, lastLeft, stride, zero := v.Scalar("first"), v.Sub(v.Scalar("last"), 1), v.Spread(v.Int("stride")), v.New(0)
	weight := v.Array("weight")
	v.Along(v.Length("x"), v.Lanes, func(at []vec.Mem) {
		position := v.Read(at[0])
		left := v.Within(v.Do(vec.Floor, position), first, lastLeft)
		t := v.Sub(position, left)
		v.Write(at[2], v.Do(vec.AtLeast, v.Sub(1, v.Do(vec.And, t, v.Magnitudes())), zero))
		v.Write(at[3], v.Do(vec.AtLeast, v.Do(vec.AtMost, t, v.Sub(2, t)), zero))
		v.Write(at[1], v.Do(vec.AddInt32, v.Do(vec.MulInt32, v.Do(vec.Truncate, left), stride), v.Read(at[1])))
	}, v.Array("x"), v.Array("offset"), weight, Row(weight, 1))
}

// A Jet is an interpolated value, followed by its slopes along the axes so far, or in the forward pass by other channels.
type Jet = []vec.Vec

// An Interpolation reduces the cells of a vector of positions axis by axis.
type Interpolation struct {
	v    vec.V
	rows []vec.Mem        // the weights, and the slopes if any
	x    [][2]vec.Operand // of each, which every line needs
}

// NewInterpolation takes the weights of a vector of positions, and may take their slopes.
func NewInterpolation(v vec.V, rows ...vec.Mem) Interpolation {
	return Interpolation{v, rows, vec.List(len(rows), func(k int) [2]vec.Operand { return [2]vec.Operand{v.Read(rows[k]), v.Read(Row(rows[k], 1))} })}
}

// Along joins two neighbours on an axis.
func (n Interpolation) Along(axis int, a, b Jet) (out Jet) {
	for k, rows := range n.rows {
		w := n.x[k]
		for side := 0; axis > 0 && side < len(w); side++ {
			if w[side] = Row(rows, 2*axis+side); !n.v.Indexes {
				w[side] = n.v.New(w[side])
			}
		}
		for j := range a[:len(a)-k*(len(a)-1)] { // only the value has a new slope
			out = append(out, n.v.AddProduct(n.v.Mul(a[j], w[0]), b[j], w[1]))
		}
	}
	return out
}

// Cell reads a pair of values from each line, which corner makes a jet of, and joins the jets from an axis on.
func (n Interpolation) Cell(lines []vec.Mem, offsets vec.Mem, axis int, corner func(first, second vec.Vec) Jet) Jet {
	var waiting []Jet
	count := 0
	n.v.GatherPairs(lines, offsets, func(first, second vec.Vec) {
		jet := corner(first, second)
		for level := 0; count>>level&1 == 1; level++ {
			jet, waiting = n.Along(axis+level, waiting[len(waiting)-1], jet), waiting[:len(waiting)-1]
		}
		waiting, count = append(waiting, jet), count+1
	})
	return waiting[0]
}

// Planar is Cell for the lines of one channel.
func (n Interpolation) Planar(lines []vec.Mem, offsets vec.Mem) Jet {
	return n.Cell(lines, offsets, 1, func(left, right vec.Vec) Jet { return n.Along(0, Jet{left}, Jet{right}) })
}

// Corners returns an array moved by each sum of some int arguments, the first changing fastest.
func Corners(v vec.V, array vec.Mem, strides ...string) []vec.Mem {
	corners := []vec.Mem{array}
	for _, name := range strides {
		stride := v.Int(name)
		for _, corner := range corners {
			corners = append(corners, v.Pointer(corner.At(stride)))
		}
	}
	return corners
}

// cellLines returns the start of each line of a cell.
func cellLines(v vec.V, name string, rank int) []vec.Mem {
	return Corners(v, v.Array(name), []string{"down", "back"}[:rank-1]...)
}

// EachByColumn runs body for each vector of a slice argument, which it takes as lines, and goes down their columns.
// It prefetches for one line of the cells, at every so many offsets.
func EachByColumn(v vec.V, slice string, last vec.Mem, every int, body func(i vec.Int, offsets vec.Mem)) {
	ahead, offset, i, n, line := v.Pointer(last.At(v.Int("ahead"))), v.Array("offset"), v.NewInt(0), v.Length(slice), v.Int("line")
	v.Unless(line, token.NEQ, 0, func() { v.Increase(line, v.Lanes) })
	top := v.Here()
	prefetchAt(v, ahead, offset.At(i), every)
	body(i, offset.At(i))
	v.Increase(i, line)
	v.JumpIf(i, token.LSS, n, top)
	v.Compute(i, i, token.SUB, n)
	v.Increase(i, v.Lanes)
	v.JumpIf(i, token.LSS, line, top)
}

// blend stores a jet as rows of dst, and reports any NaN.
func blend(v vec.V, over string, last vec.Mem, every int, interpolate func(n Interpolation, offsets vec.Mem) Jet) {
	dst, weight := v.Array("dst"), v.Array("weight")
	v.ReportNaN(func(note func(vec.Vec)) {
		EachByColumn(v, over, last, every, func(i vec.Int, offsets vec.Mem) {
			for c, value := range interpolate(NewInterpolation(v, weight.At(i)), offsets) {
				v.Write(Row(dst.At(i), c), value)
				note(value)
			}
		})
	})
}

// BlendCells returns the twin that interpolates one channel of squares or of cubes.
func BlendCells(rank int) func(vec.V) {
	return func(v vec.V) {
		lines, every := cellLines(v, "src", rank), []int{2: 4, 3: 2}[rank] // a cube's neighbours share fewer cache lines
		blend(v, "dst", lines[len(lines)-1], every, func(n Interpolation, offsets vec.Mem) Jet { return n.Planar(lines, offsets) })
	}
}

// BlendInterleaved is BlendCells for two adjacent channels of an image.
func BlendInterleaved(v vec.V) {
	corners := Corners(v, v.Array("src"), "right", "down")
	blend(v, "offset", corners[2], 4, func(n Interpolation, offsets vec.Mem) Jet {
		return n.Cell(corners, offsets, 0, func(a, b vec.Vec) Jet { return Jet{a, b} })
	})
}

// FromWords emits a twin for both kinds of word, on a machine that gathers that kind in place of floats.
func FromWords(twin func(vec.V), gatherer func(m vec.Machine, signed bool) vec.Machine) func(vec.V) {
	return func(v vec.V) {
		v.Either(v.Argument("signed"), func(signed bool) {
			words := v
			words.Machine = gatherer(v.Machine, signed)
			twin(words)
		})
	}
}

func slopeCells(rank int) func(vec.V) {
	return func(v vec.V) {
		lines, g, weight, slope, d := cellLines(v, "src", rank), v.Array("g"), v.Array("weight"), v.Array("slope"), v.Array("d")
		// The gradients leave less of the cache to the source.
		EachByColumn(v, "g", lines[len(lines)-1], 2, func(i vec.Int, offsets vec.Mem) {
			slopes, gradient := NewInterpolation(v, weight.At(i), slope.At(i)).Planar(lines, offsets)[1:], v.Read(g.At(i))
			for axis, s := range slopes {
				v.Write(Row(d.At(i), axis), v.AddProduct(v.Read(Row(d.At(i), axis)), gradient, s))
			}
		})
	}
}

func slopeInterleaved(v vec.V) {
	corners := Corners(v, v.Array("src"), "right", "down")
	ahead := v.Pointer(corners[2].At(v.Int("ahead")))
	v.Along(v.Length("offset"), v.Lanes, func(at []vec.Mem) {
		prefetchAt(v, ahead, at[0], 4)
		weighed := func(a, b vec.Vec) Jet { return Jet{v.AddProduct(v.Mul(a, at[1]), b, Row(at[1], 1))} }
		for axis, s := range NewInterpolation(v, at[2], at[3]).Cell(corners, at[0], 0, weighed)[1:] {
			v.Write(Row(at[4], axis), v.Add(s, Row(at[4], axis)))
		}
	}, v.Array("offset"), v.Array("g"), v.Array("weight"), v.Array("slope"), v.Array("d"))
}

// scatterCells goes in strides as its loop does, but through one chunk of positions after another, whose cells stay in the cache.
func scatterCells(rank int) func(vec.V) {
	return func(v vec.V) {
		const strides = 16
		g, lines, offset, shares, lanes := v.Array("g"), cellLines(v, "dst", rank), v.Array("offset"), v.Array("shares"), twin.Loop.Int("Lanes")
		ahead, first, n := v.Pointer(lines[len(lines)-1].At(v.Int("ahead"))), v.NewInt(0), v.Length("g")
		// add adds the positions from i on, so many strides of them. Over a chunk's passes, it prefetches at every other.
		add := func(i vec.Int, strides int) {
			four := v.Pointer(v.Element(shares.As(4*v.Size), i)).As(4 * v.Size)
			soon := v.Product(v.Compute(nil, i, token.AND, lanes-1), strides-1)
			v.Increase(soon, i)
			for k := 0; k < strides && (k == 0 || v.Prefetches); k += 2 {
				v.Prefetch(ahead.At(v.LoadInt(offset.At(soon).Next(k))), 2)
			}
			for k := 0; k < strides*lanes; k += lanes {
				o, gradient := v.LoadInt(offset.At(i).Next(k)), v.Factor(g.At(i).Next(k))
				for z := range rank - 1 {
					v.AddSquare(lines[2*z].At(o), lines[2*z+1].At(o), v.Mul(v.Load(Row(four.Next(k), z).As(v.Size), 4), gradient))
				}
			}
		}
		passes := func(body func(i vec.Int)) {
			i := v.NewInt(first)
			v.Count(i, v.Compute(nil, first, token.ADD, lanes), 1, func() { body(i) })
		}
		v.Until(first, v.Compute(nil, n, token.SUB, strides*lanes-1), strides*lanes, func() { passes(func(i vec.Int) { add(i, strides) }) })
		v.Unless(first, token.EQL, n, func() {
			passes(func(i vec.Int) {
				j := v.NewInt(i)
				v.Count(j, n, lanes, func() { add(j, 1) })
			})
		})
	}
}
