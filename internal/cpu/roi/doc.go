// Package roi is RoIAlign on the CPU, for arguments that have been checked.
//
// A bin is a weighted sum of pixels, with the same weights in every channel. So each
// box first becomes a stencil: lists of taps, each a pixel and its weight, in which the
// samples that share a pixel are merged. The result applies the stencil, and the source's
// gradient applies its transpose. The derivative by one number of a box is again a
// weighted sum of pixels, so the boxes' gradient applies one stencil for each number.
//
// A job is one item of the batch and one block of channels. It interleaves that block, so
// that a tap reads whole vectors from a copy that fits the cache, and then takes the item's
// boxes in order. No two jobs add to the same element, and blocks do not depend on the number
// of threads, so neither does any bit of a result. Where the boxes read too little to repay
// the copy, or there are too few channels, the job works on the source where it lies.
package roi
