// Package sequence is the arithmetic of two of Gorgonia's ops that are not made of others: the loss
// of connectionist temporal classification (CTC), and sparsemax. Both are plain loops in float64.
package sequence

import (
	"fmt"
	"math"
	"slices"
)

// Sparsemax replaces a row by the nearest one that is not negative and sums to 1.
func Sparsemax(row []float64) {
	top := slices.Max(row)
	for i := range row {
		row[i] -= top
	}
	sum, threshold := 0.0, math.NaN()
	for i, v := range slices.Backward(slices.Sorted(slices.Values(row))) {
		kept := float64(len(row) - i)
		if sum += v; 1+kept*v > sum {
			threshold = (sum - 1) / kept
		}
	}
	for i, v := range row {
		row[i] = max(v-threshold, 0)
	}
}

// A CTC is a batch of sequences with their targets. Class 0 is the blank.
type CTC struct {
	LogProbabilities       []float64 // (Steps, items, Classes)
	Steps, Classes         int
	Targets                []int
	Pitch                  int // from one item's target to the next; 0 if they follow on
	Lengths, TargetLengths []int
	Mean                   bool // each loss is divided by its target's length, and their sum by the items
}

// Loss returns the loss. Unless gradient is nil it fills that as PyTorch does, for an input that comes from a log-softmax.
func (c CTC) Loss(gradient []float64) (loss float64, err error) {
	start := 0
	for item, length := range c.TargetLengths {
		end := start + length
		if steps := c.Lengths[item]; steps < 1 || steps > c.Steps || length < 0 || end > len(c.Targets) || c.Pitch > 0 && length > c.Pitch {
			return 0, fmt.Errorf("item %d has the lengths %d and %d, want ones that its input and its target have room for", item, steps, length)
		}
		labels := []int{0}
		for _, class := range c.Targets[start:end] {
			if labels = append(labels, class, 0); class < 1 || class >= c.Classes {
				return 0, fmt.Errorf("item %d has the target %d, want 1 to %d", item, class, c.Classes-1)
			}
		}
		weight := 1.0
		if c.Mean {
			weight /= float64(max(length, 1) * len(c.Lengths))
		}
		loss += weight * c.itemLoss(item, labels, weight, gradient)
		if start += c.Pitch; c.Pitch == 0 {
			start = end
		}
	}
	return loss, nil
}

func (c CTC) itemLoss(item int, labels []int, weight float64, gradient []float64) float64 {
	steps := c.Lengths[item]
	row := func(all []float64, step int) []float64 { return all[(step*len(c.Lengths)+item)*c.Classes:][:c.Classes] }
	forward := paths(labels, steps, func(step int) []float64 { return row(c.LogProbabilities, step) })
	total := logSum(forward[steps-1][max(0, len(labels)-2):]...)
	if gradient == nil {
		return -total
	}
	reversed := slices.Clone(labels)
	slices.Reverse(reversed)
	backward := paths(reversed, steps, func(step int) []float64 { return row(c.LogProbabilities, steps-1-step) })
	for step := range steps {
		logs, slopes := row(c.LogProbabilities, step), row(gradient, step)
		for class, v := range logs {
			slopes[class] = weight * math.Exp(v)
		}
		for i, class := range labels {
			if both := forward[step][i] + backward[steps-1-step][len(labels)-1-i]; !math.IsInf(both, -1) || math.IsInf(total, -1) {
				slopes[class] -= weight * math.Exp(both-logs[class]-total)
			}
		}
	}
	return -total
}

// paths returns, for each step and label, the log-probability of all ways to be there.
func paths(labels []int, steps int, logs func(step int) []float64) [][]float64 {
	all, before := make([][]float64, steps), slices.Repeat([]float64{math.Inf(-1)}, len(labels))
	before[0] = 0
	for step := range all {
		all[step] = make([]float64, len(labels))
		for i, class := range labels {
			first := max(0, i-1)
			if i > 1 && class != labels[i-2] {
				first-- // it may pass over the blank
			}
			all[step][i] = logSum(before[first:i+1]...) + logs(step)[class]
		}
		before = all[step]
	}
	return all
}

func logSum(logs ...float64) float64 {
	top, sum := slices.Max(logs), 0.0
	if math.IsInf(top, -1) {
		return top
	}
	for _, v := range logs {
		sum += math.Exp(v - top)
	}
	return top + math.Log(sum)
}
