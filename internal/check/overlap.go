package check

import (
	"cmp"
	"fmt"
	"slices"
)

// Memory checks that all arrays are readable, and that no element of an output
// shares memory with another element of any array. Absent outputs are skipped.
func Memory(outputs []Array, inputs ...Array) error {
	for _, in := range inputs {
		if err := in.Readable(); err != nil {
			return err
		}
	}
	for i, out := range outputs {
		if out.Absent() {
			continue
		}
		if err := out.Readable(); err != nil {
			return err
		}
		if out.repeats() {
			return out.wrongStrides(ErrOverlap, "each stride to step over all the smaller ones")
		}
		for _, others := range [][]Array{inputs, outputs[:i]} {
			for _, other := range others {
				if overlap(out, other) {
					return fmt.Errorf("%w: %s shares elements with %s, want separate memory", ErrOverlap, out.Name, other.Name)
				}
			}
		}
	}
	return nil
}

// A run is a stride that can be taken from 0 to most times.
type run struct{ stride, most int }

// runs appends a's axes in bytes, the bytes of one element being an axis too.
func (a Array) runs(runs []run) []run {
	for axis, n := range a.Shape {
		if n > 1 {
			runs = append(runs, run{a.Stride(axis) * a.Size, n - 1})
		}
	}
	if a.Size > 1 {
		runs = append(runs, run{1, a.Size - 1})
	}
	return runs
}

func byStride(a, b run) int { return cmp.Compare(a.stride, b.stride) }

func (a Array) occupied() bool { return a.Size > 0 && a.Len > 0 && !a.empty() }

// repeats reports whether some axis of a fails to step over the smaller ones.
func (a Array) repeats() bool {
	if a.Strides == nil || !a.occupied() {
		return false
	}
	runs := a.runs(make([]run, 0, 8))
	slices.SortFunc(runs, byStride)
	reach := 0
	for _, r := range runs {
		if r.stride <= reach {
			return true
		}
		reach += r.stride * r.most
	}
	return false
}

// overlap reports whether a and b share a byte. Views that only interleave,
// such as two halves of an image, do not.
func overlap(a, b Array) bool {
	if !a.occupied() || !b.occupied() {
		return false
	}
	aEnd, bEnd := a.Base+uintptr(a.extent()*a.Size), b.Base+uintptr(b.extent()*b.Size)
	if aEnd <= b.Base || bEnd <= a.Base {
		return false
	}
	// Steps up from a's first byte must meet steps down from b's last.
	all := b.runs(a.runs(nil))
	slices.SortFunc(all, byStride)
	var merged []run
	for _, r := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].stride == r.stride {
			merged[last].most += r.most
		} else if r.stride > 0 {
			merged = append(merged, r)
		}
	}
	budget := 1 << 16
	return reaches(merged, int(bEnd-1-a.Base), &budget)
}

// reaches reports whether runs, sorted by stride, can add up to distance.
// The problem is hard in general, so it says yes once the budget is spent.
func reaches(runs []run, distance int, budget *int) bool {
	if len(runs) == 0 {
		return distance == 0
	}
	rest, top := runs[:len(runs)-1], runs[len(runs)-1]
	reach := 0
	for _, r := range rest {
		reach += r.stride * r.most
	}
	for k := min(top.most, distance/top.stride); k >= 0 && distance-k*top.stride <= reach; k-- {
		if *budget--; *budget < 0 || reaches(rest, distance-k*top.stride, budget) {
			return true
		}
	}
	return false
}
