package plan

import (
	"errors"
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/graph/inspect"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// This file refuses what Gorgonia builds wrongly, where no kernel of ours can mend it.

// wrongGradients maps a function to what can take its place.
var wrongGradients = map[string]string{
	"log2":    "G.Log2 is wrong; divide G.Log by math.Ln2",
	"invSqrt": "G.InverseSqrt is wrong; use G.Inverse of G.Sqrt",
	"outer":   "G.OuterProd is wrong; use G.Mul of a column and a row",
}

var errAveragePool = errors.New("G.AveragePool2D divides by the picture's width, not by the window's area; use ops.Warp with Antialias, or ops.Mean")

func wrongGradient(advice string) error {
	return fmt.Errorf("the gradient that Gorgonia builds for %s", advice)
}

// faultOfGradient returns the error for a node whose gradient only Gorgonia has, and has wrong.
func faultOfGradient(n *G.Node) error {
	switch o := inspect.OpOf(n); {
	case o.Kind == "avgPoolOp":
		return errAveragePool
	case o.Kind == "ctcLossOp" && o.TakesMean():
		return wrongGradient("G.CTCLoss with ReductionMean is wrong; take ReductionSum and divide")
	case o.Kind == "sparsemaxOp" && o.Axis() != -1 && o.Axis() != n.Dims()-1:
		return wrongGradient("G.Sparsemax is wrong on all but the last axis; transpose first")
	}
	return nil
}

// knownFault returns the error for a node whose value would not be what its maker promised.
func knownFault(n *G.Node) error {
	for _, forward := range n.DerivOf() {
		o := inspect.OpOf(forward)
		if o.IsBackward() {
			return fmt.Errorf("%v: %w", o.Op, op.ErrSecondOrder)
		}
		if advice := wrongGradients[o.Function()]; advice != "" {
			return wrongGradient(advice + ", or grad.Of")
		}
		if err := faultOfGradient(forward); err != nil {
			return err
		}
	}
	switch inspect.OpOf(n).Function() {
	case "avgPoolOp", "avgPoolDiffOp":
		return errAveragePool
	case "add":
		if addsMaximumTooEarly(inspect.Inputs(n)) {
			return errors.New("G.LogSumExp adds the maximum before it takes the logarithm; write it out with ops.Max and ops.Sum")
		}
	}
	return nil
}

// addsMaximumTooEarly reports whether the terms are Σ exp(x - max x) and max x.
func addsMaximumTooEarly(terms G.Nodes) bool {
	in := terms
	for _, function := range []string{"sumOp", "exp", "sub"} {
		if inspect.OpOf(in[0]).Function() != function {
			return false
		}
		in = inspect.Inputs(in[0])
	}
	return in[1] == terms[1] && inspect.OpOf(in[1]).Kind == "maxOp" && inspect.Inputs(in[1])[0] == in[0]
}
