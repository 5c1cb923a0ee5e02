// Package ops adds the geometric ops of vision models to Gorgonia graphs:
// [AffineGrid], [GridSample], [Warp], [Displace], [Splat], [Patches], [DeformAttention], [RoIAlign],
// [NMS], [SoftNMS], [IoU], [IoULoss] and [SmoothnessPenalty]. [Custom] makes an op of your own.
//
// They run on the machine of package machine, and on Gorgonia's own. Gradients that
// nobody asks for cost nothing, except on a LispMachine. For a gradient of a gradient, use
// grad.Of. Bound tensors may be sliced, transposed or
// column-major, and are not copied. Results are row-major.
//
// Wrong shapes, types and options are reported when the graph is built. A node
// has at least one element along each axis, and at most 2³⁴ in all.
package ops
