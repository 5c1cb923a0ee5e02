package main

import (
	"math"
	"slices"
)

// customaryMarks are what scanners and maps store where they have no data.
var customaryMarks = []float64{
	-999, -2000, -2048, -3024, -9999, -99999, 9999, 99999,
	math.MinInt16, math.MinInt16 + 1, math.MaxInt16, math.MaxUint16, math.MinInt32, math.MinInt32 + 1, math.MaxInt32, math.MaxUint32,
}

// findMarks sets the values that stand for no data: customary ones that lie apart from the
// rest, and any but 0 that lies very far from it. It keeps others that lie apart as suspects.
func (s *scan) findMarks() {
	values := s.colours().Data
	s.marks = customaryMarks
	for range 2 { // one may hide another by widening the range
		low, high := s.dataRange(values)
		rest := scan{marks: append([]float64{low, high}, s.marks...)}
		restLow, restHigh := rest.dataRange(values)
		s.suspects = nil
		for _, x := range []float64{low, high} {
			switch gap := gapTo(x, restLow, restHigh); {
			case gap > 30 && x != 0:
				s.marks = append([]float64{x}, s.marks...)
			case gap > 1:
				s.suspects = append(s.suspects, x)
			}
		}
	}
	low, high := s.dataRange(values)
	s.marks = slices.DeleteFunc(slices.Clone(s.marks), func(x float64) bool {
		return gapTo(x, low, high) < 0.1 || !slices.Contains(values, x)
	})
}

// gapTo returns how far x lies outside a range, in lengths of that range. It is 0 if that has none.
func gapTo(x, low, high float64) float64 {
	if !(low < high) {
		return 0
	}
	return max(low/2-x/2, x/2-high/2) / (high/2 - low/2) // halves cannot overflow
}

func (s *scan) isData(x float64) bool { return isFinite(x) && !slices.Contains(s.marks, x) }

// known is 1 for each value of s.colours that is data, and 0 for the others. With doubt, the
// suspects and transparent pixels are not data either.
func (s *scan) known(doubt bool) volume {
	v := s.colours()
	out, count := newVolume(v.Shape[1], s.size()), s.size().count()
	var alpha []float32
	if s.hasAlpha() {
		alpha = s.array.Data.([]float32)[3*count:]
	}
	eachOffset(v, func(i, at int) {
		doubtful := slices.Contains(s.suspects, v.Data[at]) || alpha != nil && alpha[i%count] == 0
		if s.isData(v.Data[at]) && !(doubt && doubtful) {
			out.Data[i] = 1
		}
	})
	return out
}

// findKnown returns what is known of each scan. If the two doubt the same pixels, those are the
// scanner's frame and not a subject's background, whose outline would move with it. Their
// suspects then become marks.
func findKnown(a, b *scan) (knownA, knownB volume, framed bool) {
	if knownA, knownB = a.known(true), b.known(true); sameGaps(knownA, knownB) {
		a.marks, b.marks = slices.Concat(a.marks, a.suspects), slices.Concat(b.marks, b.suspects)
		return knownA, knownB, true
	}
	knownA, knownB = a.known(false), b.known(false)
	return knownA, knownB, sameGaps(knownA, knownB)
}

func sameGaps(a, b volume) bool {
	if !a.size().equal(b.size()) {
		return false
	}
	var differing, gaps float64
	other := b.grey().Data
	for i, known := range a.grey().Data {
		differing, gaps = differing+math.Abs(float64(known-other[i])), gaps+float64(1-known)
	}
	return differing <= gaps/1000
}

// filled continues v smoothly into the places that are not known, where it must be 0, so that
// no edge is left there. It fills each size from a copy of half that size.
func filled(v, known volume) volume {
	s, half := v.size(), v.size()
	for axis, n := range s {
		half[axis] = (n + 1) / 2
	}
	out := newVolume(v.channels(), s)
	if s.count() > 1 {
		out = filled(v.resized(half), known.resized(half)).resized(s)
	}
	for i, share := range known.Data {
		if share > 0 {
			out.Data[i] += min(4*share, 1) * (v.Data[i]/share - out.Data[i])
		}
	}
	return out
}

// hasFeatures reports whether a blur leaves more of what is known of v than it leaves of noise.
func hasFeatures(v, known volume) bool {
	variance := func(v volume) float64 {
		var n, sum, squares float64
		for i, x := range v.Data {
			weight := float64(known.Data[i])
			n, sum, squares = n+weight, sum+weight*float64(x), squares+weight*float64(x*x)
		}
		return squares/n - sum*sum/n/n
	}
	return variance(v.blurred().blurred()) > 0.15*variance(v)
}

// region returns the pixels to compare: those that are known, and the gaps among them that
// are so small that filling has mended them.
func region(known volume) volume {
	out := known.grey()
	for i, share := range out.blurred().blurred().Data {
		if share > 0.45 {
			out.Data[i] = 1
		}
	}
	return out
}
