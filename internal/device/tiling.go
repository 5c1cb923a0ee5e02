package device

// A tiling is the shape of one of product.cu's kernels.
type tiling struct {
	name                 string
	rows, columns, depth int
	// About how many instructions a warp issues for each step of depth terms, and besides.
	step, rest  int
	float32Only bool
}

var tilings = []tiling{
	{"large", 128, 128, 8, 680, 1700, true},
	{"square", 64, 64, 16, 400, 650, false},
	{"flat", 16, 64, 32, 290, 450, false},
}

// A productPlan cuts a product into down by across tiles for each item, and its terms into parts.
type productPlan struct {
	tiling
	down, across     int
	parts, partTerms int
}

const (
	// Plans suit a large device, but do not ask which there is: the order of a sum
	// follows from the shapes alone.
	largeDevice = 132 // multiprocessors
	mostParts   = 2 * largeDevice
)

// plan takes the tiling, with up to so many parts, that gives a multiprocessor the least to do.
func (p Product) plan(most int) (best productPlan) {
	const secondLaunch = 1500 // in the same units
	var least float64
	for _, t := range tilings {
		if t.float32Only && p.Elem != Float32 {
			continue
		}
		plan := productPlan{tiling: t, down: Blocks(p.Rows, t.rows), across: Blocks(p.Columns.count(), t.columns)}
		tiles, steps := max(1, plan.down*plan.across*p.Items.count()), max(1, Blocks(p.Terms.count(), t.depth))
		for _, parts := range []int{1, max(1, min(most, mostParts/tiles))} {
			partSteps := Blocks(steps, parts)
			plan.parts, plan.partTerms = Blocks(steps, partSteps), partSteps*t.depth
			// A block that is alone on its multiprocessor waits for memory part of the time.
			turns := max(1.5, float64(Blocks(tiles*plan.parts, largeDevice)))
			cost := turns * (float64(partSteps)*float64(t.step) + float64(t.rest))
			if plan.parts > 1 {
				cost += secondLaunch
			}
			if best.parts == 0 || cost < least {
				best, least = plan, cost
			}
		}
	}
	return best
}
