package nms

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/testkit/guard"
)

// A trace runs one set of loops, each on what the one before made, and records
// all their results. Every buffer is as small as allowed and touches a protected page.
type trace[T Float] struct {
	loops[T]
	t       *testing.T
	side    guard.Side
	rng     *rand.Rand
	results map[string]any
}

func fenced[E any, T Float](tr *trace[T], n int) []E { return guard.Copy(tr.t, make([]E, n), tr.side) }

func (tr *trace[T]) numbers(n int, odd ...float64) []T {
	values := fenced[T](tr, n)
	for i := range values {
		values[i] = T(tr.rng.NormFloat64())
	}
	for _, v := range odd {
		values[tr.rng.IntN(n)] = T(v)
	}
	return values
}

func (tr *trace[T]) sorting(n int) []item {
	scores := tr.numbers(n, math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1))
	selected := fenced[item](tr, n)
	count, ones, zeros := tr.selectScores(selected, scores, 5, 0)
	tr.results["selectScores"] = []any{selected[:count], ones, zeros}

	items, sorted, counts := fenced[item](tr, n), fenced[item](tr, n), fenced[uint32](tr, 32)
	for i := range items {
		items[i] = tr.rng.Uint64()<<32 | item(i)
	}
	tr.countDigits(counts, items, 43)
	tr.results["countDigits"] = slices.Clone(counts)
	startsOf(counts)
	tr.moveItems(sorted, items, counts, 43)
	tr.results["moveItems"] = []any{sorted, counts}
	return sorted
}

func (tr *trace[T]) arranging(items []item, format Format[T]) []node[T] {
	nodes := fenced[node[T]](tr, len(items)/fanOut)
	for _, odd := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		assert.False(tr.t, tr.packBoxes(nodes, tr.numbers(4*len(items), odd), items, &format))
	}
	assert.True(tr.t, tr.packBoxes(nodes, tr.numbers(4*len(items)), items, &format))
	tr.results["packBoxes"] = nodes

	var span [2][4]T
	var grid [3][4]T
	tr.spanBoxes(&span, nodes)
	tr.results["spanBoxes"] = span
	side, sizes := fitGrid(&grid, &span, maxCellBits)
	located := guard.Copy(tr.t, items, tr.side)
	tr.locateBoxes(located, nodes, &grid)
	tr.results["locateBoxes"] = located
	assert.Less(tr.t, int(slices.Max(located)>>32), side*side*sizes)
	return nodes
}

func (tr *trace[T]) searching(nodes []node[T], iou T) {
	parent := fenced[node[T]](tr, 1)
	tr.encloseNodes(&parent[0], nodes)
	tr.results["encloseNodes"] = parent

	probes := nodes[0]
	nodes = guard.Copy(tr.t, slices.Concat(nodes, parent), tr.side)
	live, visits, hits := fenced[uint16](tr, len(nodes)), fenced[uint32](tr, 41), fenced[uint16](tr, 41)
	for k := range live {
		live[k] = uint16(tr.rng.Uint32() | tr.rng.Uint32())
	}
	for i := range visits {
		visits[i] = uint32(tr.rng.IntN(len(nodes) * fanOut))
	}
	batch, ranked := fenced[item](tr, fanOut), fenced[item](tr, 15+len(nodes))
	for i := range ranked {
		ranked[i] = item(visits[i])<<32 | item(i)
	}
	taken, seen := tr.firstLive(batch, ranked, live)
	tr.results["firstLive"] = []any{batch[:taken], seen}

	tr.compareNodes(hits, visits, nodes, live, &probes, iou)
	tr.results["compareNodes"] = hits

	n := expandVisits(make([]uint32, len(visits)*fanOut), visits, hits)
	next := fenced[uint32](tr, n+fanOut)
	tr.results["expandVisits"] = next[:tr.expandVisits(next, visits, hits)]
}

func TestLoopsEqualTheirDefinitions(t *testing.T) {
	testLoops(t, single)
	testLoops(t, double)
}

func testLoops[T Float](t *testing.T, inUse loops[T]) {
	for seed := range 24 {
		run := func(l loops[T]) map[string]any {
			tr := &trace[T]{l, t, seed%2 == 0, rand.New(rand.NewPCG(uint64(seed), 0)), map[string]any{}}
			items := tr.sorting(fanOut * (1 + seed%fanOut))
			nodes := tr.arranging(items, []Format[T]{{0, 0, 1}, {0, 1, 1}, {-0.5, 1, 0.5}}[seed%3])
			tr.searching(nodes, T(seed%5)/8)
			return tr.results
		}
		got := run(inUse)
		for name, want := range run(portableLoops[T]()) {
			require.Equal(t, want, got[name], "%s on %T, seed %d", name, T(0), seed)
		}
	}
}
