package gorgonia

import (
	"cmp"
	"sync"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/graph/reverse"
)

// A Mode says whether dropout drops, and whether a batch norm goes by the batch. It belongs to the run.
type Mode int

// The modes.
const (
	Untold Mode = iota
	Training
	Evaluation
)

// ByMode returns the term of a layer in the run's mode. layer is Gorgonia's op, or nil for one of ours.
func (l *Lowering) ByMode(layer G.Op, training, evaluation func() *op.Term) *op.Term {
	if l.modeOf == nil {
		t := training()
		return op.Call("ByMode", byMode{layer: layer}, t.Form, t, evaluation().As(t.Form))
	}
	mode := l.modeOf(layer)
	l.watches = append(l.watches, func() bool { return l.modeOf(layer) != mode })
	if mode == Evaluation {
		return evaluation()
	}
	return training()
}

// byMode takes a value for each mode, while the run is not known.
type byMode struct {
	Expanded
	layer G.Op
}

func (k byMode) Expand(l *Lowering, t *op.Term) *op.Term {
	if l.modeOf == nil {
		return nil
	}
	return l.ByMode(k.layer, t.In[0].Alias, t.In[1].Alias)
}

func (k byMode) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	in := []*op.Term{op.Zeros(t.Form, d), op.Zeros(t.Form, d)}
	in[i] = d
	return op.Call(t.Name, k, t.Form, in...)
}

// formulaGrad is a gradient of a formula that waits for the mode, so that only that mode's terms are
// differentiated. It takes the formula's inputs, and the result's gradient.
type formulaGrad struct {
	Expanded
	of    Formula
	input int
}

func (k formulaGrad) Expand(l *Lowering, t *op.Term) *op.Term {
	if l.modeOf == nil {
		return nil
	}
	in, d := t.In[:len(t.In)-1], t.In[len(t.In)-1]
	gradient := reverse.Through(in, k.input, d, func(in []*op.Term) *op.Term { return l.expand(op.Call(t.Name, k.of, d.Form, in...)) })
	return cmp.Or(gradient, op.Zeros(t.Form, d))
}

func (k formulaGrad) Derive(t *op.Term, i int, d *op.Term) *op.Term {
	return t.Backward(i, formulaGrad{of: k, input: i}, d)
}

// A layerState is what we know of one of Gorgonia's BatchNorms or Dropouts, beyond its op.
type layerState struct {
	evaluates bool // its flag, when we last looked
	told      Telling
	norm      normState
}

// A Telling is the user's latest call of an op's SetTraining that we have seen.
type Telling struct {
	Mode  Mode
	Count int
}

var (
	layers     sideTable[layerState]
	layersLock sync.Mutex // for all their entries
)

func trainingFlag(layer G.Op) *bool {
	if p := paramsOf(layer); p.kind == "dropoutOp" {
		return writable[bool](p, "isTraining")
	}
	return writable[bool](paramsOf(layer), "training")
}

// observe returns a layer's state, after noting what the user has done to its op. The caller holds layersLock.
func observe(layer G.Op) *layerState {
	s := layers.of(layer)
	wasReset := false // which SetTraining(true) does, and shows even if the flag stays
	if norm, ok := layer.(*G.BatchNormOp); ok {
		wasReset = s.norm.observe(norm)
	}
	if evaluates := !*trainingFlag(layer); evaluates != s.evaluates || wasReset {
		s.evaluates, s.told = evaluates, Telling{Training, s.told.Count + 1}
		if evaluates {
			s.told.Mode = Evaluation
		}
	}
	return s
}

// Told returns what the user has told one of Gorgonia's layers.
func Told(layer G.Op) Telling {
	layersLock.Lock()
	defer layersLock.Unlock()
	return observe(layer).told
}

// SetMode tells an op a TapeMachine's mode, as Gorgonia does, but keeps a BatchNorm's statistics.
// For Gorgonia's layers it returns what the user had told them before.
func SetMode(n *G.Node, mode Mode) (Telling, error) {
	if kind := KindOf(n); kind == "dropoutOp" || kind == "BatchNormOp" {
		layersLock.Lock()
		defer layersLock.Unlock()
		s := observe(n.Op())
		s.evaluates, *trainingFlag(n.Op()) = mode == Evaluation, mode != Evaluation
		return s.told, nil
	}
	if o, ok := n.Op().(G.TrainModeOp); ok {
		return Telling{}, o.SetTraining(mode != Evaluation)
	}
	return Telling{}, nil
}
