//go:build emulator

package main

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/testkit/emulator"
)

// A job is the launches that a real plan makes, and the emulated memory that they work on.
type job struct {
	device.Launches
	gpu       *gpu.Device
	workspace device.Workspace
	err       error
}

func (j *job) queue() device.Queue { return device.Queue{Launcher: &j.Launches} }

// reserve returns memory that holds the values, or zeros for nil.
func (j *job) reserve(bytes int, values func(int) float32) (ptr device.Ptr) {
	if j.workspace == nil && j.err == nil {
		if j.gpu, j.err = gpu.Open(0); j.err == nil {
			j.workspace, j.err = device.Open(j.gpu)
		}
	}
	data := make([]float32, bytes/4+1)
	for i := 0; i < len(data) && values != nil; i++ {
		data[i] = values(i)
	}
	if j.err == nil {
		ptr, j.err = j.workspace.Alloc(bytes)
	}
	if j.err == nil {
		j.err = j.workspace.Upload(ptr, unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), bytes))
	}
	return ptr
}

// close frees the memory, and returns the job's first error.
func (j *job) close() error { return cmp.Or(j.err, j.gpu.Close()) }

func array[T any](j *job, values func(int) float32, shape ...int) device.Arg {
	elem, n := reflect.TypeFor[T](), product(shape)
	return device.ArgOf(elem, j.reserve(n*int(elem.Size()), values), n, shape, nil)
}

func product(lengths []int) int {
	n := 1
	for _, length := range lengths {
		n *= length
	}
	return n
}

// A step is a launch with what some of its blocks executed.
type step struct {
	device.Launch
	resources
	emulator.Profile
	issued float64 // by all warps of the launch
}

func blocks(l device.Launch) int { return product(l.Grid[:]) }

// A depth is how many blocks of a launch are run, when it has too many to run all.
type depth int

const (
	oneBlock   depth = 1
	someBlocks depth = 3
	allBlocks  depth = math.MaxInt32
)

// run runs the job and closes it.
func (j *job) run(a assembler, d depth) (steps []step, err error) {
	for i := 0; i < len(j.Launches) && j.err == nil; i++ {
		s := step{Launch: j.Launches[i]}
		if s.resources, j.err = a.resources(s.Kernel); j.err == nil {
			s.Profile = emulator.Sample(int(d), func() { j.err = j.launch(s.Launch) })
		}
		s.issued = float64(s.Instructions) * float64(blocks(s.Launch)) / float64(s.Blocks)
		steps = append(steps, s)
	}
	return steps, j.close()
}

func (j *job) launch(l device.Launch) error {
	program, err := j.workspace.Prepare(func(q device.Queue) error { return q.Launch(l) }, nil)
	if err != nil {
		return fmt.Errorf("%s: %w", l.Kernel, err)
	}
	return program.Run(nil)
}
