// Package gorgonia is where we meet Gorgonia v0.9.18. It turns nodes into terms, and terms into nodes.
//
//	table.go       the one table of Gorgonia's ops; rows_*.go have its longer rows
//	lowering.go    nodes to terms, by that table
//	apart.go       keeps Gorgonia from merging nodes that differ; merges.go finds those that it still does
//	costs.go       gives G.Grad's gradients by our own reverse pass
//	foreign.go     runs and differentiates a user's own op
//	mode.go        training and evaluation, for Gorgonia's BatchNorm and Dropout; noise.go draws for them
//	statistics.go  a BatchNorm's running statistics; state.go lets them travel in files
//	nodes.go       terms to nodes, whose op is in operator.go and its gradients in diff.go
//	replica.go     copies a graph, without its state, for the checker
//	rewrites.go    replaces the rewrites that Gorgonia makes while it builds a graph
//	fields.go      all that reads or writes what Gorgonia does not export
//
// None of Gorgonia's own arithmetic runs on our machines. An op runs because its row says how,
// in kernels of ours, and a test holds each row to PyTorch. Any other is refused.
package gorgonia
