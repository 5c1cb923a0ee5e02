// Package avx2 writes the AVX2 and FMA routines.
//
// A routine is named after its twin, a Go function that does the same. The twin
// supplies the signature and the documentation, so the three cannot drift apart.
package avx2

import (
	"flag"
	"strings"

	"github.com/mmcloughlin/avo/build"
)

// sets lists the functions that emit routines. Each runs once for each type.
var sets = []func(vector){arithmetic, padding, taps, cells, transfer, nmsSort, nmsTree}

// Emit writes the routines.
func Emit() {
	if flag.Parse(); strings.Contains(flag.Lookup("out").Value.String(), "linalg") {
		sets = []func(vector){linalg}
	}
	build.ConstraintExpr("amd64,!purego")
	for _, v := range []vector{single, double} {
		for _, emit := range sets {
			emit(v)
		}
	}
	build.Generate()
}
