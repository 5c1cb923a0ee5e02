package gpu

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/gorgonia-spatial/spatial/internal/device"
)

// A workspace is a stream, and what must be freed with it. See [device.Workspace].
type workspace struct {
	Queue
	allocations sync.Map // their addresses, as keys
	programs    []*program
	uploads     uploader
	sums        scratch // which its programs take in turn
}

func (d *Device) newWorkspace(flags uint32) (*workspace, error) {
	w := &workspace{Queue: Queue{device: d}}
	return w, d.do(func() error {
		err := cu.streamCreate(&w.stream, flags).of("making a stream")
		if err == nil {
			d.workspaces.Store(w, nil)
		}
		return err
	})
}

func (w *workspace) Alloc(bytes int) (ptr device.Ptr, err error) {
	err = w.device.do(func() error {
		err := cu.memAlloc(&ptr, bytes).of(fmt.Sprintf("allocating %d bytes", bytes))
		if err == nil {
			w.allocations.Store(ptr, nil)
		}
		return err
	})
	return ptr, err
}

func (w *workspace) Upload(to device.Ptr, from []byte) error {
	return w.device.do(func() error { return w.uploads.send(w.stream, to, from) })
}

func (w *workspace) Download(to []byte, from device.Ptr) error { return w.download(to, from) }

func (w *workspace) Close() error {
	w.device.inUse.RLock()
	defer w.device.inUse.RUnlock()
	if _, open := w.device.workspaces.Load(w); !open {
		return nil
	}
	return w.device.inContext(w.release)
}

// release frees all that it can, whatever fails. It needs the context to be current.
func (w *workspace) release() error {
	w.device.workspaces.Delete(w)
	err := w.wait()
	for _, p := range w.programs {
		err = cmp.Or(err, p.release())
	}
	for ptr := range w.allocations.Range {
		err = cmp.Or(err, cu.memFree(ptr.(device.Ptr)).of("freeing memory"))
	}
	return cmp.Or(err, w.uploads.release(), w.sums.free(), cu.streamDestroy(w.stream).of("destroying a stream"))
}
