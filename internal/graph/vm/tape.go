package vm

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"

	"context"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// A Tape is a machine that follows the conventions and the options of Gorgonia's TapeMachine.
type Tape struct {
	machine *Machine
	options gorgonia.TapeOptions
	release func() error
}

// NewTape makes one. It calls release once, when it has no more use for the device.
func NewTape(g *G.ExprGraph, d device.Device, release func() error, options []G.VMOpt) (_ *Tape, err error) {
	t := &Tape{release: release}
	defer func() {
		if err != nil {
			_ = release() // err says more
		}
	}()
	defer op.Recover("an option", &err)
	t.options = gorgonia.OptionsOf(options)
	if t.machine, err = newMachine(cmp.Or(t.options.Graph, g), d); err != nil {
		return nil, err
	}
	mode, before := gorgonia.Training, map[G.Op]int{}
	if t.options.Evaluates {
		mode = gorgonia.Evaluation
	}
	for _, n := range t.machine.nodes {
		told, err := gorgonia.SetMode(n, mode)
		if err != nil {
			return nil, err
		}
		if told.Count > 0 {
			before[n.Op()] = told.Count
		}
	}
	t.machine.ModeOf = func(layer G.Op) gorgonia.Mode {
		if layer != nil && gorgonia.Told(layer).Count > before[layer] {
			return gorgonia.Told(layer).Mode
		}
		return mode
	}
	o := t.options
	t.machine.everything = d == nil || o.Traces || o.WatchNaN || o.WatchInf || o.Logger != nil
	return t, t.machine.Plan()
}

// RunAll runs the graph. Each node gets a new value, so that earlier ones may be kept.
func (t *Tape) RunAll() (err error) {
	defer op.Recover("RunAll", &err)
	for _, r := range t.machine.results {
		r.value = nil
	}
	err = t.machine.compute(context.Background())
	for i := 0; i < len(t.machine.results) && err == nil; i++ {
		r := t.machine.results[i]
		err = cmp.Or(t.publish(r), t.watch(r))
	}
	return check.Named("RunAll", err)
}

func (t *Tape) publish(r *result) error {
	input, o := r.gradientOf, t.options
	if input == nil || !o.AddsGradients || len(o.GradientsOf) > 0 && !o.GradientsOf.Contains(input) {
		return r.publish()
	}
	// A gradient that is its node's value was left by a machine that does not add.
	held, _ := input.Grad()
	_, gradient := r.term.Reuse(r.value)
	if gorgonia.HoldsGradient(input) && held != r.node.Value() {
		plain := result{node: r.node, value: r.value, bind: r.bind}
		return cmp.Or(gorgonia.AddToGradient(input, gradient.Form, op.Fixed(input.Name(), gradient)), plain.publish())
	}
	sum, first := r.term.Reuse(nil)
	gradient.PackInto(first.Raw)
	return cmp.Or(r.publish(), (&result{value: sum, gradientOf: input}).publish())
}

func (t *Tape) watch(r *result) error {
	o := t.options
	if o.Logger != nil && (o.WatchAll || o.Watched.Contains(r.node)) {
		o.Logger.Printf("%v\n"+cmp.Or(o.Format, "%3.3g"), r.node, r.value)
	}
	if !o.WatchNaN && !o.WatchInf || !r.term.IsFloat() {
		return nil
	}
	_, value := r.term.Reuse(r.value)
	switch elements := value.Floats(); {
	case o.WatchNaN && slices.ContainsFunc(elements, math.IsNaN):
		return fmt.Errorf("NaN found in the value of %v", r.node)
	case o.WatchInf && slices.ContainsFunc(elements, func(v float64) bool { return math.IsInf(v, 0) }):
		return fmt.Errorf("Inf found in the value of %v", r.node) //nolint:staticcheck // in Gorgonia's words
	}
	return nil
}

// Reset does nothing, as a run leaves nothing to undo.
func (*Tape) Reset() {}

// Close frees the memory and the device, and may be called again.
func (t *Tape) Close() error {
	release := t.release
	t.release = func() error { return nil }
	return check.Named("Close", cmp.Or(t.machine.Close(), release()))
}
