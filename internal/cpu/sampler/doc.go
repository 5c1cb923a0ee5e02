// Package sampler is the engine of the samplers in package kernels, which checks
// every argument before it comes here.
//
// # Words
//
// A position is a point in the source, in pixels. A tap is one source pixel that
// a position reads, with its weight. A cell is 2×2 or 2×2×2 neighbouring taps
// that load together. A span is a box of up to loop.Span output pixels. A lattice
// is up to as many samples of a span: one for each of its pixels or, where a
// pixel is the mean of very many, some of one pixel's. A row holds one number for
// each sample of a lattice, and stays in the cache.
//
// # Paths
//
// choosePath, in path.go, decides how a forward call is done. The general path serves
// every call. The fused path (fused.go, blocks.go) and the bundled one (bundles.go)
// hand it whatever they cannot do, and the separable one is in separable.go.
//
// # The general path
//
//	for each span, on any thread                        span.go
//	    for each group of up to loop.Group channels
//	        for each lattice of the span                lattice.go
//	            guide.WritePositions                    guide.go
//	            pad the positions                       locate.go, far.go
//	            find cells or taps, once for the group  cells.go, taps.go
//	            blend each channel                      forward.go, fill.go
//	        store the mean of the lattices              array.go
//
// Without antialiasing a span has one lattice, which is located once for all
// groups. The backward pass locates the same lattices again. It then adds to the
// source's gradient (scatter.go, bands.go, quads.go), or finds the positions' gradient
// (slopes.go), which the guide turns into its own.
//
// # Contracts
//
// A guide is all that tells one sampler from another. It writes any numbers at
// all as positions, says how often a pixel is sampled and which source item an
// output item reads, and writes its own gradient. It may also offer a short cut to
// blocks (blocks.go). The general path never asks its kind; the separable and the
// fused one ask whether it has matrices.
// grid.go and flow.go are guides. theta.go and keypoints.go give matrices to the one in
// matrices.go.
//
// The tiling depends on the shapes, the types and the mode, never on threads. Every
// sum follows its order, which is why results keep their bits.
//
// The locator leaves every position finite and small, lists those that count as
// NaN, and gives offsets that are safe to read. A tap outside its region has
// weight 0.
//
// Taps serve every mode, padding and layout. Cells are about twice as fast, but
// may read a pixel that is no tap, so a lattice whose cells give NaN is done
// again with taps. Both treat the outside as 0, and Fill is added afterwards, as
// are the taps that a cell lacks where the source wraps round (seams.go).
//
// An array moves spans between rows and memory of any type and strides.
//
// A worker is one goroutine's rows. Nothing is allocated for a span. The inner
// loops are in package loop, and cache.go only tells them what to prefetch.
//
// Units and paddings are in package coord. A switch on a mode names every case, and panics
// on one that it does not know. Only a constant that was added without its code gets that far.
package sampler
