package plan

import (
	"fmt"
	"hash/crc32"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
)

// An input is memory of the user's.
type input struct {
	*op.Input
	*buffer
	name     string
	form     op.Form
	state    bool // an update changes it
	mustPack bool // a step on the host needs it row-major
	packable bool // a step on the host may hold it in a form of its own

	bound   op.Tensor   // its value in the latest run
	packed  []byte      // room for that, if it is not row-major
	held    fingerprint // of the value that the device or that step has
	version int         // counts the runs in which its elements may have been new
	ahead   bool        // the device has newer state than the host
}

// A fingerprint tells whether a tensor has changed. That of a large one has a sum of samples too,
// which takes no time to speak of and shows any change to most elements, such as a solver's step.
type fingerprint struct {
	address        uintptr
	whole, samples uint32
}

func sumOfSamples(memory []byte) (sum uint32) {
	const wholeUpTo, samples, sample = 1 << 20, 256, 64 // bytes, a count, and bytes
	if len(memory) <= wholeUpTo {
		return crc32.ChecksumIEEE(memory)
	}
	for i := range samples {
		sum = crc32.Update(sum, crc32.IEEETable, memory[(len(memory)-sample)/(samples-1)*i:][:sample])
	}
	return sum
}

// changed takes the fingerprint of the input's row-major memory, and reports whether it is new.
func (in *input) changed(thoroughly bool) bool {
	old := in.held
	in.held.address, in.held.samples = in.bound.Address(), sumOfSamples(in.host)
	if thoroughly || in.held != old {
		in.held.whole = crc32.ChecksumIEEE(in.host)
	}
	return in.held != old
}

// load reads the value, and uploads it unless the device has it already.
func (in *input) load(w device.Workspace, written bool) (err error) {
	if in.ahead {
		return nil
	}
	if in.bound, err = in.Value(); err != nil {
		return err
	}
	uploads := in.ptr != 0
	switch {
	case in.bound.IsRowMajor():
		in.host = in.bound.Raw[:in.bytes]
	case in.mustPack || uploads:
		if in.packed == nil {
			in.packed = op.Allocate(in.bytes)
		}
		in.bound.PackInto(in.packed)
		in.host = in.packed
	}
	holds := uploads && (in.Kept || in.state && !in.Private) || in.Kept && in.packable && !in.state
	if holds && !in.changed(written || in.state) {
		return nil
	}
	if in.version++; uploads {
		if err := w.Upload(in.ptr, in.host); err != nil {
			in.held = fingerprint{}
			return fmt.Errorf("%s: %w", in.name, err)
		}
	}
	return nil
}

// store completes an update of state that the user sees.
func (in *input) store() {
	if !in.bound.IsRowMajor() {
		in.bound.UnpackFrom(in.host)
	}
	if in.ptr != 0 {
		in.changed(true)
	}
}
