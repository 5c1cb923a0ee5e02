// Package grad builds gradients, and checks them.
//
// [Of] is a G.Grad that can be called any number of times on one graph, so it also gives
// gradients of gradients.
//
// [Check] compares the gradients of any Gorgonia graph with central differences, from a test:
//
//	grad.Check(t, loss, weights...)
//
// The check runs on a copy of the graph and of its values, so it can come before or
// after G.Grad. Only ops with a state of their own, such as BatchNorm, see its runs.
// It judges the gradient that the graph has or would get, so it fails where a G.Grad
// of another cost has been through the same nodes, and the next one drops terms.
// If the output is made of gradients from Of, it judges those that Of gives.
//
// A difference across a kink, as bilinear sampling, ReLU and max have, says nothing
// about the gradient. So each coordinate is tried with several steps, and one that
// still disagrees is tried again with all inputs moved a little. A wrong gradient is
// wrong there too, and a kink is gone.
//
// Use float64 where you can: it finds errors of about a millionth. float32 finds
// those of a hundredth on smooth graphs, but its steps are too long to avoid dense
// kinks: in the theta of a large noisy image, an error of a fifth can pass.
package grad

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/gorgonia"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/ops/machine"
)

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
	// Seed decides which coordinates are tried and how the outputs are weighed.
	Seed uint64

	// Samples is the most coordinates that are tried in each input; 0 means 64.
	// Half are drawn from those whose gradient is not zero.
	Samples int

	// Step is the largest step, relative to a coordinate that is beyond ±1. 0 means
	// 1e-5, or 1e-2 if any node is float32. Set it for inputs on a tiny scale.
	Step float64

	// Tolerance is the error allowed, relative to the greater of the coordinate's
	// gradient and the root mean square of its input's. 0 means 1e-6, or 1e-2 if any
	// node is float32. The differences' own uncertainty is allowed on top.
	Tolerance float64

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

// Verify returns a [*Mismatch] for each input whose gradient is wrong, joined in one
// error, or another error if the graph cannot be checked.
//
// out is float32 or float64, of any shape: a tensor's elements are summed with
// random weights. inputs are floating-point input nodes. Every input node that out
// depends on has a value, and out is the same on each run, so dropout must be off.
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
	rng := rand.New(rand.NewPCG(c.Seed, 0))
	f, err := newFunction(c, out, inputs, rng)
	if err != nil {
		return fmt.Errorf("grad: %w", err)
	}
	defer f.close()

	j := newJudge(c, f, rng)
	var mismatches []error
	for i := range f.inputs {
		m, err := j.input(i)
		if err != nil {
			mismatches = []error{fmt.Errorf("grad: %w", err)}
			break
		}
		if m != nil {
			mismatches = append(mismatches, m)
		}
	}
	if mismatches == nil && c.Order > 1 {
		return f.verifyGradients()
	}
	// What lies inside another cost has been checked afresh, which would hide lost terms.
	if inside := out.Deriv() != nil && !isCost(out); (mismatches != nil || inside) && f.followsEarlierGrad() {
		mismatches = append(mismatches, fmt.Errorf("grad: %w", gorgonia.ErrEarlierGrad))
	}
	return errors.Join(mismatches...)
}

// A Mismatch is the first coordinate of an input at which the gradient is wrong.
type Mismatch struct {
	Input    string // the node's name
	Index    []int
	Analytic float64 // what the graph gives
	Numeric  float64 // what central differences give

	// Of names the inputs whose gradient was differentiated, in turn. It is empty at first order.
	Of []string
}

// Error names the input, the index and both values.
func (m *Mismatch) Error() string {
	var of string
	for _, name := range slices.Backward(m.Of) {
		of += " of the gradient of " + name
	}
	return fmt.Sprintf("grad: %s%v: the graph's gradient%s is %.8g, but central differences give %.8g",
		m.Input, m.Index, of, m.Analytic, m.Numeric)
}
