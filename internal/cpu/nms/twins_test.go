package nms

import (
	"math"
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

func TestTwinsEqualTheirLoops(t *testing.T) {
	t.Run("float32", func(t *testing.T) { twins.Check(t, singles, table[float32]()) })
	t.Run("float64", func(t *testing.T) { twins.Check(t, doubles, table[float64]()) })
}

// someItems numbers n items, under keys below a limit.
func someItems(s *twins.Source, n int, keys uint64) []item {
	return twins.Slice(s, n, func(i int) item { return itemOf(uint32(s.Uint64N(keys)), n-1-i) })
}

func someFormat[T Float](s *twins.Source) *Format[T] {
	formats := []Format[T]{{0, 0, 1}, {0, 1, 1}, {-0.5, 1, 0.5}}
	return &twins.Slice(s, 1, func(int) Format[T] { return formats[s.IntN(3)] })[0]
}

func someLeaves[T Float](s *twins.Source, n int) []node[T] {
	nodes := twins.Zeros[node[T]](s, n)
	packBoxes(nodes, twins.Floats[T](s, 4*fanOut*n, -2, 2), someItems(s, fanOut*n, 1), someFormat[T](s))
	return nodes
}

func someMasks(s *twins.Source, n int) []uint16 {
	return twins.Slice(s, n, func(int) uint16 { return uint16(s.Uint32() | s.Uint32()) })
}

func someVisits(s *twins.Source, nodes int) []uint32 {
	return twins.Offsets[uint32](s, 1+s.IntN(50), nodes*fanOut)
}

// counted keeps as many items of the first argument as the first result counts.
func counted[E any](args, results []any) { args[0] = args[0].([]E)[:results[0].(int)] }

func table[T Float]() twins.Table {
	const shift, digits = 43, 32
	return twins.Table{
		"SelectScores": {Exact: true, Trim: counted[item], Args: func(s *twins.Source) []any {
			n := lanes * s.IntN(9)
			return []any{twins.Zeros[item](s, n), twins.Spoil(s, twins.Floats[T](s, n, -1, 1)), int32(5), T(0)}
		}},
		"CountDigits": {Args: func(s *twins.Source) []any {
			return []any{twins.Zeros[uint32](s, digits), someItems(s, s.IntN(99), 1<<32), shift}
		}},
		"MoveItems": {Args: func(s *twins.Source) []any {
			from, starts := someItems(s, s.IntN(99), 1<<32), twins.Zeros[uint32](s, digits)
			countDigits(starts, from, shift)
			startsOf(starts)
			return []any{twins.Zeros[item](s, len(from)), from, starts, shift}
		}},
		"PackBoxes": {
			Exact: true,
			Args: func(s *twins.Source) []any {
				n := 1 + s.IntN(3)
				boxes := twins.Floats[T](s, 4*fanOut*n, -9, 9)
				if s.IntN(2) == 0 {
					boxes[s.IntN(len(boxes))] = T([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[s.IntN(3)])
				}
				return []any{twins.Zeros[node[T]](s, n), boxes, someItems(s, fanOut*n, 1<<32), someFormat[T](s)}
			},
			Trim: func(args, results []any) {
				if !results[0].(bool) { // the caller drops such a box, and packs the rest again
					args[0] = nil
				}
			},
		},
		"SpanBoxes": {Exact: true, Args: func(s *twins.Source) []any {
			return []any{&twins.Zeros[[2][4]T](s, 1)[0], someLeaves[T](s, 1+s.IntN(5))}
		}},
		"LocateBoxes": {Exact: true, Args: func(s *twins.Source) []any {
			nodes, span, grid := someLeaves[T](s, 1+s.IntN(5)), new([2][4]T), &twins.Zeros[[3][4]T](s, 1)[0]
			spanBoxes(span, nodes)
			fitGrid(grid, span, 1+s.IntN(maxCellBits))
			return []any{someItems(s, fanOut*len(nodes), 1<<32), nodes, grid}
		}},
		"EncloseNodes": {Exact: true, Args: func(s *twins.Source) []any {
			return []any{&twins.Zeros[node[T]](s, 1)[0], someLeaves[T](s, 1+s.IntN(fanOut))}
		}},
		"PrefetchBoxes": {Args: func(s *twins.Source) []any {
			return []any{twins.Zeros[T](s, 4*fanOut), someItems(s, s.IntN(40), fanOut)}
		}},
		"FirstLive": {Trim: counted[item], Args: func(s *twins.Source) []any {
			return []any{twins.Zeros[item](s, fanOut), someItems(s, s.IntN(40), 3*fanOut), someMasks(s, 3)}
		}},
		"CompareNodes": {Exact: true, Args: func(s *twins.Source) []any {
			nodes, visits := someLeaves[T](s, fanOut+1), someVisits(s, fanOut+1)
			encloseNodes(&nodes[0], nodes[1:])
			return []any{twins.Zeros[uint16](s, len(visits)), visits, nodes, someMasks(s, len(nodes)), &someLeaves[T](s, 1)[0], T(s.IntN(8)) / 8}
		}},
		"OverlapBlocks": {Exact: true, Args: func(s *twins.Source) []any {
			n := 1 + s.IntN(3)
			boxes := Boxes[T]{Numbers: twins.Spoil(s, twins.Floats[T](s, 6*(fanOut*n+1), -2, 2)), Shape: Volume}
			blocks, probe := twins.Zeros[block[T]](s, n), &twins.Zeros[solid[T]](s, 1)[0]
			for i := range fanOut * n {
				readSolid(probe, nil, &boxes, i)
				setEntry(&blocks[i/fanOut], i%fanOut, probe)
			}
			readSolid(probe, nil, &boxes, fanOut*n)
			return []any{twins.Zeros[T](s, fanOut*n), twins.Zeros[uint16](s, n), blocks, probe, T(s.IntN(4)) / 16}
		}},
		"Gaussians": {Exact: true, Args: func(s *twins.Source) []any {
			return []any{twins.Floats[float64](s, lanes*s.IntN(9), 0, 1), []float64{0.5, 0.03, 1e-3, 1e-320, 7}[s.IntN(5)]}
		}},
		"RaiseMaxima": {Exact: true, Args: func(s *twins.Source) []any {
			n := lanes * s.IntN(9)
			return []any{twins.Floats[T](s, n, -1, 1), twins.Spoil(s, twins.Floats[T](s, (streams-1)*(n+1)+n, -1, 1)), n + 1}
		}},
		"RowMaxima": {Exact: true, Args: func(s *twins.Source) []any {
			n, width := 1+s.IntN(5), lanes+s.IntN(30)
			return []any{twins.Zeros[T](s, n), twins.Spoil(s, twins.Floats[T](s, (n-1)*(width+3)+width, -1, 1)), width + 3, width}
		}},
		"ExpandVisits": {Trim: counted[uint32], Args: func(s *twins.Source) []any {
			visits := someVisits(s, 99)
			hits := someMasks(s, len(visits))
			n := expandVisits(make([]uint32, len(visits)*fanOut), visits, hits)
			return []any{twins.Zeros[uint32](s, n+fanOut), visits, hits}
		}},
	}
}
