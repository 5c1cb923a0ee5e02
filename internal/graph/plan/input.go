package plan

import (
	"fmt"
	"sync"

	G "gorgonia.org/gorgonia"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// An input is a node whose value the user binds.
type input struct {
	*buffer
	node      *G.Node
	form      op.Form
	workspace device.Workspace
	state     bool // an update changes it
	mustPack  bool // a step on the host needs it row-major

	bound    op.Tensor // its value in the latest run
	packed   []byte    // room for that, if it is not row-major
	uploaded G.Value   // the value that the device has
	kept     bool
	version  int // counts the runs in which its elements may have been new

	fetching sync.Mutex // several machines may ask at once
	ahead    bool       // the device has newer state than the host
	fetched  bool       // since the latest run, so the host may have newer state
}

// load reads the bound value, and uploads it unless the device has it already.
func (in *input) load(kept bool) error {
	v := in.node.Value()
	if v == nil {
		return fmt.Errorf("%w: %s has no value, want one from G.Let", kernels.ErrOption, in.node.Name())
	}
	t, err := op.TensorOf(v, in.form)
	if err != nil {
		return fmt.Errorf("%s: %w", in.node.Name(), err)
	}
	current := kept && v == in.uploaded
	if in.state {
		if current = v == in.uploaded && op.HolderOf(t) == in && !in.fetched; !current {
			if err := in.letGo(); err != nil {
				return err
			}
		}
	}
	if in.kept = kept; !current {
		in.version++
	}
	if in.bound = t; current && in.state {
		return nil
	}
	if err := op.Fetch(t); err != nil {
		return fmt.Errorf("%s: %w", in.node.Name(), err)
	}
	upload := in.ptr != 0 && !current
	switch {
	case t.IsRowMajor():
		in.host = t.Raw[:in.bytes]
	case in.mustPack || upload:
		if in.packed == nil {
			in.packed = op.Allocate(in.bytes)
		}
		t.PackInto(in.packed)
		in.host = in.packed
	}
	if upload {
		if err := in.workspace.Upload(in.ptr, in.host); err != nil {
			return fmt.Errorf("%s: %w", in.node.Name(), err)
		}
	}
	if in.uploaded = v; in.state {
		in.fetched = false
		op.Hold(t, in)
	}
	return nil
}

// Fetch downloads state that an update has changed. See [op.Holder].
func (in *input) Fetch() error {
	in.fetching.Lock()
	defer in.fetching.Unlock()
	if in.ahead {
		if err := in.workspace.Download(in.host, in.ptr); err != nil {
			return fmt.Errorf("its trained value is on a device that cannot give it back: %w", err)
		}
	}
	in.ahead, in.fetched = false, true
	return nil
}

// Forget gives up the state on the device. See [op.Holder].
func (in *input) Forget() {
	in.ahead, in.fetched = false, true
	op.Release(in.bound, in)
}

// letGo leaves the state's newest value on the host, and stops answering for it. If that
// value is lost it goes on answering, with the error, so that nobody takes the old for it.
func (in *input) letGo() error {
	if !in.state || in.bound.Absent() {
		return nil
	}
	if err := in.Fetch(); err != nil {
		return fmt.Errorf("%s: %w", in.node.Name(), err)
	}
	op.Release(in.bound, in)
	in.uploaded = nil
	return nil
}
