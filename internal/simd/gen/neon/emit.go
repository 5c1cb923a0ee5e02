// Package neon emits the twins for arm64.
//
// Go's assembler lacks most vector instructions, so each is written as a WORD, with its
// mnemonic in Arm's syntax beside it. A test in package simd disassembles every one.
// Arguments, counters and branches are in Go's syntax, where go vet can check them.
//
//	program.go    instructions on virtual registers, and their allocation
//	vector.go     the encodings of arithmetic; memory.go has those of loads and stores
//	machine.go    the portable operations
//	flow.go       arguments, loops and branches, for the twins that are written here
//
// The other files are those twins, which are for float32 alone.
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

var (
	// target is being written. Go itself needs NEON on arm64, so there is nothing to ask the CPU.
	target                 = &twin.Table{Set: "neon", Arch: "arm64"}
	assembly, declarations bytes.Buffer
	signature              *gotypes.Signature // of the last routine
)

var emitters = map[twin.Package][]func(){
	twin.Loop:      {taps, cells, transfer, blocks, drawing, bundles},
	twin.NMS:       {nms},
	twin.Picture:   {picture},
	twin.Separable: {separable},
}

// Write writes the twins of a package, if it has any, their declarations and their table.
func Write(p twin.Package) *twin.Table {
	target.Package = p
	portable.Emit(single, p)
	for _, emit := range emitters[p] {
		emit()
	}
	portable.Emit(double, p)
	if !target.Empty() {
		const header = twin.Header + "//go:build !purego\n\n"
		twin.Must(0, os.WriteFile(target.File()+".s", []byte(header+"#include \"textflag.h\"\n"+assembly.String()), 0o666))
		twin.WriteGo(target.File()+".go", fmt.Sprint(header, "package ", p, "\n", &declarations))
		target.Write()
	}
	return target
}

// routine emits the twin of a loop, with T set to float32.
func routine(loop string, body func()) { declare(loop, size, func(twin.Routine) { body() }) }

func declare(loop string, size int, body func(twin.Routine)) {
	r, isNew := target.Add(loop, size)
	if !isNew {
		return
	}
	signature, code = twin.Must(gotypes.ParseSignature(r.Signature)), newProgram(r.Name)
	body(r)
	scalar("RET")
	fmt.Fprintf(&assembly, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", r.Name, signature.Bytes())
	code.write(&assembly)
	fmt.Fprintf(&declarations, "\n// %s\n//\n//go:noescape\nfunc %s%s\n", strings.Join(r.Doc, "\n// "), r.Name, strings.TrimPrefix(r.Signature, "func"))
}
