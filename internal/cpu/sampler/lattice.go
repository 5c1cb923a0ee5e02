package sampler

import "math"

// subsamples say how an output pixel is sampled: it is the mean of a box of
// samples that are spread evenly over it.
type subsamples struct {
	count [3]int
	// Moving along an axis changes nothing before low or after high, in output
	// pixels, so one sample can stand for all that lie there.
	low, high point
}

var oneSample = subsamples{
	count: [3]int{1, 1, 1},
	low:   point{math.Inf(-1), math.Inf(-1), math.Inf(-1)},
	high:  point{math.Inf(1), math.Inf(1), math.Inf(1)},
}

func (s *subsamples) isOne() bool { return max(s.count[0], s.count[1], s.count[2]) == 1 }

// A lattice is the samples that are located together. It has the same sample of
// each pixel of a span or, if it is pooled, a box of the samples of one pixel.
type lattice struct {
	at     span
	shape  box
	pooled bool
	pixel  int // if pooled, the number of at's one pixel in the span that it came from

	count  [3]int  // of a pixel's samples
	first  point   // the first sample's number among them
	weight float64 // how many of them each sample stands for

	origin, step point // in output pixels
}

// setCentres makes l the centres of a span's pixels.
func (l *lattice) setCentres(at span) {
	l.at, l.shape, l.pooled = at, at.shape, false
	l.count, l.first, l.weight = oneSample.count, point{}, 1
	for axis, pixel := range &at.corner {
		l.origin[axis], l.step[axis] = float64(pixel), 1
	}
}

// share returns a sample's part in the mean of its pixel.
func (l *lattice) share() float64 { return l.weight / volume(l.count) }

// point returns where the sample of index k lies, in output pixels.
func (l *lattice) point(k [3]int) (p point) {
	for axis, i := range k {
		pixel, sample := l.at.corner[axis]+i, l.first[axis]
		if l.pooled {
			pixel, sample = l.at.corner[axis], sample+float64(i)
		}
		p[axis] = float64(pixel) + ((sample+0.5)/float64(l.count[axis]) - 0.5)
	}
	return p
}

// eachLattice sets l to each lattice of a span in turn, and calls visit. Lattices
// run over the pixels or over the samples, whichever there are more of.
func (s *subsamples) eachLattice(l *lattice, at span, visit func()) {
	l.setCentres(at)
	if s.isOne() {
		visit()
		return
	}
	for axis, n := range s.count {
		from := float64(at.corner[axis]) - 0.5
		if from <= s.high[axis] && from+float64(at.shape[axis]) >= s.low[axis] {
			l.count[axis] = n
		}
	}
	const fewestPooled = 17 // below which a pixel's samples fill too little of a row
	if volume(l.count) < float64(max(at.shape.count()+1, fewestPooled)) {
		for _, k := range (box{l.count[0], l.count[1], l.count[2], 1}).indices {
			l.first = point{float64(k[0]), float64(k[1]), float64(k[2])}
			l.origin = l.point([3]int{})
			visit()
		}
		return
	}
	l.pooled, l.at.shape = true, box{1, 1, 1, 1}
	for i, k := range at.shape.indices {
		l.pixel = i
		for axis := range k {
			l.at.corner[axis], l.step[axis] = at.corner[axis]+k[axis], 1/float64(l.count[axis])
		}
		s.eachPooled(l, visit)
	}
}

// eachPooled goes through the samples of l's pixel.
func (s *subsamples) eachPooled(l *lattice, visit func()) {
	var runs [3][3]run
	var counts box
	for axis := range runs {
		runs[axis], counts[axis] = s.runs(axis, l.at.corner[axis], l.count[axis])
	}
	for _, k := range counts.indices {
		x, y, z := runs[0][k[0]], runs[1][k[1]], runs[2][k[2]]
		tiles := newTiling([3]int{x.length, y.length, z.length}, 1, false)
		for number := range tiles.perItem {
			part := tiles.span(number)
			l.shape, l.weight = part.shape, x.weight*y.weight*z.weight
			l.first = point{x.first + float64(part.corner[0]), y.first + float64(part.corner[1]), z.first + float64(part.corner[2])}
			l.origin = l.point([3]int{})
			visit()
		}
	}
}

// A run is neighbouring samples along an axis, each standing for weight of them.
type run struct {
	first  float64
	length int
	weight float64
}

// runs splits a pixel's n samples along an axis. Those before low become one at
// their centre, and so do those after high.
func (s *subsamples) runs(axis, pixel, n int) (runs [3]run, count int) {
	samplesBefore := func(x float64) int {
		if k := math.Ceil((x-float64(pixel)+0.5)*float64(n) - 0.5); k > 0 {
			return int(min(k, float64(n)))
		}
		return 0
	}
	from, to := samplesBefore(s.low[axis]), samplesBefore(s.high[axis])
	for _, r := range [3]run{
		{float64(from-1) / 2, 1, float64(from)},
		{float64(from), to - from, 1},
		{(float64(to) + float64(n-1)) / 2, 1, float64(n - to)},
	} {
		if r.length > 0 && r.weight > 0 {
			runs[count] = r
			count++
		}
	}
	return runs, count
}
