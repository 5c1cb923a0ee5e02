// Gen writes the assembly.
package main

import "github.com/gorgonia-spatial/spatial/kernels/internal/simd/gen/avx2"

func main() { avx2.Emit() }
