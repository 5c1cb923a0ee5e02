// Package ref is the reference that every faster path is held to: plain loops
// on one goroutine, which share no arithmetic with those paths. Each function
// has the signature, the rules and the errors of its namesake in package
// kernels. The samplers compute in float64 whatever the element types.
//
// Two functions are shared, as their every bit is part of the rules: the IoU of two
// rotated boxes, and the Gaussian weight. Tests hold them to exact arithmetic.
package ref
