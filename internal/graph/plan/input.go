package plan

import (
	"fmt"
	"hash/crc32"

	"sync/atomic"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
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

// A fingerprint tells whether a tensor has changed. Taking one reads it once, which costs less than packing or uploading it.
type fingerprint struct {
	address uintptr
	sum     uint64
}

func checksum(memory []byte) uint64 {
	const piece, workPerByte = 1 << 17, 1.0 / 32
	if len(memory) <= piece {
		return uint64(crc32.ChecksumIEEE(memory))
	}
	var sum atomic.Uint64
	parallel.Run(parallel.Workers(workPerByte*float64(len(memory))), ints.CeilDiv(len(memory), piece), func(q *parallel.Queue) {
		for i := range q.Jobs {
			sum.Add(uint64(2*i+1) * uint64(crc32.ChecksumIEEE(memory[i*piece:min(len(memory), (i+1)*piece)])))
		}
	})
	return sum.Load()
}

// changed takes the fingerprint of the input's row-major memory, and reports whether it is new.
func (in *input) changed() bool {
	old := in.held
	in.held = fingerprint{in.bound.Address(), checksum(in.host)}
	return in.held != old
}

// load reads the value, and uploads it unless the device has it already.
func (in *input) load(w device.Workspace) (err error) {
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
	if holds && !in.changed() {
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
		in.changed()
	}
}
