package op

import (
	"sync"
	"unsafe"
)

// A Holder changes a tensor on a device, which leaves the host's memory behind.
type Holder interface {
	// Fetch brings the host's memory up to date. That may then be changed there, so the
	// holder reads it again before it goes on.
	Fetch() error
	// Forget is Fetch for memory that is about to be overwritten.
	Forget()
}

// A holding is the memory of a tensor, and the Holder that changed it last.
type holding struct {
	Holder
	memory []byte
}

// holdings goes by a tensor's address, not by node, because graphs for training and
// testing often share weights.
var holdings sync.Map

// Hold records that h has the newest value of t.
func Hold(t Tensor, h Holder) { holdings.Store(unsafe.SliceData(t.Raw), holding{h, t.Raw}) }

// Release undoes [Hold], unless another holder has taken over.
func Release(t Tensor, h Holder) {
	if HolderOf(t) == h {
		holdings.Delete(unsafe.SliceData(t.Raw))
	}
}

// HolderOf returns the holder of t, or nil.
func HolderOf(t Tensor) Holder {
	found, _ := holdings.Load(unsafe.SliceData(t.Raw))
	h, _ := found.(holding)
	return h.Holder
}

// Fetch makes sure that t's memory on the host holds its newest value. t may be a slice of
// what is held, or take in several such tensors.
func Fetch(t Tensor) error {
	for _, found := range holdings.Range {
		if h := found.(holding); Overlap(h.memory, t.Raw) {
			if err := h.Fetch(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Overlap reports whether two ranges of memory share a byte.
func Overlap(a, b []byte) bool {
	startA, startB := uintptr(unsafe.Pointer(unsafe.SliceData(a))), uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	return startA < startB+uintptr(len(b)) && startB < startA+uintptr(len(a))
}
