package train

import (
	"slices"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/graph/op"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// This file launches the kernels of kernels/ptx/adam.cu.

const (
	slotsInLaunch = 64
	chunk         = 8 * device.Threads // elements of one block
	partBytes     = 16                 // that a block of squares writes
)

// A slot is a Slot of adam.cu.
type slot struct {
	weight, values device.Ptr
	count, tag     int
}

// inLaunches calls launch for each set of slots, with its number of blocks and of elements.
func inLaunches(slots []slot, launch func(parameters []any, blocks, elements int) error) error {
	for some := range slices.Chunk(slots, slotsInLaunch) {
		parameters, blocks, elements := []any{}, 0, 0
		for _, s := range slices.Concat(some, make([]slot, slotsInLaunch-len(some))) {
			parameters = append(parameters, s.weight, s.values, s.count, s.tag)
			blocks, elements = blocks+ints.CeilDiv(s.count, chunk), elements+s.count
		}
		if err := launch(parameters, blocks, elements); err != nil {
			return err
		}
	}
	return nil
}

func (judge) Needs(in []op.Form) (needs op.Needs) {
	for _, f := range in {
		needs.Scratch += partBytes * ints.CeilDiv(f.Size(), chunk)
	}
	return needs
}

func (k judge) Launch(c op.Args) error {
	slots, loss, parts := make([]slot, len(c.In)), c.Last(), 0
	for i, t := range c.In {
		if slots[i] = (slot{values: t.Ptr, count: t.Size()}); i < k.gradients {
			slots[i].tag = 1
		}
	}
	err := inLaunches(slots, func(parameters []any, blocks, _ int) error {
		first := c.Scratch.Ptr + device.Ptr(parts*partBytes)
		parts += blocks
		return c.Queue.Run(loss.Elem().Kernel("squares"), blocks, 1, first, parameters)
	})
	if err != nil {
		return err
	}
	return c.Queue.Run(loss.Elem().Kernel("verdict"), 1, 1, c.Out[0].Ptr, loss.Ptr, c.Scratch.Ptr, parts)
}

func (k adamW) Launch(c op.Args) error {
	slots := make([]slot, len(k.groups))
	for i, group := range k.groups {
		slots[i] = slot{c.Out[i].Ptr, c.In[i].Ptr, c.Out[i].Size(), group}
	}
	elem, moments := c.Out[0].Elem(), c.Out[len(slots)].Ptr
	return inLaunches(slots, func(parameters []any, blocks, elements int) error {
		first := moments
		moments += device.Ptr(2 * elements * elem.Size())
		return c.Queue.Run(elem.Kernel("adam"), blocks, 1, first, c.In[len(slots)].Ptr, c.Last().Ptr, parameters)
	})
}
