package main

import (
	"math"
	"slices"
)

// The agreements that show an alignment. Wrong fits stay below them: the field has more freedom
// than the matrix to make one up, and a tiny copy has fewer pixels to tell by.
const matrixAgreement, tinyMatrixAgreement, fieldAgreement = 0.5, 0.6, 0.7

// hasAligned compares the pictures' edges, at several sizes. Their plain correlation cannot tell:
// any sky matches another, and noise lowers it for a right fit.
func (a *aligner) hasAligned(matrix, whole *match) bool {
	sizes := a.sizes(affinePixels)
	tiny := sizes[0].shrunk(2)
	return a.agreement(whole, tiny) >= fieldAgreement || a.agreement(matrix, tiny) >= tinyMatrixAgreement ||
		slices.ContainsFunc(sizes, func(s size) bool {
			return a.agreement(whole, s) >= fieldAgreement || !s.equal(tiny) && a.agreement(matrix, s) >= matrixAgreement
		})
}

// agreement is the greater of two correlations at a size: that of the edges, with an allowance for
// noise, and that of the detail, in which strong edges that only one picture shows count for little.
func (a *aligner) agreement(m *match, s size) float64 {
	const fewest = 192 // pixels, below which unrelated pictures can agree by chance
	if m.share*float64(s.count()) < min(fewest, m.share*float64(a.fixed.size().count())) {
		return 0
	}
	inside := volume{Data: m.inside, Shape: a.fixed.size().shape(1)}.resized(s)
	correlation := func(first, second volume, filter func(volume) volume) float64 {
		l := level{fixed: first.resized(s), moving: second.resized(s), fixedRegion: &inside}
		return l.filtered(filter).match(newVolume(len(s), s)).correlation
	}
	edges := correlation(a.fixed, m.moved, volume.edges)
	if 3*s[0] <= a.fixed.size()[0] {
		// Alternate pixels show the same edges but other noise, so they tell how high a correlation can be.
		ceiling := func(v volume) float64 {
			const lowest = 0.4
			half := max(correlation(v.everyOther(0), v.everyOther(1), volume.edges), lowest)
			return 2 * half / (1 + half) // for all the pixels
		}
		edges /= math.Sqrt(ceiling(a.fixed) * ceiling(m.moved))
	}
	return max(edges, correlation(a.fixed, m.moved, volume.detail))
}

// edges is what a blur takes away, enlarged so that a match does not take it for flat.
func (v volume) edges() volume {
	out := v.blurred().blurred()
	for i, x := range v.Data {
		out.Data[i] = 10 * (x - out.Data[i])
	}
	return out
}

// everyOther repeats the even or the odd pixels of each row in place of the others.
func (v volume) everyOther(parity int) volume {
	out, width := v.clone(), v.size()[0]
	for row := range slices.Chunk(out.Data, width) {
		for x := 0; x+1 < width; x += 2 {
			row[x+1-parity] = row[x+parity]
		}
	}
	return out
}
