package device

import (
	"cmp"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A tiling is the shape of one of product.cu's kernels.
type tiling struct {
	name                 string
	rows, columns, depth int
	// About how many instructions a warp issues for each step of depth terms, and besides.
	step, rest  float64
	float32Only bool
}

var tilings = []tiling{
	{"large", 128, 128, 8, 740, 1900, true},
	{"square", 64, 64, 16, 430, 700, false},
	{"flat", 16, 64, 32, 300, 650, false},
}

// A productPlan cuts a product into down by across tiles for each item, and its terms into parts.
type productPlan struct {
	tiling
	down, across     int
	tiles            float64 // of all items
	parts, partTerms int     // no parts means no tiles
}

// largeDevice is the multiprocessors for which plans are made. They do not ask the real device,
// so the order of a sum follows from the shapes alone.
const largeDevice = 132

// cut gives a product that tiling, with as many parts as make no more than so many blocks, or one.
func (p Product) cut(t tiling, blocks int) productPlan {
	plan := productPlan{tiling: t, down: ints.CeilDiv(p.Rows, t.rows), across: ints.CeilDiv(p.Columns.count(), t.columns)}
	plan.tiles = float64(plan.down) * float64(plan.across) * float64(p.Items.count())
	steps := max(1, ints.CeilDiv(p.Terms.count(), t.depth))
	partSteps := ints.CeilDiv(steps, max(1, int(float64(blocks)/max(1, plan.tiles))))
	plan.parts, plan.partTerms = ints.CeilDiv(steps, partSteps), partSteps*t.depth
	return plan
}

// cost estimates the instructions of each warp on the busiest multiprocessor.
func (plan productPlan) cost() float64 {
	const (
		alone        = 1.5 // a block that has no other beside it waits for memory part of the time
		secondLaunch = 1500
	)
	turns := max(alone, math.Ceil(plan.tiles*float64(plan.parts)/largeDevice))
	return turns*(float64(plan.partTerms/plan.depth)*plan.step+plan.rest) + float64(min(plan.parts-1, 1))*secondLaunch
}

// plan takes the tiling and the parts that cost least.
func (p Product) plan() productPlan {
	// One row would leave a tile nearly empty. With few terms, as in a depthwise convolution, a thread rather adds them up.
	if plan := p.cut(tilings[0], 1); p.Rows == 1 && p.Terms.count() <= 49 && p.results() < math.MaxInt32 {
		plan.parts = 0
		return plan
	}
	var plans []productPlan
	for _, t := range tilings {
		if t.float32Only && p.Elem != Float32 {
			continue
		}
		plans = append(plans, p.cut(t, 1), p.cut(t, 2*largeDevice))
	}
	return slices.MinFunc(plans, func(a, b productPlan) int { return cmp.Compare(a.cost(), b.cost()) })
}
