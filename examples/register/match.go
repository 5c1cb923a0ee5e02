package main

import "math"

// A match compares two pictures where they overlap under a move. It takes out their
// brightness and contrast there, channel by channel.
type match struct {
	inside        []float32 // 1 for each fixed pixel that lands in the moving picture, and is in both regions
	share         float64   // of those pixels
	moved         volume
	fixed, moving []spread
	correlation   float64
}

// A spread is the mean and the standard deviation of a channel.
type spread struct{ mean, deviation float64 }

func (l level) match(field volume) *match {
	fixed, m := l.fixed, &match{inside: overlap(field, l.moving.size()), moved: l.moving.displaced(field)}
	if l.fixedRegion != nil {
		m.confine(*l.fixedRegion)
	}
	if l.movingRegion != nil {
		m.confine(l.movingRegion.displaced(field))
	}
	var product, fixedSquares, movedSquares float64
	for c := range fixed.channels() {
		var n, f, g, ff, gg, fg float64
		own, moved := fixed.channel(c), m.moved.channel(c)
		for i, in := range m.inside {
			if in > 0 {
				w, x, y := float64(in), float64(own[i]), float64(moved[i])
				n, f, g, ff, gg, fg = n+w, f+w*x, g+w*y, ff+w*x*x, gg+w*y*y, fg+w*x*y
			}
		}
		m.share, n = n/float64(len(own)), max(n, 1)
		// A channel that is all but flat must not be blown up into noise.
		const least = 1e-4
		f, g = f/n, g/n
		ff, gg = max(ff/n-f*f, least), max(gg/n-g*g, least)
		m.fixed, m.moving = append(m.fixed, spread{f, math.Sqrt(ff)}), append(m.moving, spread{g, math.Sqrt(gg)})
		product, fixedSquares, movedSquares = product+fg/n-f*g, fixedSquares+ff, movedSquares+gg
	}
	m.correlation = product / math.Sqrt(fixedSquares*movedSquares)
	return m
}

func (m *match) confine(region volume) {
	for i, share := range region.Data {
		m.inside[i] *= share
	}
}

// standardised gives each channel a mean of 0 and a deviation of 1.
func (v volume) standardised(spreads []spread) volume {
	out := v.clone()
	for c, s := range spreads {
		values := out.channel(c)
		for i, x := range values {
			values[i] = float32((float64(x) - s.mean) / s.deviation)
		}
	}
	return out
}

// weights returns the factors that turn a mean over all pixels into one over the overlap.
func (m *match) weights() volume {
	out := newVolume(m.moved.channels(), m.moved.size())
	for i := range out.Data {
		out.Data[i] = m.inside[i%len(m.inside)] / float32(max(m.share, 1e-9))
	}
	return out
}
