// Package simd holds all the assembly, in a folder for each instruction set, and the one
// generator of it, the module gen.
//
// An assembly routine is the twin of a loop: a Go function in a package under internal/cpu,
// which it equals up to rounding. The loop gives it its signature and its documentation, and
// is what runs where there is no twin. A package calls its loops through loopsOf, a generated
// struct of functions in which each instruction set that the CPU runs replaces those that it has.
//
// # Adding a loop
//
// Write the function, put the directive //simd:translate in its comment, and run "make generate".
// It then has a twin in every instruction set, for both types and any length, and the package's
// twins_test.go holds each twin to it, on arguments that it draws by their types.
//
// A translated function takes slices, ints and Ts, and has range loops, assignments and ifs:
//
//   - The elements of an innermost loop are lanes, so none may read what another writes. An index is
//     the element's number plus an int that all share; or, to read, an element of a slice of int32.
//   - Lanes are T, int32 or bool, and T(x) reads a slice of float32. A call is inlined, unless it is len, copy, min, max, or one of
//     the functions of package lane that an instruction does.
//   - Both ways of an if are computed, so neither may store, and both must be safe to read. An if that
//     depends on the arguments alone costs nothing: the routine is emitted for each way.
//   - A variable from outside the loop may be a sum, a least or a greatest. A sum's order is not Go's.
//   - A product fuses with an addition where Go allows it: not through T(a*b).
//
// The generator names the line of anything else. Such a loop gets a twin that is written by hand, once in
// gen/portable, over the operations of gen/vec. Only what they cannot say, which is mostly shuffles of
// bytes, is written for each instruction set, in its folder of gen. A twin that needs more of its arguments than
// their types has an entry in twins_test.go.
//
// # NaN
//
// On every path a comparison fails for NaN, but for !=. min and max give NaN if either operand is. The cheaper
// lane.AtLeast, AtMost and Within keep a NaN in x, and take no limit that is NaN. Any of the five may give either
// zero for -0 and +0. int32(x) of NaN, or of what does not fit, is some number that differs between processors.
//
// # Adding an instruction set
//
// It is a vec.Machine, which maps each operation to instructions, and states its lanes and its registers.
// gen/avx512 is one file. It has a list of the loops that it serves: add one there if that measures faster.
package simd

//go:generate go run -C gen .
