package gpu

import (
	"cmp"
	"sync"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/device"
)

// An uploader has at most mostBuffers pinned buffers, and takes each when it first needs it.
const bufferBytes, mostBuffers = 1 << 20, 32

// An uploader copies through pinned memory, from which CUDA promises not to block. So the host
// fills one buffer while the device reads another. Its methods need the context to be current.
type uploader struct {
	sending sync.Mutex
	buffers []*buffer // the one that was filled last comes last
	side    handle    // a stream on which copies pass a busy one
}

// A buffer holds one piece of a large upload, or several small ones.
type buffer struct {
	pinned  *byte
	landing device.Ptr // where a copy on the side stream waits for its turn
	used    int
	stream  handle // that reads it
	done    handle // an event, which follows those reads
}

// send puts a copy on a stream. from may be changed once it returns.
func (u *uploader) send(stream handle, to device.Ptr, from []byte) error {
	u.sending.Lock()
	defer u.sending.Unlock()
	passes := len(from) >= bufferBytes && cu.streamQuery(stream) == notReady
	for len(from) > 0 {
		n := min(len(from), bufferBytes)
		b, err := u.bufferFor(stream, n)
		if err != nil {
			return err
		}
		at := b.used
		b.used += copy(unsafe.Slice(b.pinned, bufferBytes)[at:], from[:n])
		var r result
		if piece := (*byte)(unsafe.Add(unsafe.Pointer(b.pinned), at)); passes && u.canPass(b) {
			landing := b.landing + device.Ptr(at)
			r = cmp.Or(cu.upload(landing, piece, n, u.side), cu.eventRecord(b.done, u.side),
				cu.streamWaitEvent(stream, b.done, 0), cu.copy(to, landing, n, stream))
		} else {
			r = cu.upload(to, piece, n, stream)
		}
		if err := cmp.Or(r, cu.eventRecord(b.done, stream)).of("copying to the device"); err != nil {
			return err
		}
		to, from = to+device.Ptr(n), from[n:]
	}
	return nil
}

// canPass gets what a copy on the side stream needs. On a full device the copy waits instead.
func (u *uploader) canPass(b *buffer) bool {
	return (u.side != 0 || cu.streamCreate(&u.side, nonBlocking) == 0) && (b.landing != 0 || cu.memAlloc(&b.landing, bufferBytes) == 0)
}

// bufferFor returns one that has room for so many bytes. It waits only if all are in use.
func (u *uploader) bufferFor(stream handle, bytes int) (*buffer, error) {
	count := len(u.buffers)
	if count > 0 {
		if last := u.buffers[count-1]; last.stream == stream && last.used+bytes <= bufferBytes {
			return last, nil
		}
	}
	b := new(buffer)
	if count > 0 && cu.eventQuery(u.buffers[0].done) == 0 {
		b, u.buffers = u.buffers[0], u.buffers[1:]
	} else if count == mostBuffers {
		if err := cu.eventSynchronize(u.buffers[0].done).of("waiting for the device"); err != nil {
			return nil, err
		}
		b, u.buffers = u.buffers[0], u.buffers[1:]
	} else if err := cmp.Or(cu.memHostAlloc(&b.pinned, bufferBytes, 0), cu.eventCreate(&b.done, untimed)).of("pinning memory on the host"); err != nil {
		return nil, cmp.Or(err, b.release())
	}
	b.used, b.stream, u.buffers = 0, stream, append(u.buffers, b)
	return b, nil
}

// release frees all that it can, once the streams have done their copies.
func (u *uploader) release() (err error) {
	for _, b := range u.buffers {
		err = cmp.Or(err, b.release())
	}
	if u.side != 0 {
		err = cmp.Or(err, cu.streamDestroy(u.side).of("destroying a stream"))
	}
	return err
}

func (b *buffer) release() error {
	var r result
	if b.pinned != nil {
		r = cu.memFreeHost(b.pinned)
	}
	if b.landing != 0 {
		r = cmp.Or(r, cu.memFree(b.landing))
	}
	if b.done != 0 {
		r = cmp.Or(r, cu.eventDestroy(b.done))
	}
	return r.of("freeing an upload's buffer")
}
