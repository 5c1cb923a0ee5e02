package gpu

import (
	"cmp"
	"time"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/device"
)

// A Queue is a stream of a device. Its work is done in the order in which it was given.
type Queue struct {
	device *Device
	stream handle
}

// Queue returns the device's own stream, which is ordered with CUDA's default one.
func (d *Device) Queue() Queue {
	if d == nil || d.own == nil {
		return Queue{}
	}
	return d.own.Queue
}

// QueueOn returns a queue on another library's CUstream or cudaStream_t, so that our
// work follows that library's with no wait between. The stream must belong to the device's
// primary context, and stays its owner's. 0 is CUDA's default stream.
//
// A goroutine has no thread of its own, so for CU_STREAM_PER_THREAD the work goes on the
// legacy default stream, which CUDA orders with the streams of all threads.
func (d *Device) QueueOn(stream uintptr) Queue {
	if stream == perThreadStream {
		stream = legacyStream
	}
	return Queue{d, stream}
}

// Wait returns once the queue's work is done, with the error of any kernel that failed.
func (q Queue) Wait() error { return check.Named("Wait", q.device.do(q.wait)) }

// Time waits for the work that f puts on the queue, and returns how long the device took
// over it, by CUDA's events.
func (q Queue) Time(f func() error) (time.Duration, error) {
	var start, end handle
	defer func() {
		_ = q.device.do(func() error { // whatever is wrong has been reported
			for _, event := range []handle{start, end} {
				if event != 0 {
					cu.eventDestroy(event)
				}
			}
			return nil
		})
	}()
	mark := func(event *handle) error {
		return q.device.do(func() error {
			if err := cu.eventCreate(event, 0).of("making an event"); err != nil {
				return err
			}
			return cu.eventRecord(*event, q.stream).of("recording an event")
		})
	}
	if err := mark(&start); err != nil {
		return 0, check.Named("Time", err)
	}
	if err := f(); err != nil {
		return 0, err
	}
	var milliseconds float32
	err := mark(&end)
	if err == nil {
		err = q.device.do(func() error {
			return cmp.Or(cu.eventSynchronize(end), cu.eventElapsedTime(&milliseconds, start, end)).of("waiting for the device")
		})
	}
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), check.Named("Time", err)
}

// wait and startDownload need the context to be current.
func (q Queue) wait() error { return cu.streamSynchronize(q.stream).of("waiting for the device") }

func (q Queue) startDownload(to []byte, from device.Ptr) error {
	if len(to) == 0 {
		return nil
	}
	return cu.download(&to[0], from, len(to), q.stream).of("copying from the device")
}

func (q Queue) download(to []byte, from device.Ptr) error {
	return q.device.do(func() error { return cmp.Or(q.startDownload(to, from), q.wait()) })
}

// A launcher is a Queue as the plans see it.
type launcher Queue

func (l launcher) Launch(launch device.Launch) error {
	return l.device.do(func() error { return Queue(l).launch(launch) })
}

func (q Queue) plans() device.Queue {
	plans := device.Queue{Launcher: launcher(q)}
	if q.device != nil && q.device.deterministic.Load() {
		plans.Lend = q.lend
	}
	return plans
}
