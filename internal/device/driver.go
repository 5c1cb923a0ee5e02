// Package device holds the launch plans of the kernels in kernels/ptx: it checks an op's
// arguments, picks a kernel and a grid, and lays out the parameters. It calls no driver
// itself. Packages cuda and cuda/gpu each put one behind the interfaces of this file.
package device

import (
	"errors"
	"reflect"
)

// A Ptr is an address in device memory.
type Ptr uintptr

// A Launch is one start of a kernel. Each parameter takes 8 bytes.
type Launch struct {
	Kernel      string
	Grid, Block [3]int
	Args        []uint64
}

// A Launcher puts launches on a stream, without waiting for them.
type Launcher interface {
	Launch(l Launch) error
}

// A Queue turns ops into launches. Its methods are the plans.
type Queue struct {
	Launcher
	// Lend, unless it is nil, makes every gradient the same on every run.
	Lend Lender
}

// A Lender calls use with device memory that is for the launches of that call alone.
type Lender func(bytes int, use func(Ptr) error) error

// Launches is a Launcher that only lists them.
type Launches []Launch

// Launch appends l.
func (all *Launches) Launch(l Launch) error {
	*all = append(*all, l)
	return nil
}

// A Span is a range of device memory.
type Span struct {
	Ptr   Ptr
	Bytes int
}

// A Workspace is a stream with the memory that its work uses, for one goroutine at a time.
type Workspace interface {
	Alloc(bytes int) (Ptr, error)
	// Upload comes after the work so far. from may be changed once it returns.
	Upload(to Ptr, from []byte) error
	// Download waits for the work so far.
	Download(to []byte, from Ptr) error
	// Prepare makes a program of what plan launches, after which results are downloaded.
	// The program may call plan again, before any run.
	Prepare(plan func(Queue) error, results []Span) (Program, error)
	// Close frees the stream, the memory and the programs.
	Close() error
}

// A Program is launches that are repeated with the same arguments.
type Program interface {
	// Run launches, waits, and fills a slice for each of the program's results.
	Run(results [][]byte) error
}

// A Device gives workspaces. Its method is hidden, so that a public type can be one,
// by embedding a [Source], without exporting anything.
type Device interface {
	workspace() (Workspace, error)
}

// A Source is the function by which a Device makes a workspace.
type Source func() (Workspace, error)

func (s Source) workspace() (Workspace, error) {
	if s == nil {
		return nil, errors.New("the device is not open")
	}
	return s()
}

// Open returns a new workspace of d, or nil if d is nil or a nil pointer, which both
// stand for the CPU.
func Open(d Device) (Workspace, error) {
	if v := reflect.ValueOf(d); d == nil || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, nil
	}
	return d.workspace()
}
