// Package neon emits the twins for arm64.
//
// Go's assembler lacks most vector instructions, so each is written as a WORD, with its
// mnemonic in Arm's syntax beside it. A test in package simd disassembles every one.
// Arguments, counters and branches are in Go's syntax, where go vet can check them.
//
//	program.go    instructions on virtual registers, and their allocation
//	vector.go     the encodings of arithmetic; memory.go has those of loads and stores
//	machine.go    the portable operations, with shuffles.go and ints.go
//
// The other files are this set's own twins, which are for float32 alone.
package neon

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/portable"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

var own = []portable.Group{
	{Package: twin.Loop, Size: 4, Twins: portable.Twins{
		"admit": admit, "addOffsets": addOffsets, "blendBytes": blendBytes, "load": loadChannels, "store": storeChannels, "storeBytes": storeBytes,
		"copyFloats": copyPixels, "copyBytes": copyPixels, "drawFloats": drawFloats, "drawBytes": drawBytes, "drawCubicBytes": drawCubicBytes,
		"storeWords": storeWords, "pickWords": fromWords(portable.Gather(false)), "blendInterleavedWords": fromWords(portable.BlendInterleaved),
		"blendWordSquares": fromWords(portable.BlendCells(2)), "blendWordCubes": fromWords(portable.BlendCells(3)),
	}},
	{Package: twin.NMS, Size: 4, Twins: portable.Twins{"selectScores": selectScores, "expandVisits": expandVisits}},
	{Package: twin.Picture, Size: 4, Twins: portable.Twins{"convertYCbCr": convertYCbCr}},
	{Package: twin.Separable, Size: 4, Twins: portable.Twins{
		"fixedAcross": fixedAcross, "fixedDown": fixedDown, "bytesDown": bytesDown, "halveBytes": halveBytes, "halveFloats": halveFloats,
	}},
}

var (
	// target is being written. Go itself needs NEON on arm64, so there is nothing to ask the CPU.
	target                 = &twin.Table{Set: "neon", Arch: "arm64"}
	assembly, declarations bytes.Buffer
)

// Write writes the twins of a package, if it has any, their declarations and their table.
func Write(p twin.Package) *twin.Table {
	target.Package = p
	portable.Emit(single, p, own)
	portable.Emit(double, p, own)
	if !target.Empty() {
		const header = twin.Header + "//go:build !purego\n\n"
		twin.Must(0, os.WriteFile(target.File()+".s", []byte(header+"#include \"textflag.h\"\n"+assembly.String()), 0o666))
		twin.WriteGo(target.File()+".go", fmt.Sprint(header, "package ", p, "\n", &declarations))
		target.Write()
	}
	return target
}

func (m machine) Routine(loop string, body func(twin.Routine)) {
	if r, isNew := target.Add(loop, m.size); isNew {
		code = program{name: r.Name, sums: map[[3]any]gp{}}
		m.Scope(func() { body(r) })
		scalar("RET")
		fmt.Fprintf(&assembly, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", r.Name, twin.Must(gotypes.ParseSignature(r.Signature)).Bytes())
		code.write(&assembly)
		fmt.Fprintf(&declarations, "\n// %s\n//\n//go:noescape\nfunc %s%s\n", strings.Join(r.Doc, "\n// "), r.Name, strings.TrimPrefix(r.Signature, "func"))
	}
}
