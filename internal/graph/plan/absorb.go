package plan

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// absorb lets steps do the work of those that follow them, such as a layer that of its activation.
func absorb(steps []*step, results []value, onDevice bool) []*step {
	r, gone := readersOf(steps, results), map[*step]bool{}
	for _, s := range steps {
		for !gone[s] {
			next := r.absorbNext(s, onDevice)
			if next == nil {
				break
			}
			gone[next] = true
		}
	}
	for _, s := range steps {
		if first := r.chain(s); first != nil {
			gone[first] = true
		}
	}
	return slices.DeleteFunc(steps, func(s *step) bool { return gone[s] })
}

// absorbNext returns the step that s has absorbed, or nil. Whatever else reads the output
// of s has to be content with that step's.
func (r readers) absorbNext(s *step, onDevice bool) *step {
	k, ok := s.kernel.(op.Absorber)
	if !ok {
		return nil
	}
	between := s.out[0].buffer
	i := slices.IndexFunc(r[between], func(next *step) bool { return next != nil && len(next.in) == 1 })
	if i < 0 {
		return nil
	}
	next, others := r[between][i], slices.Delete(slices.Clone(r[between]), i, i+1)
	forward, _ := next.kernel.(op.Kernel)
	fused := k.Absorb(forward, onDevice)
	if fused == nil || slices.ContainsFunc(others, func(other *step) bool { return !other.canRead(forward, between) }) {
		return nil
	}
	result := next.out[0].buffer
	s.kernel, s.out, result.maker = fused, next.out, s
	for _, other := range others {
		other.in[0].buffer = result
	}
	r[result] = append(r[result], others...)
	return next
}

// canRead reports whether s, which is nil for a result, can read a kernel's output in place of its input.
func (s *step) canRead(forward op.Kernel, input *buffer) bool {
	if s == nil {
		return false
	}
	k, ok := s.kernel.(op.ResultReader)
	return ok && k.ReadsResultOf(forward) && !slices.ContainsFunc(s.in[1:], func(v value) bool { return v.buffer == input })
}

// chain returns the step before it that a gradient has taken in, or nil.
func (r readers) chain(s *step) *step {
	const value, gradient = 0, 1
	k, ok := s.kernel.(op.Chainer)
	if !ok {
		return nil
	}
	first := s.in[gradient].maker
	if first == nil || len(first.in) != 2 || len(r[s.in[gradient].buffer]) != 1 {
		return nil
	}
	var between op.Kernel
	if other := first.in[value]; other.buffer != s.in[value].buffer {
		if other.maker == nil || len(other.maker.in) != 1 || other.maker.in[0].buffer != s.in[value].buffer {
			return nil
		}
		if between, ok = other.maker.kernel.(op.Kernel); !ok {
			return nil
		}
	}
	earlier, _ := first.kernel.(op.Kernel)
	fused := k.Chain(earlier, between)
	if fused == nil {
		return nil
	}
	s.kernel, s.in[gradient] = fused, first.in[gradient]
	return first
}
