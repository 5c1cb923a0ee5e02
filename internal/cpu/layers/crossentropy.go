package layers

import (
	"math"
	"slices"
)

// CrossEntropy returns the mean of -log softmax(row)[label], with a row of logits for each label.
func CrossEntropy[T float](logits []T, labels []int) T {
	var sum float64
	classes := len(logits) / len(labels)
	for i, label := range labels {
		row := logits[i*classes:][:classes]
		top, logSum := logSumExp(row)
		sum += top - float64(row[label]) + logSum
	}
	return T(sum / float64(len(labels)))
}

// CrossEntropyGrad is the gradient of [CrossEntropy].
func CrossEntropyGrad[T float](dLogits, logits []T, labels []int, dLoss T) {
	classes, scale := len(logits)/len(labels), float64(dLoss)/float64(len(labels))
	for i, label := range labels {
		row := logits[i*classes:][:classes]
		top, logSum := logSumExp(row)
		for c, v := range row {
			// A probability too small to matter would fill the layers below with
			// subnormal numbers, on which some CPUs are a hundred times slower.
			p := 0.0
			if logP := float64(v) - top - logSum; !(logP < -40) {
				p = math.Exp(logP)
			}
			if c == label {
				p--
			}
			dLogits[i*classes+c] = T(scale * p)
		}
	}
}

// logSumExp returns log Σ exp(x) as two terms, of which the first is the greatest x.
func logSumExp[T float](x []T) (top, logSum float64) {
	top = float64(slices.Max(x))
	var sum float64
	for _, v := range x {
		sum += math.Exp(float64(v) - top)
	}
	return top, math.Log(sum)
}
