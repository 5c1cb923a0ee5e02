package main

import (
	"fmt"
	"io"
	"math"
	"slices"
)

// features returns what is compared of two scans: all their channels if they have
// equally many, and else their greys.
func features(fixed, moving *scan, log io.Writer) (f, m volume, err error) {
	if f, err = fixed.levels(log); err != nil {
		return f, m, err
	}
	if m, err = moving.levels(log); err == nil && f.channels() != m.channels() {
		f, m = f.grey(), m.grey()
	}
	return f, m, err
}

// levels returns the scan's values from 0 to 1, without alpha. The most extreme are clipped,
// so that a few hot pixels do not steer the result.
func (s *scan) levels(log io.Writer) (volume, error) {
	v := s.values()
	if s.hasAlpha() {
		v.Shape[1] = 3
		v.Data = v.Data[:3*s.size().count()]
	}
	low, high := usualRange(v.Data)
	if !(low < high) {
		return volume{}, fmt.Errorf("%s: it has no two different finite values, so there is nothing to align", s.name)
	}
	out, missing := newVolume(v.Shape[1], s.size()), 0
	eachOffset(v, func(i, at int) {
		if x := v.Data[at]; isFinite(x) {
			out.Data[i] = float32((min(max(x, low), high)/2 - low/2) / (high/2 - low/2)) // halves cannot overflow
		} else {
			missing++
		}
	})
	if missing > 0 {
		_, _ = fmt.Fprintf(log, "warning: %s: %d values are NaN or infinite; aligning them as background\n", s.name, missing)
	}
	return out, nil
}

// usualRange leaves out the least and the greatest thousandth of the values, unless the rest are all one.
func usualRange(values []float64) (low, high float64) {
	var sample []float64
	for i := 0; i < len(values); i += len(values)>>18 | 1 {
		if isFinite(values[i]) {
			sample = append(sample, values[i])
		}
	}
	slices.Sort(sample)
	if n := len(sample); n > 0 && sample[n/1000] < sample[n-1-n/1000] {
		return sample[n/1000], sample[n-1-n/1000]
	}
	return finiteRange(values)
}

func finiteRange(values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if isFinite(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	return low, high
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
