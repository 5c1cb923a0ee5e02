// Package neon holds the generated float32 twins, for arm64, of the loops of packages
// loop, separable and nms. They check nothing.
package neon
