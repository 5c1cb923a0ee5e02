// Package kernels samples images and volumes, pools them under boxes, and suppresses
// overlapping boxes, on plain slices. It needs neither Gorgonia nor cgo.
//
// A source is (N,C,H,W) or (N,C,D,H,W), in any layout that a [View] can
// describe. A batch of 1, in the source or in the grid, flow, theta or keypoints,
// serves every item of the other without a copy, and its gradient is the sum.
//
// Destinations come first and are overwritten. Passing a zero View for a
// gradient skips it and its cost. Every function may be called from many
// goroutines at once, uses up to GOMAXPROCS of its own or as many as
// [Sampling.Threads] allows, and gives the same bits however many that is.
package kernels
