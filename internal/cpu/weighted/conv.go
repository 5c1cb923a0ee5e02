package weighted

import (
	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/coord"
	"github.com/gorgonia-spatial/spatial/internal/cpu/linalg"
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// A deformable convolution goes through the output pixels of all items, a tile at a time. A tile's samples
// become columns, with a row for each channel and point of the filter, and the weights multiply those
// while they are in the cache.
const (
	tile = 64
	// tilePitch keeps the rows of the columns from competing for a few sets of the cache.
	tilePitch = tile + 16
)

// A Conv is a deformable convolution. Its arrays are row-major, and Mask and Bias may be nil.
type Conv[T float] struct {
	check.Deformation
	ConvArrays[T]
}

// ConvArrays are a convolution's inputs, or their gradients.
type ConvArrays[T float] struct{ Source, Offset, Mask, Weight, Bias []T }

// PlaneOf returns that of a convolution's source.
func PlaneOf(d *check.Deformation) Plane { return Plane{d.In, [2]coord.Frame{{Half: 1}, {Half: 1}}} }

// A run is adjacent output pixels of one item. Its first is number at in its tile.
type run struct{ item, pixel, count, at int }

// runs yields those of the tile that begins with a pixel, counted through all items.
func (c *Conv[T]) runs(first int) func(yield func(run) bool) {
	return func(yield func(run) bool) {
		pixels, end := c.Pixels(), min(first+tile, c.Items*c.Pixels())
		for i := first; i < end; {
			r := run{i / pixels, i % pixels, min(end-i, pixels-i%pixels), i - first}
			if i += r.count; !yield(r) {
				return
			}
		}
	}
}

// A field is the offsets and the mask of a run, for one offset group and one point of the filter.
type field struct {
	run
	group, point int
}

// of returns where a field lies in some arrays. What is nil stays so.
func (c *Conv[T]) of(a *ConvArrays[T], f field) (s samples[T]) {
	plane := (f.item*c.OffsetGroups+f.group)*c.Points() + f.point
	if a.Offset != nil {
		s.position = [2][]T{a.Offset[(2*plane+1)*c.Pixels()+f.pixel:], a.Offset[2*plane*c.Pixels()+f.pixel:]}
	}
	if a.Mask != nil {
		s.weight = a.Mask[plane*c.Pixels()+f.pixel:]
	}
	return s
}

// start sets the origins of a run, and the weights that stand for a missing mask.
func (c *Conv[T]) start(t *taps[T], r run) {
	x, y := r.pixel%c.Out[0], r.pixel/c.Out[0]
	for i := range r.count {
		t.origin[0][i], t.origin[1][i], t.own.weight[i] = T(x*c.Stride[0]-c.Pad[0]), T(y*c.Stride[1]-c.Pad[1]), 1
		if x++; x == c.Out[0] {
			x, y = 0, y+1
		}
	}
}

// locate takes up a field of the run that was started, and returns its weights.
func (c *Conv[T]) locate(t *taps[T], p *Plane, f field) (weight []T) {
	s := c.of(&c.ConvArrays, f)
	t.locate(p, s, f.count, 1, [2]int{f.point % c.Size[0] * c.Dilation[0], f.point / c.Size[0] * c.Dilation[1]})
	if s.weight == nil {
		return t.own.weight
	}
	return s.weight
}

// pixelsOf returns an item's, from a channel on, in a source whose channels are last.
func (c *Conv[T]) pixelsOf(source []T, item, channel int) lines[T] {
	return lines[T]{source[item*c.In[0]*c.In[1]*c.Inputs+channel:], c.Inputs}
}

// interleaved returns a copy of the source whose channels are last.
func (c *Conv[T]) interleaved() (source []T, giveBack func()) {
	source, giveBack = scratch.Borrow[T](len(c.Source))
	turnAll(source, c.Source, c.Inputs, c.In[0]*c.In[1])
	return source, giveBack
}

// unfold writes the columns of a run. It takes tile×Inputs spare values.
func (c *Conv[T]) unfold(t *taps[T], columns lines[T], source []T, r run) {
	p, width, rows := PlaneOf(&c.Deformation), c.Inputs/c.OffsetGroups, lines[T]{t.spare, c.Inputs}
	c.start(t, r)
	for point := range c.Points() {
		for group := range c.OffsetGroups {
			weight := c.locate(t, &p, field{r, group, point})
			t.sample(rows.from(group*width), c.pixelsOf(source, r.item, group*width), width, &p, weight, false)
		}
		turn(lines[T]{columns.data[point*columns.step+r.at:], c.Points() * columns.step}, rows, r.count, c.Inputs)
	}
}

// terms is how many rows the columns have.
func (c *Conv[T]) terms() int { return c.Inputs * c.Points() }

// cost is that of so many output pixels, for work.
func (c *Conv[T]) cost(pixels int) float64 {
	return float64(pixels) * float64(c.terms()) * (2*corners + float64(c.Outputs/c.Groups)/8)
}

// group returns one group's part of a matrix that has so many rows in all.
func (c *Conv[T]) group(m lines[T], group, rows, columns int) linalg.Matrix[T] {
	rows /= c.Groups
	return linalg.Matrix[T]{Data: m.data[group*rows*m.step:], Rows: rows, Columns: columns, RowStride: m.step, ColumnStride: 1}
}

func (c *Conv[T]) filters(weight []T, group int) linalg.Matrix[T] {
	return c.group(lines[T]{weight, c.terms() / c.Groups}, group, c.Outputs, c.terms()/c.Groups)
}

// planeOf returns a run's pixels in one channel of the result.
func (c *Conv[T]) planeOf(dst []T, r run, channel int) []T {
	return dst[(r.item*c.Outputs+channel)*c.Pixels()+r.pixel:][:r.count]
}

// Forward writes the result.
func (c *Conv[T]) Forward(dst []T) {
	source, giveBack := c.interleaved()
	defer giveBack()
	pixels := c.Items * c.Pixels()
	work(ints.CeilDiv(pixels, tile), c.cost(pixels), tile, tile*c.Inputs+tilePitch*(c.terms()+c.Outputs), func(t *taps[T], job int) {
		columns, n := lines[T]{t.spare[tile*c.Inputs:], tilePitch}, min(tile, pixels-job*tile)
		sums := columns.from(c.terms() * tilePitch)
		for r := range c.runs(job * tile) {
			c.unfold(t, columns, source, r)
		}
		for g := range c.Groups {
			linalg.MultiplyAlone(c.group(sums, g, c.Outputs, n), c.filters(c.Weight, g), c.group(columns, g, c.terms(), n))
		}
		for r := range c.runs(job * tile) {
			for channel := range c.Outputs {
				var by T
				if c.Bias != nil {
					by = c.Bias[channel]
				}
				t.Shifted(c.planeOf(dst, r, channel), sums.data[channel*tilePitch+r.at:], by)
			}
		}
	})
}
