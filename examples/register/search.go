package main

import (
	"cmp"
	"math"
	"slices"
)

// A level is the two pictures at some size. A region is 1 where its picture has data; nil is all of it.
type level struct {
	fixed, moving             volume
	fixedRegion, movingRegion *volume
}

// filtered applies a filter to both pictures.
func (l level) filtered(filter func(volume) volume) level {
	l.fixed, l.moving = filter(l.fixed), filter(l.moving)
	return l
}

func resizedRegion(region *volume, to size) *volume {
	if region == nil {
		return nil
	}
	return new(region.resized(to))
}

// extent returns the share of its picture that a region covers.
func extent(region *volume) float64 {
	if region == nil {
		return 1
	}
	var sum float64
	for _, x := range region.Data {
		sum += float64(x)
	}
	return sum / float64(len(region.Data))
}

// shrunk shrinks the fixed picture to a size, and the moving one until its pixels are as large under t.
func (a *aligner) shrunk(to size, t theta) level {
	moving := a.moving.size()
	for axis, row := range t {
		var step float64
		for c, n := range to {
			step = math.Hypot(step, row[c]/float64(n))
		}
		// Resampling blurs, so it is not worth a few pixels.
		if n := 1 / step; n < 0.8*float64(moving[axis]) {
			moving[axis] = max(int(n+0.5), 2)
		}
	}
	return level{a.fixed.resized(to), a.moving.resized(moving), resizedRegion(a.fixedRegion, to), resizedRegion(a.movingRegion, moving)}
}

// A guess is a matrix with its merit.
type guess struct {
	theta
	score float64
}

// rate scores a matrix by the correlation. It must keep half of one picture in the other, and gains by keeping more.
func (l level) rate(t theta) guess {
	m := l.match(t.field(l.fixed.size(), l.moving.size()))
	kept := min(m.share*max(1/extent(l.fixedRegion), growth(t)/extent(l.movingRegion)), 1)
	if !(kept >= 0.5 && growth(t) > 0) {
		return guess{t, -1}
	}
	return guess{t, m.correlation * math.Pow(kept, 0.125)}
}

func byScore(a, b guess) int { return cmp.Compare(a.score, b.score) }

// searchCount is the number of results of search.
const searchCount = 4

// search tries turns and shifts on tiny copies, since gradients only lead to what is near. It
// returns the best few. Pictures of different sizes may have equal views or equal pixels, so it
// tries both.
func (a *aligner) search() []guess {
	fixed, moving := a.fixed.size(), a.moving.size()
	scales := [][3]float64{{1, 1, 1}}
	if !fixed.equal(moving) {
		scales = append(scales, [3]float64{})
		for axis, n := range fixed {
			scales[1][axis] = float64(n) / float64(moving[axis])
		}
	}
	const turns = 12
	tiny := fixed.shrunk(max(1, float64(slices.Max(fixed))/[]float64{2: 32, 3: 20}[len(fixed)]))
	var best []guess
	for _, scale := range scales {
		l := a.shrunk(tiny, turned(fixed, scale, 0))
		for turn := range turns {
			best = append(best, l.bestShift(turned(fixed, scale, 2*math.Pi*float64(turn)/turns)))
		}
	}
	slices.SortStableFunc(best, func(a, b guess) int { return byScore(b, a) })
	return best[:searchCount]
}

// turned returns the theta that turns the fixed picture about its centre in the x-y plane, and then scales it.
func turned(fixed size, scale [3]float64, angle float64) theta {
	t, aspect := identity(len(fixed)), float64(fixed[1])/float64(fixed[0])
	sin, cos := math.Sincos(angle)
	t[0][0], t[0][1], t[1][0], t[1][1] = cos, -sin*aspect, sin/aspect, cos
	for r, row := range t {
		for c := range row {
			row[c] *= scale[r]
		}
	}
	return t
}

func (l level) bestShift(t theta) guess {
	rank := len(t)
	shifts, best := [][]int{2: {13, 13}, 3: {7, 7, 3}}[rank], l.rate(t)
	for _, p := range size(shifts).pixels {
		shifted := identity(rank)
		for r, row := range shifted {
			copy(row, t[r])
			var half float64 // of the fixed picture along this axis
			for c := range rank {
				half = math.Hypot(half, row[c])
			}
			reach := math.Abs(1-half) + min(half, 1)/2
			row[rank] = reach * float64(2*p[r]+1-shifts[r]) / float64(shifts[r])
		}
		best = slices.MaxFunc([]guess{best, l.rate(shifted)}, byScore)
	}
	return best
}
