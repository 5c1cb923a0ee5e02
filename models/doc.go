// Package models holds reusable parts of vision models: a spatial transformer, a
// fully connected network with its loss, and a detector head. Each constructor
// adds nodes to its input's graph and returns the outputs and the weights to train.
//
// Weights are input nodes named after their part, such as "classifier.0.weight".
// [SaveWeights] and [LoadWeights] go by those names, and a [WeightMap] reads PyTorch's.
//
// Train with package train, or on [ops.NewTapeMachine].
package models
