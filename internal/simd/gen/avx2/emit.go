// Package avx2 emits the twins for AVX2 with FMA, BMI1, BMI2 and POPCNT, through avo.
package avx2

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

var instructionSet = twin.InstructionSet{Name: "avx2", Arch: "amd64", Supported: "cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT"}

// The package being written and its routines so far. They are global, as avo's own state is.
var (
	target   *twin.Package
	routines []twin.Routine
)

// Write writes the twins of a package, their declarations and their table.
func Write(p *twin.Package) {
	target = p
	emitters := map[*twin.Package][]func(vector){
		twin.Loop:    {arithmetic, padding, taps, cells, transfer, blocks, draw, bundles},
		twin.NMS:     {nmsSort, nmsTree, nmsSolids},
		twin.RoI:     {roi},
		twin.Smooth:  {smooth},
		twin.Picture: {picture},
		twin.Second:  {second},
		twin.Linalg:  {linalg},
		twin.NN:      {nnProducts, nnRows, nnTerms},

		twin.Separable: {separable},
	}
	build.ConstraintExpr("!purego")
	for _, v := range []vector{single, double} {
		for _, emit := range emitters[p] {
			emit(v)
		}
	}
	file := p.AssemblyFile(instructionSet)
	for name, value := range map[string]string{"out": file + ".s", "stubs": file + ".go", "pkg": instructionSet.Name} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	build.Generate()
	p.WriteTable(instructionSet, routines)
}

// routine emits the twin of a loop, with T set to v's type. A loop without T is emitted once.
func (v vector) routine(loop string, body func()) {
	r := target.Routine(loop, 8*v.size)
	if r.Bits == 0 && v != single {
		return
	}
	routines = append(routines, r)
	build.TEXT(r.Name, build.NOSPLIT, r.Signature)
	build.Doc(r.Doc...)
	build.Pragma("noescape")
	body()
	build.VZEROUPPER()
	build.RET()
}
