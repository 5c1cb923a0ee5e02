// Package separable is the resizer. It resamples one axis at a time, which serves every map
// that only scales, shifts and flips: an output pixel's taps are then those of its column
// times those of its row, and each are found once, as a [Filter]. The samplers give it
// arrays and filters of their own, and package picture gives it [Colours] and a [Stretch].
//
// # Words
//
// A line is one row of a picture: of one channel if the source and the output are
// both planar, and otherwise of all. A plane is the lines of the same channels. A
// band is some neighbouring rows of the output.
//
// # The two passes
//
//	for each row of a band                               resizer.go
//	    for each line of the source that it needs        schedule.go
//	        resample the line across, unless the ring    table.go
//	        still has it
//	    mix those lines down into the row
//
// The pass across knows nothing of channels, strides, flips or paddings. It is a
// sparse matrix times a line, cut into terms that a byte shuffle can gather.
//
// Floats that shrink far take the passes in the other order (downfirst.go), and
// exact halving needs only one (halves.go), as do taps that lie far apart (sparse.go, pairs.go).
// Colours go across in their own way (colours.go).
//
// A route says in which type the ring holds lines: see route.go. No result depends
// on the bands, so they may be cut to suit any number of threads.
package separable
