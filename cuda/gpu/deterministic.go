package gpu

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/gorgonia-spatial/spatial/internal/device"
)

// SetDeterministic makes every gradient have the same bits on every run, or stops doing so.
// It holds from the next call or run on, also for machines and trainers that exist already.
// On nil it does nothing, as the CPU's gradients always repeat.
//
// A gradient that atomics would sum is then summed in integers. Its kernel runs twice, and
// needs scratch memory of 16 bytes for each float32 and 24 for each float64. The device and
// each machine keep the most that they have needed until they are closed, so a call that needs
// more than any before it waits and allocates, and may fail with [ErrOutOfMemory].
func (d *Device) SetDeterministic(on bool) {
	if d != nil {
		d.deterministic.Store(on)
	}
}

// A scratch is device memory that grows. Its methods need the context to be current, and
// the work that uses it to be done.
type scratch struct {
	ptr   device.Ptr
	bytes int
}

func (s *scratch) grow(bytes int) error {
	if err := s.free(); err != nil {
		return err
	}
	var ptr device.Ptr
	if err := cu.memAlloc(&ptr, bytes).of(fmt.Sprintf("allocating %d bytes for deterministic sums", bytes)); err != nil {
		return err
	}
	*s = scratch{ptr, bytes}
	return nil
}

func (s *scratch) free() error {
	ptr := s.ptr
	if *s = (scratch{}); ptr == 0 {
		return nil
	}
	return cu.memFree(ptr).of("freeing memory")
}

// sharedSums is the scratch memory that the calls on all queues of a device take in turn.
type sharedSums struct {
	scratch
	launching sync.Mutex
	done      handle // an event, which follows the latest call's launches
}

// lend is a [device.Lender].
func (q Queue) lend(bytes int, use func(device.Ptr) error) error {
	s := &q.device.sums
	s.launching.Lock()
	defer s.launching.Unlock()
	if err := q.device.do(func() error { return s.await(q.stream, bytes) }); err != nil {
		return err
	}
	return cmp.Or(use(s.ptr), q.device.do(func() error { return cu.eventRecord(s.done, q.stream).of("recording an event") }))
}

// await holds a stream back until so many bytes are free for it.
func (s *sharedSums) await(stream handle, bytes int) error {
	if s.done == 0 {
		if err := cu.eventCreate(&s.done, untimed).of("making an event"); err != nil {
			return err
		}
	}
	if bytes <= s.bytes {
		return cu.streamWaitEvent(stream, s.done, 0).of("ordering two queues")
	}
	if err := cu.eventSynchronize(s.done).of("waiting for the device"); err != nil {
		return err
	}
	return s.grow(bytes)
}

func (s *sharedSums) release() error {
	if s.done == 0 {
		return nil
	}
	return cmp.Or(cu.eventSynchronize(s.done).of("waiting for the device"), s.free(), cu.eventDestroy(s.done).of("destroying an event"))
}
