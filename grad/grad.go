// Package grad builds gradients, and checks them.
//
// [Of] is a G.Grad that can be called any number of times on one graph, so it also gives
// gradients of gradients.
//
// [Check] compares the gradients of any Gorgonia graph with central differences, from a test:
//
//	grad.Check(t, loss, weights...)
//
// It covers every element of each input, and names one that is wrong. The differences are taken on a
// float64 copy of the graph, so a float32 graph is judged as sharply. Where rounding would still hide
// an error, as it can in a float32 op of your own, the check fails with [ErrCannotJudge].
//
// On a kink, as bilinear sampling, ReLU and max have, the gradient must lie between the slopes that
// meet there, and be right a little way off on both sides.
//
// The check leaves the graph, its values, its modes and its statistics as they are, so it can come
// before or after G.Grad. It judges the gradient that the graph has or would get, so it fails where a
// G.Grad of another cost has been through the same nodes, and the next one drops terms.
// If the output is made of gradients from Of, it judges those that Of gives.
package grad

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

// ErrCannotJudge is wrapped by the error for a gradient that the differences can neither confirm nor refute.
var ErrCannotJudge = errors.New("cannot judge the gradient, as rounding or kinks would hide an error")

// TB is the part of [testing.TB] that a check uses.
type TB interface {
	Helper()
	Errorf(format string, args ...any)
}

// Check fails t unless the gradients of out with respect to inputs are right, and
// reports whether they are. It is [Checker.Check] with the default options.
func Check(t TB, out *G.Node, inputs ...*G.Node) bool {
	t.Helper()
	return Checker{}.Check(t, out, inputs...)
}

// A Checker holds the options of a check. The zero value is ready to use.
type Checker struct {
	// Seed decides the directions, the outputs' weights, and what dropout and random nodes draw.
	Seed uint64

	// Samples is the number of groups into which a larger input's elements are put; 0 means 64.
	// Each is moved along one random direction. Fewer are quicker, and still cover every element.
	Samples int

	// Step, unless 0, is the largest step, relative to a coordinate that is beyond ±1.
	// The check finds the steps that suit the function by itself.
	Step float64

	// Tolerance is the error allowed, relative to the greater of an element's gradient and the typical
	// one of its input. 0 means 1e-6; 1e-4 in float32; and 1e-3 through a float32 op of your own.
	// In a group of n elements it is √n times that, up to 0.25%.
	Tolerance float64

	// Mode is that of dropout and batch norm. If it is 0, Gorgonia's layers keep the mode that they
	// are in, and those of package nn train.
	Mode machine.Mode

	// Lisp checks the LispMachine's gradients instead of G.Grad's on a TapeMachine.
	Lisp bool

	// Machine runs the graph on a machine of package machine instead of a TapeMachine:
	// on Device, or on the CPU if that is nil. Setting Device is enough.
	Machine bool
	Device  machine.Device

	// Order, unless 0, checks the derivatives that [Of] gives instead of G.Grad's, up to that
	// order. So 2 checks the gradients, and then each of their gradients, mixed terms included.
	Order int
}

func (c Checker) ourMachine() bool { return c.Machine || c.Device != nil }

// Check fails t with the error of [Checker.Verify], and reports whether there was none.
func (c Checker) Check(t TB, out *G.Node, inputs ...*G.Node) bool {
	t.Helper()
	err := c.Verify(out, inputs...)
	if err != nil {
		t.Errorf("%v", err)
	}
	return err == nil
}

// Verify returns a [*Mismatch] for each input whose gradient is wrong, and [ErrCannotJudge] for each
// that it cannot judge, joined in one error. Any other error says that the graph cannot be checked.
//
// out is float32 or float64, of any shape: a tensor's elements are summed with
// random weights. inputs are floating-point input nodes. Every input node that out
// depends on has a value, and your own ops give the same result on each run.
func (c Checker) Verify(out *G.Node, inputs ...*G.Node) (err error) {
	defer op.Recover("grad: Gorgonia panicked", &err)
	if c.Samples < 0 || c.Order < 0 || !(c.Step >= 0) || !(c.Tolerance >= 0) {
		return fmt.Errorf("grad: the options are %+v, want none below 0", c)
	}
	if c.Lisp && c.ourMachine() {
		return errors.New("grad: Lisp is set with Machine or Device, want one kind of machine")
	}
	if c.Lisp && c.Order > 0 {
		return errors.New("grad: Lisp is set with Order, want a machine that runs the gradients of grad.Of")
	}
	c.Samples = cmp.Or(c.Samples, 64)
	rng := rand.New(rand.NewPCG(c.Seed, 0x67726164)) // not the stream that a test may have drawn its values from
	f, err := newFunction(c, out, inputs, rng)
	if err != nil {
		return fmt.Errorf("grad: %w", err)
	}
	mismatches, err := f.verdicts(rng)
	if err != nil {
		mismatches = []error{fmt.Errorf("grad: %w", err)}
	}
	if mismatches == nil && c.Order > 1 {
		return f.verifyGradients()
	}
	// What lies inside another cost has been checked afresh, which would hide lost terms.
	// So has everything under the tag cuda, whose TapeMachine derives each gradient anew.
	afresh := f.isInsideACost() || !gorgonia.TheirMachinesRunOnTheHost && f.inheritsGradients()
	if (mismatches != nil || afresh) && f.followsEarlierGrad() {
		mismatches = append(mismatches, fmt.Errorf("grad: %w", gorgonia.ErrEarlierGrad))
	}
	return errors.Join(mismatches...)
}

// A Mismatch is an element of an input at which the gradient is wrong.
type Mismatch struct {
	Input    string // the node's name
	Index    []int
	Analytic float64 // what the graph gives
	Numeric  float64 // what central differences give

	// Nearby says that both are from values a little way off the user's, which lie on a kink.
	Nearby bool

	// Of names the inputs whose gradient was differentiated, in turn. It is empty at first order.
	Of []string
}

// Error names the input, the index and both values.
func (m *Mismatch) Error() string {
	var of string
	for _, name := range slices.Backward(m.Of) {
		of += " of the gradient of " + name
	}
	if m.Nearby {
		of += ", a little way off the given values,"
	}
	return fmt.Sprintf("grad: %s%v: the graph's gradient%s is %.8g, but central differences give %.8g",
		m.Input, m.Index, of, m.Analytic, m.Numeric)
}
