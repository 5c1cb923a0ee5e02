// Package ops adds the geometric ops of vision models to Gorgonia graphs:
// [AffineGrid], [GridSample], [Warp], [Patches] and [NMS].
//
// Gradients work with G.Grad on a TapeMachine, where those that nobody asks for
// cost nothing, and on a LispMachine. Bound tensors may be sliced, transposed or
// column-major, and are not copied. Results are row-major.
//
// Wrong shapes, types and options are reported when the graph is built. A node
// has at least one element along each axis, and at most 2³⁴ in all.
package ops
