// Package kernels samples images and volumes, and suppresses overlapping boxes,
// on plain slices. It needs neither Gorgonia nor cgo.
//
// A source is (N,C,H,W) or (N,C,D,H,W), in any layout that a [View] can
// describe. A batch of 1, in the source or in the grid, theta or keypoints,
// serves every item of the other without a copy, and its gradient is the sum.
//
// Destinations come first and are overwritten. Passing a zero View for a
// gradient skips it and its cost. Every function may be called from many
// goroutines at once, uses up to GOMAXPROCS of its own, and gives the same bits
// however many that is.
package kernels

// How the samplers work
//
// The output is cut into spans of about a thousand pixels (span.go), and each
// span passes through four layers, whose scratch rows stay in the cache:
//
//  1. place: a guide writes each pixel's position in the source, from a grid or
//     from a matrix (guide.go, transform.go);
//  2. locate: positions are padded and become offsets and weights, once for all
//     channels (locate.go, pad.go, taps.go, cells.go);
//  3. blend: each channel is read at those offsets (forward.go, fill.go);
//  4. store: rows are written in the destination's type and layout (array.go).
//
// The backward pass runs the first two again, then finds the positions'
// gradient (slopes.go) or adds to the source's (scatter.go).
//
// Layers 2 and 3 have two forms. Taps serve every mode, padding and layout.
// Cells read 2×2 pixels at once, about twice as fast, where the layout allows;
// a span that they cannot finish exactly is done again with taps. All inner
// loops are in internal/loop.
