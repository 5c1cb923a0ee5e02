package main

import (
	"fmt"
	"math"
	"reflect"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/tools/ptxreport/sass"
)

// A job is the launches that a real plan makes, and the arrays that they work on.
type job struct {
	device.Launches
	arrays []func(i int) float32 // their first values; nil for zeros
	err    error
}

// Array number i starts at (i+1) << arrayBits.
const arrayBits = 32

func (j *job) queue() device.Queue { return device.Queue{Launcher: &j.Launches} }

func (j *job) reserve(values func(int) float32) device.Ptr {
	j.arrays = append(j.arrays, values)
	return device.Ptr(uint64(len(j.arrays)) << arrayBits)
}

func array[T any](j *job, values func(int) float32, shape ...int) device.Arg {
	return device.ArgOf(reflect.TypeFor[T](), j.reserve(values), product(shape), shape, nil)
}

func product(lengths []int) int {
	n := 1
	for _, length := range lengths {
		n *= length
	}
	return n
}

func (j *job) memory() *sass.Memory {
	return &sass.Memory{Initial: func(address uint64) uint32 {
		if i := int(address>>arrayBits) - 1; i >= 0 && i < len(j.arrays) && j.arrays[i] != nil {
			return math.Float32bits(j.arrays[i](int(uint32(address) / 4)))
		}
		return 0
	}}
}

// A step is a launch with what its blocks issue.
type step struct {
	device.Launch
	*kernel
	issued  float64     // by all warps of the launch
	busiest sass.Counts // of the blocks that were run
	working int         // those among them that issue at least a quarter as much
}

func blocks(l device.Launch) int { return product(l.Grid[:]) }

// A depth is how many blocks of a launch are run, when it has too many to run all.
type depth int

const (
	oneBlock   depth = 1
	someBlocks depth = 3
	allBlocks  depth = math.MaxInt32
)

// run runs the job's machine code, in the middle of equal shares of each launch's blocks.
// With someBlocks, a small launch before the last is run whole, as it may prepare for the next.
func (j *job) run(a *assembler, memory *sass.Memory, d depth) ([]step, error) {
	const small = 132
	steps := make([]step, len(j.Launches))
	for i, l := range j.Launches {
		k, err := a.kernel(l.Kernel)
		if err != nil {
			return nil, err
		}
		taken := min(blocks(l), int(d))
		if d == someBlocks && i+1 < len(steps) && blocks(l) <= small {
			taken = blocks(l)
		}
		steps[i] = step{Launch: l, kernel: k}
		if err := steps[i].run(memory, taken); err != nil {
			return nil, fmt.Errorf("%s: %w", l.Kernel, err)
		}
	}
	return steps, j.err
}

func (s *step) run(memory *sass.Memory, taken int) error {
	launch, issued := sass.Launch{Kernel: s.code, Grid: s.Grid, Block: s.Block, Args: s.Args, Memory: memory}, make([]int, taken)
	share := float64(blocks(s.Launch)) / float64(taken)
	for i := range issued {
		counts, err := launch.Run(int((float64(i) + 0.5) * share))
		if err != nil {
			return err
		}
		if issued[i] = counts.All; counts.All > s.busiest.All {
			s.busiest = counts
		}
	}
	for _, n := range issued {
		if s.issued += float64(n) * share; 4*n >= s.busiest.All {
			s.working++
		}
	}
	return nil
}
