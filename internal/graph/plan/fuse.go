package plan

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/op/sampling"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A sampler's inputs, and those of its gradients.
const source, guide, incoming = 0, 1, 2

// readers lists the steps that read each buffer. A result has a nil among them.
type readers map[*buffer][]*step

func readersOf(steps []*step, results []value) readers {
	r := readers{}
	for _, s := range steps {
		for _, v := range s.in {
			r[v.buffer] = append(r[v.buffer], s)
		}
	}
	for _, v := range results {
		r[v.buffer] = append(r[v.buffer], nil)
	}
	return r
}

func fuse(steps []*step, results []value) []*step {
	r, gone := readersOf(steps, results), map[*step]bool{}
	for _, s := range steps {
		if _, ok := s.kernel.(sampling.Grid); ok && r.onlySampled(s) {
			r.skipGrid(s, gone)
		}
	}
	join(steps, gone)
	return slices.DeleteFunc(steps, func(s *step) bool { return gone[s] })
}

// samplerOf returns the sampler of a forward or backward step.
func samplerOf(s *step) (k device.Sampler, ok bool) {
	switch k := s.kernel.(type) {
	case sampling.Sample:
		return device.Sampler(k), true
	case sampling.Gradient:
		return device.Sampler(k.Both), true
	}
	return k, false
}

func givesGuidesGradient(s *step) bool {
	k, ok := s.kernel.(sampling.Gradient)
	return ok && k.Input == guide
}

// onlySampled reports whether a grid is read only by GridSample in the grid's own units,
// whose gradient, if it is wanted, goes only to the grid's theta.
//
// The nearest modes are left alone. A Warp rounds positions otherwise, and a position
// halfway between two pixels could then change from one to the other.
func (r readers) onlySampled(maker *step) bool {
	grid, theta, units := maker.out[0], maker.in[0], maker.kernel.(sampling.Grid).Options
	isGrid := func(v value) bool { return v.buffer == grid.buffer }
	return !slices.ContainsFunc(r[grid.buffer], func(s *step) bool {
		if s == nil {
			return true
		}
		k, ok := samplerOf(s)
		if !ok || k.Guide != check.Grid || !s.in[guide].Equal(grid.Form) || isGrid(s.in[source]) || slices.ContainsFunc(s.in[incoming:], isGrid) ||
			k.Options.AlignCorners != units.AlignCorners || k.Options.Pixels != units.Pixels ||
			k.Options.Mode != kernels.Bilinear && k.Options.Mode != kernels.Bicubic {
			return true
		}
		if !givesGuidesGradient(s) {
			return false
		}
		next := r[s.out[0].buffer]
		return len(next) != 1 || next[0] == nil || next[0].kernel != sampling.GridGrad{Options: units} ||
			next[0].in[0].buffer != theta.buffer || !next[0].in[1].Equal(grid.Form)
	})
}

// skipGrid makes Warps of the steps that read a grid.
func (r readers) skipGrid(maker *step, gone map[*step]bool) {
	gone[maker] = true
	for _, s := range r[maker.out[0].buffer] {
		k, _ := samplerOf(s)
		warp := device.Warp(k.Options)
		if givesGuidesGradient(s) {
			next := r[s.out[0].buffer][0]
			s.out, gone[next] = next.out, true
			s.out[0].maker = s
		}
		if gradient, ok := s.kernel.(sampling.Gradient); ok {
			s.kernel = sampling.Gradient{Both: sampling.Gradients(warp), Input: gradient.Input}
		} else {
			s.kernel = sampling.Sample(warp)
		}
		s.in[guide] = maker.in[0]
	}
}

// join makes one step of those that give outputs of one kernel on the same inputs, such as a sampler's gradients.
func join(steps []*step, gone map[*step]bool) {
	groups := map[*buffer][]*step{} // the first steps of each, by their last input
	for _, s := range steps {
		k, ok := s.kernel.(op.Joiner)
		if !ok {
			continue
		}
		all, output, _ := k.Joint()
		last := s.in[len(s.in)-1].buffer
		i := slices.IndexFunc(groups[last], func(first *step) bool {
			joint := first.joint()
			return joint.kernel == all && !slices.Contains(joint.outputs, output) &&
				slices.EqualFunc(s.in, first.in, func(a, b value) bool { return a.buffer == b.buffer && a.Equal(b.Form) })
		})
		if i < 0 {
			groups[last] = append(groups[last], s)
			continue
		}
		first := groups[last][i]
		joint := first.joint()
		joint.outputs = append(joint.outputs, output)
		first.kernel, first.out = joint, append(first.out, s.out[0])
		s.out[0].maker, gone[s] = first, true
	}
}

// joined is the kernel of a step that gives some outputs of a kernel that has count.
type joined struct {
	kernel  op.MultiKernel
	outputs []int
	count   int
}

// joint returns a step of an op.Joiner as a joined one.
func (s *step) joint() joined {
	if k, ok := s.kernel.(op.Joiner); ok {
		all, output, count := k.Joint()
		return joined{all, []int{output}, count}
	}
	return s.kernel.(joined)
}

func (k joined) spread(out []op.Tensor) []op.Tensor {
	all := make([]op.Tensor, k.count)
	for i, output := range k.outputs {
		all[output] = out[i]
	}
	return all
}

func (k joined) RunAll(out, in []op.Tensor) error { return k.kernel.RunAll(k.spread(out), in) }

func (k joined) LaunchAll(q device.Queue, out, in []op.Tensor) error {
	return k.kernel.LaunchAll(q, k.spread(out), in)
}
