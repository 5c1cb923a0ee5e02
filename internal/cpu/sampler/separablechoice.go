package sampler

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/cpu/loop"
	"github.com/gorgonia-spatial/spatial/internal/cpu/separable"
)

// ignoreCosts has the separable path take every call that it can do.
var ignoreCosts bool

// PreferSeparable has even small calls take the separable path, until restore is called.
// It is for tests, and must not race with a kernel.
func PreferSeparable() (restore func()) {
	ignoreCosts = true
	return func() { ignoreCosts = false }
}

// isSeparable reports whether the separable path can do a call, and is the quicker.
func isSeparable[D, S Element, T Float](dst *array[D, T], s *sampler[S, T]) bool {
	maps, ok := s.guide.(*mapGuide[T])
	if !ok || !hasFastPaths[D]() || !hasFastPaths[S]() || s.sources.items != nil || s.tiles.spans() == 0 {
		return false
	}
	g := geometryOf(dst, s)
	if low, high := s.fillRange(s.Channels); !(max(-low, high) <= math.MaxFloat32) || !g.Supported() {
		return false
	}
	var gain float64
	var last matrix
	m := new(itemMap)
	for item := range s.Batch {
		maps.readMap(m, item)
		if !m.keepsAxes() || !m.subsamples.fitTable(&s.Call, g.LineChannels()) {
			return false
		}
		saving, table := s.separableCosts(&g, m)
		switch gain += saving; {
		case item == 0:
			gain -= table / 4 // it is often left from the last call
		case m.folded != last:
			gain -= table
		}
		if last = m.folded; !s.averages() && gain+saving*float64(s.Batch-1-item) <= 0 {
			return false // without reading the rest of a long batch
		}
	}
	return gain > 0
}

// separableCosts returns what the separable path saves on an item, and what a new table
// costs. They are rough nanoseconds from BenchmarkResize, of which only the ratios matter.
func (c *Call) separableCosts(g *separable.Geometry, m *itemMap) (saving, table float64) {
	if ignoreCosts {
		return 1, 0
	}
	var scale, taps point
	for axis, samples := range m.subsamples.count[:c.Rank] {
		scale[axis] = math.Abs(m.folded[axis][axis] / m.folded[3][3])
		taps[axis] = float64(min(samples+c.Mode.taps()-1, c.In[axis]))
	}
	samples := volume(m.subsamples.count)
	// Any other path takes each sample by itself, with twice the taps for each further axis.
	other := samples * max(1, float64(c.Mode.taps())/2) * float64(c.Rank-1)
	if samples == 1 { // and then waits for memory where they lie far apart
		other *= 1 + min(max(scale[0]-1, 0), 8)/8
	}
	if !loop.HasAssembly {
		other *= 3 * max(2, float64(c.Mode.taps()))
	}
	own := g.Cost(scale[0], taps[0], min(scale[1], taps[1])*max(1, taps[2]))

	const forALine, forATable, forAnEntry = 32, 3000, 90
	width, height, depth := float64(c.Out[0])*float64(g.LineChannels()), float64(c.Out[1]), float64(c.Out[2])
	return (width*(other-own) - forALine) * height * depth * float64(g.Planes()), forATable + forAnEntry*(width+height+depth)*math.Sqrt(samples)
}

// keepsAxes reports whether each axis of the source moves with that of the output
// alone, and the folded form holds everywhere.
func (m *pixelMap) keepsAxes() bool {
	for r := range m.given {
		for c, entry := range m.given[r][:3] {
			if r != c && entry != 0 {
				return false
			}
		}
	}
	return !m.irregular && point(m.least[:3]) == point{}
}

// fitTable reports whether the taps are few enough for package separable. That
// bounds a worker's memory too.
func (s *subsamples) fitTable(c *Call, channels int) bool {
	const mostInAll = 1 << 19
	var each point
	for axis, copies := range (point{float64(channels), 1, 1}) {
		in, out, samples, taps := float64(c.In[axis]), float64(c.Out[axis]), float64(s.count[axis]), float64(c.Mode.taps())
		each[axis] = min(samples+taps, in)
		all := out * samples * taps
		if !c.Padding.Rule().Repeats() { // the source is passed once
			all = min(all, in+out*(taps+1))
		}
		if all*copies > mostInAll {
			return false
		}
	}
	return max(each[0], each[1]*each[2]) <= separable.MostTaps
}
