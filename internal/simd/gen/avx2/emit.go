// Package avx2 emits the twins for AVX2 with FMA, BMI1, BMI2 and POPCNT, through avo.
//
//	machine.go    the portable operations
//	vector.go     arithmetic, for the twins that are written here; flow.go has their loops
//
// The other files are those twins.
package avx2

import (
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/amd64"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

// target is being written. It is global, as avo's own state is.
var target = &twin.Table{Set: "avx2", Arch: "amd64", Supported: amd64.HasAVX2}

var emitters = map[twin.Package][]func(vector){
	twin.Loop:      {taps, cells, transfer, blocks, draw, bundles},
	twin.NMS:       {nms},
	twin.Picture:   {picture},
	twin.Separable: {separable},
}

// Write writes the twins of a package, if it has any, their declarations and their table.
func Write(p twin.Package) *twin.Table {
	target.Package = p
	for _, v := range []vector{single, double} {
		portable.Emit(machine{vector: v}, p)
		for _, emit := range emitters[p] {
			emit(v)
		}
	}
	amd64.Write(target)
	return target
}

// routine emits the twin of a loop, with T set to v's type.
func (v vector) routine(loop string, body func()) {
	amd64.Routine(target, loop, v.size, func(twin.Routine) { body() })
}
