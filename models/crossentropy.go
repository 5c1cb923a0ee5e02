package models

import (
	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/ops/nn"
)

// CrossEntropy is [nn.CrossEntropy]: the mean of -log softmax(logits)[label].
func CrossEntropy(logits, labels *G.Node) (*G.Node, error) { return nn.CrossEntropy(logits, labels) }
