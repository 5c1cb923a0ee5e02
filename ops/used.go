//go:build !cuda

package ops

import "github.com/gorgonia-spatial/spatial/internal/graph/op"

// markUsed makes the results the inputs of a scalar that is always 0. A LispMachine
// takes every unused node for a cost, and fails on one that is a tensor or an integer.
func (d Detections) markUsed() error {
	_, err := op.Apply("Detections", op.Sink{}, op.Form{Dtype: d.Boxes.Dtype()}, d.Boxes, d.Scores, d.Indices, d.Classes, d.Count)
	return err
}
