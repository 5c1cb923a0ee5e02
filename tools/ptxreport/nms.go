//go:build emulator

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/gorgonia-spatial/spatial/internal/device"
)

// clustered returns boxes in groups of about 20, as a detector gives them, and their scores.
func clustered(n int) (boxes, scores []float32) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range n {
		group := rand.New(rand.NewPCG(uint64(rng.IntN(n/20+1)), 3))
		x, y, side := 2000*group.Float32(), 2000*group.Float32(), 20+80*group.Float32()
		for _, corner := range []float32{x, y, x + side, y + side} {
			boxes = append(boxes, corner+side*(rng.Float32()-0.5)/3)
		}
		scores = append(scores, rng.Float32())
	}
	return boxes, scores
}

const nmsThreshold = 0.5

func nmsJob(n int) *job {
	j, c := &job{}, device.NMSCall{IoU: nmsThreshold}
	from := func(values []float32) func(int) float32 { return func(i int) float32 { return values[i%len(values)] } }
	boxes, scores := clustered(n)
	c.Out.Indices = array[int64](j, nil, 1, n)
	c.Boxes, c.Scores = array[float32](j, from(boxes), 1, n, 4), array[float32](j, from(scores), 1, n)
	if c.Scratch.Bytes, j.err = device.NMSScratch(device.Float32, c.Scores.Shape); j.err == nil {
		c.Scratch.Ptr = j.reserve(c.Scratch.Bytes, noise)
		j.err = j.queue().NMS(c)
	}
	return j
}

func (r *report) suppression() {
	const small, fewLaunches, few = 1000, 3, 4096
	r.table("NMS", "Row", "Boxes", "Launches", "Blocks")
	for _, n := range []int{small, few, 6000, 30000} {
		r.row(fmt.Sprint("nms-", n), func() ([]any, error) {
			j := nmsJob(n)
			return []any{n, r.atMost(float64(len(j.Launches)), choose(n <= few, fewLaunches, 0)), j.blocks()}, j.close()
		})
	}
	r.table("NMS of 1,000 boxes, run whole", "Row", "Kernel", "Registers", "Spills", "Shared bytes", "Blocks", "Longest warp", "Barriers a block")
	r.steps("nms-steps", func() *job { return nmsJob(small) }, allBlocks, func(s step) []any {
		least := choose(strings.Contains(s.Kernel, "mask"), multiprocessors, 0)
		return []any{s.Kernel, r.atMost(float64(s.registers), 64), r.spills(s), s.shared, r.atLeast(float64(s.Blocks), least), r.atMost(float64(s.LongestWarp), 2300), s.Barriers / s.Blocks}
	})
}

func (j *job) blocks() (sum int) {
	for _, l := range j.Launches {
		sum += blocks(l)
	}
	return sum
}
