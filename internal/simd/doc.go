// Package simd has a folder of assembly for each instruction set, and the one
// generator of it all, the module gen.
//
// An assembly routine is the twin of a loop: a Go function in a package such as
// loop, which it equals up to rounding. The loop gives it its signature and its
// documentation. Each of those packages calls its loops through a struct of
// functions, and a generated table there replaces the fields that have a twin, one
// by one, if the CPU runs them. An instruction set may cover any number of loops.
//
// To add a twin:
//
//  1. Write the loop, and give it a field in its package's struct.
//  2. Emit the twin from gen/avx2 or gen/neon, by a call of routine with the loop's name.
//  3. Run "make generate".
//  4. Give it an entry in the package's twins_test.go, which fails until then.
package simd

//go:generate go run -C gen . loop
//go:generate go run -C gen . nms
//go:generate go run -C gen . linalg
//go:generate go run -C gen . nn
//go:generate go run -C gen . roi
//go:generate go run -C gen . picture
//go:generate go run -C gen . second
//go:generate go run -C gen . separable
//go:generate go run -C gen . smooth
