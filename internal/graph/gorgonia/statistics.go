package gorgonia

import (
	"errors"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// Gorgonia keeps a BatchNorm's running statistics in its op, and erases them whenever that is put in
// training mode. So we keep them beside the op, and put them back. Here they are one list that is
// never changed: each channel's mean, and then each one's variance.

// A normState is what we know of one op's statistics.
type normState struct {
	own      []float64 // once it has trained, or been given some
	borrowed []float64 // until then: those of a norm that has the same weight
	shown    []float64 // what the op held when we last looked
	lost     bool      // its weight came from a file that had none
}

// latest holds, beside a weight's tensor, the newest statistics of the norms that it scales.
var latest sideTable[[]float64]

func freshStatistics(channels int) []float64 {
	return slices.Concat(make([]float64, channels), slices.Repeat([]float64{1}, channels))
}

func tensorsOf(norm *G.BatchNormOp) (mean, variance op.Tensor) {
	m, v := norm.Stats()
	f := op.Form{Dtype: m.Dtype(), Shape: m.Shape()}
	_, mean = f.Reuse(m)
	_, variance = f.Reuse(v)
	return mean, variance
}

// observe takes over statistics that the user has set, and reports whether they were erased instead.
func (s *normState) observe(norm *G.BatchNormOp) (erased bool) {
	mean, variance := tensorsOf(norm)
	now := slices.Concat(mean.Floats(), variance.Floats())
	if s.shown == nil {
		s.shown = make([]float64, len(now)) // as Gorgonia makes them
	}
	if slices.EqualFunc(now, s.shown, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
		return false
	}
	if s.shown, erased = now, slices.Equal(now, freshStatistics(mean.Size())); !erased {
		s.own, s.lost = now, false
	}
	s.show(norm)
	return erased
}

// known returns the statistics, or nil if there are none yet.
func (s *normState) known() []float64 {
	if s.own != nil {
		return s.own
	}
	return s.borrowed
}

// show puts the statistics in the op, where its Stats finds them.
func (s *normState) show(norm *G.BatchNormOp) {
	if values := s.known(); values != nil && !slices.Equal(values, s.shown) {
		mean, variance := tensorsOf(norm)
		mean.SetFloats(values[:mean.Size()])
		variance.SetFloats(values[mean.Size():])
		s.shown = slices.Concat(mean.Floats(), variance.Floats())
	}
}

// A batchNorm is the node of a BatchNormOp.
type batchNorm struct{ node *G.Node }

// weight returns the input that scales the norm's result, or else the one that shifts it, or nil.
func (b batchNorm) weight() *G.Node {
	n := b.node
	for _, function := range []string{"mul", "add"} {
		i := slices.IndexFunc(Users(n), func(user *G.Node) bool { return functionOf(user) == function })
		if i < 0 {
			return nil
		}
		user := Users(n)[i]
		other := Inputs(user)[1-slices.Index(Inputs(user), n)]
		for KindOf(other) == "repeatOp" || KindOf(other) == "reshapeOp" || KernelOf(other) == op.Kernel(op.Copy{}) {
			other = Inputs(other)[0]
		}
		if other.IsVar() {
			return other
		}
		n = user
	}
	return nil
}

// update calls change with the norm's state, and then shares any new statistics of its own.
func (b batchNorm) update(change func(s *normState)) {
	layersLock.Lock()
	defer layersLock.Unlock()
	s, shared := &observe(b.node.Op()).norm, new([]float64)
	if w := b.weight(); w != nil && w.Value() != nil {
		shared = latest.of(w.Value())
	}
	if len(*shared) == len(s.shown) {
		s.borrowed = *shared
	}
	before := s.known()
	change(s)
	if now := s.known(); now != nil && (*shared == nil || before == nil || &now[0] != &before[0]) {
		*shared = now
	}
	s.show(b.node.Op().(*G.BatchNormOp))
}

func (b batchNorm) hasTrained() (has bool) {
	b.update(func(s *normState) { has = s.own != nil })
	return has
}

// Get implements [State].
func (b batchNorm) Get() (values []float64) {
	b.update(func(s *normState) { values = s.known() })
	if values == nil {
		return freshStatistics(b.node.Shape()[1])
	}
	return values
}

// Set implements [State].
func (b batchNorm) Set(values []float64) {
	b.update(func(s *normState) {
		if s.lost = values == nil; !s.lost {
			s.own = values
		}
	})
}

// blend moves the statistics toward those of a batch, unless they are not finite.
func (b batchNorm) blend(batch []float64) error {
	if blended(batch, b.Get(), paramsOf(b.node.Op()).float("momentum")) {
		rounded := op.Form{Dtype: b.node.Dtype(), Shape: []int{len(batch)}}.Allocate() // as a file will hold them
		rounded.SetFloats(batch)
		b.Set(rounded.Floats())
	}
	return nil
}

var errStatisticsLost = errors.New("a BatchNorm's weight came from a file without running statistics; " +
	"run some batches in training mode, or give the op's SetStats the old ones")

// stored gives a norm's running statistics.
type stored struct {
	Expanded
	norm batchNorm
}

func (k stored) Expand(l *Lowering, t *op.Term) *op.Term {
	if l.modeOf == nil {
		return nil
	}
	memory := t.Allocate()
	return op.NewInput(t.Name, t.Form, func() (_ op.Tensor, err error) {
		if l.onTheirs { // whose BatchNorm goes by what its op holds
			mean, variance := tensorsOf(k.norm.node.Op().(*G.BatchNormOp))
			memory.SetFloats(slices.Concat(mean.Floats(), variance.Floats()))
			return memory, nil
		}
		k.norm.update(func(s *normState) {
			if s.lost && s.known() == nil {
				err = errStatisticsLost
			}
		})
		memory.SetFloats(k.norm.Get())
		return memory, err
	})
}

func (stored) Derive(*op.Term, int, *op.Term) *op.Term { return nil }
