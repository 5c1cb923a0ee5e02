package parallel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Waking a thread takes longer than many a layer of a small network. So a goroutine that has
// helped with a task stays for a fraction of a millisecond, watching for the next.

// A task is one call of Run.
type task struct {
	queues []Queue
	worker func(q *Queue)
	labels unsafe.Pointer // the caller's, which its helpers take on
	open   sync.RWMutex   // helpers hold it while they work, and the caller takes it for good
	busy   atomic.Int32   // counts them, for a caller that would rather not sleep on the lock
}

// A helper is a goroutine's mailbox, on a cache line of its own.
type helper struct {
	next atomic.Pointer[Queue]
	seat int // of its last task
	_    [48]byte
}

// idle lists the helpers that are watching their mailboxes.
var idle struct {
	sync.Mutex
	helpers []*helper
}

// watch polls until done reports true, or for a fraction of a millisecond. It goes by
// counting, as a test's fake clock would stand still, and lets other goroutines run.
func watch(done func() bool) bool {
	const rounds, polls = 4, 1 << 15
	for range rounds {
		for range polls {
			if done() {
				return true
			}
		}
		runtime.Gosched()
	}
	return false
}

// recruit hands queues to idle helpers, in the order of their last seats, and starts new ones for the rest.
func recruit(queues []Queue) {
	idle.Lock()
	slices.SortFunc(idle.helpers, func(a, b *helper) int { return a.seat - b.seat })
	found := min(len(queues), len(idle.helpers))
	for i, h := range idle.helpers[:found] {
		h.next.Store(&queues[i])
	}
	idle.helpers = slices.Delete(idle.helpers, 0, found)
	idle.Unlock()
	for i := found; i < len(queues); i++ {
		go new(helper).help(&queues[i])
	}
	if found < len(queues) {
		// The scheduler keeps the newest goroutine for this thread, and others
		// take it only after a sleep. Let that one be empty.
		go func() {}()
	}
}

// finish waits for the helpers that are at work, and shuts out those that come late.
func (t *task) finish() {
	watch(func() bool { return t.busy.Load() == 0 })
	t.open.Lock()
}

func (h *helper) help(q *Queue) {
	for q != nil {
		t := q.task
		inTime := t.open.TryRLock()
		if inTime {
			t.busy.Add(1)
			setLabels(t.labels)
			t.worker(q)
		}
		h.seat = q.seat
		stays := h.enlist() // before the caller can go on to its next task
		if inTime {
			t.open.RUnlock()
			t.busy.Add(-1)
		}
		if !stays {
			return
		}
		if !watch(func() bool { return h.next.Load() != nil }) {
			h.resign()
		}
		q = h.next.Swap(nil)
	}
}

// enlist makes h idle, unless every other core has an idle helper already.
func (h *helper) enlist() bool {
	most := runtime.GOMAXPROCS(0) - 1
	idle.Lock()
	defer idle.Unlock()
	if len(idle.helpers) >= most {
		return false
	}
	idle.helpers = append(idle.helpers, h)
	return true
}

// resign ends h's being idle. A task may have come just before.
func (h *helper) resign() {
	idle.Lock()
	defer idle.Unlock()
	idle.helpers = slices.DeleteFunc(idle.helpers, func(other *helper) bool { return other == h })
}
