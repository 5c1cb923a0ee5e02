package op

import (
	"sync"
	"unsafe"
)

// A Holder changes a tensor on a device, which leaves the host's memory behind.
type Holder interface {
	// Fetch brings the host's memory up to date.
	Fetch() error
}

// holders maps the address of a tensor to the Holder that changed it last. It goes by
// memory, not by node, because graphs for training and testing often share weights.
var holders sync.Map

// Hold records that h has the newest value of t.
func Hold(t Tensor, h Holder) { holders.Store(unsafe.SliceData(t.Raw), h) }

// Release undoes [Hold], unless another holder has taken over.
func Release(t Tensor, h Holder) { holders.CompareAndDelete(unsafe.SliceData(t.Raw), h) }

// HolderOf returns the holder of t, or nil.
func HolderOf(t Tensor) Holder {
	h, _ := holders.Load(unsafe.SliceData(t.Raw))
	holder, _ := h.(Holder)
	return holder
}

// Fetch makes sure that t's memory on the host holds its newest value.
func Fetch(t Tensor) error {
	if h := HolderOf(t); h != nil {
		return h.Fetch()
	}
	return nil
}
