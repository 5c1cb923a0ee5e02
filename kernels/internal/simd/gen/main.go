// Gen writes the AVX2 and FMA routines of package simd.
//
// A routine is named after its twin, a Go function that does the same. The twin
// supplies the signature and the documentation, so the three cannot drift apart.
package main

import (
	"flag"

	"github.com/mmcloughlin/avo/build"
)

// sets lists the functions that emit routines. Each runs once for each type.
var sets = []func(vector){arithmetic, padding, taps, cells, transfer, nmsSort, nmsTree}

func main() {
	if flag.Parse(); flag.Lookup("pkg").Value.String() == "avx2" {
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
