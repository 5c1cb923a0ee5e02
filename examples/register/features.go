package main

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// features returns what is compared of two scans: all their channels if they have
// equally many, and else their greys.
func features(fixed, moving *scan, log io.Writer) (l level, err error) {
	fixedKnown, movingKnown, framed := findKnown(fixed, moving)
	if l.fixed, l.fixedRegion, err = fixed.compared(fixedKnown, framed, log); err != nil {
		return l, err
	}
	if l.moving, l.movingRegion, err = moving.compared(movingKnown, framed, log); err == nil && l.fixed.channels() != l.moving.channels() {
		l.fixed, l.moving = l.fixed.grey(), l.moving.grey()
	}
	return l, err
}

// compared returns the scan's levels, and its region if some are not known.
func (s *scan) compared(known volume, framed bool, log io.Writer) (volume, *volume, error) {
	levels, err := s.levels(known)
	if err != nil || !slices.Contains(known.Data, 0) {
		return levels, nil, err
	}
	note := fmt.Sprintf("note: %s has no data in %.2g%% of its values", s.name, 100-100*extent(&known))
	if len(s.marks) > 0 {
		note += fmt.Sprint(", counting those of ", s.marks)
	}
	if whole := filled(levels, known); framed || hasFeatures(whole, known) {
		_, _ = fmt.Fprintln(log, note+"; leaving them out")
		return whole, new(region(known)), nil
	}
	_, _ = fmt.Fprintln(log, note+"; they are its background, since the rest has no feature but its outline")
	return levels, nil, nil
}

// colours returns the scan's values without alpha.
func (s *scan) colours() kernels.View[float64] {
	v := s.values()
	if s.hasAlpha() {
		v.Shape[1] = 3
		v.Data = v.Data[:3*s.size().count()]
	}
	return v
}

// levels returns the scan's colours from 0 to 1, and 0 where they are not known. The most
// extreme are clipped, so that a few hot pixels do not steer the result.
func (s *scan) levels(known volume) (volume, error) {
	v := s.colours()
	low, high := s.usualRange(v.Data)
	if !(low < high) {
		return volume{}, fmt.Errorf("%s: it has no two different finite values, so there is nothing to align", s.name)
	}
	out := newVolume(v.Shape[1], s.size())
	eachOffset(v, func(i, at int) {
		if known.Data[i] > 0 {
			out.Data[i] = float32((min(max(v.Data[at], low), high)/2 - low/2) / (high/2 - low/2)) // halves cannot overflow
		}
	})
	return out, nil
}

// usualRange leaves out the least and the greatest thousandth of the data, unless the rest are all one.
func (s *scan) usualRange(values []float64) (low, high float64) {
	var sample []float64
	for i := 0; i < len(values); i += len(values)>>18 | 1 {
		if s.isData(values[i]) {
			sample = append(sample, values[i])
		}
	}
	slices.Sort(sample)
	if n := len(sample); n > 0 && sample[n/1000] < sample[n-1-n/1000] {
		return sample[n/1000], sample[n-1-n/1000]
	}
	return s.dataRange(values)
}

func (s *scan) dataRange(values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if (v < low || v > high) && s.isData(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	return low, high
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
