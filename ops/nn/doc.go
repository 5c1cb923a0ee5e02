// Package nn holds the few layers that spatial transformers, detector heads and
// registration networks are made of. Each adds a node to its inputs' graph.
//
// Images are (N,C,H,W) and volumes (N,C,D,H,W), in float32 or float64. Weights have
// PyTorch's layouts, and results and gradients follow its rules.
//
// The layers run on all of Gorgonia's machines, whatever G.Use has chosen. They are
// fastest on a machine of package machine or in package train, which reuse memory,
// apply an activation as its input is made, and can run them on a GPU. On the CPU they use
// every core, and give the same bits for any number of threads.
//
// An error about an argument wraps ops.ErrShape, ops.ErrType, ops.ErrOption or ops.ErrSize.
package nn
