package device

import (
	"cmp"
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// The sizes of nms.cu, which explains the launches.
const (
	tile        = Threads
	runLength   = 4 * tile
	longestBand = 16 * tile
)

const (
	scratchUnit = 32      // bytes; each part of the scratch memory is a whole number of them
	mostRoom    = 1 << 36 // candidates in a batch: more than a device holds, and few enough blocks for a launch
	pruneBlocks = 32      // that share out the kept boxes, for each tile of a band
)

// The parts of the scratch memory, in the order of WORK in nms.cu.
const (
	partCounts = iota
	partEntries
	partSpare
	partRectangles
	partLabels
	partRivals
	partDropped
	partWinners
	partMask
	partCount
)

// An nmsPlan is what follows from the shape of the scores.
type nmsPlan struct {
	batch, boxes, classes int
	room                  int // an image's candidates, rounded up to whole tiles
	band                  int
	offsets               [partCount]int
	bytes                 int
}

// planNMS lays out the scratch memory for the scores.
func planNMS(scores Arg, bestClass bool) (nmsPlan, error) {
	if rank := len(scores.Shape); rank != 2 && rank != 3 {
		return nmsPlan{}, wrongShape(scores, "(B,N) or (B,N,C)")
	}
	p := nmsPlan{batch: scores.Shape[0], boxes: scores.Shape[1], classes: 1}
	if len(scores.Shape) == 3 {
		p.classes = scores.Shape[2]
	}
	if err := cmp.Or(scores.Readable(), check.Candidates(p.boxes, p.classes)); err != nil {
		return nmsPlan{}, err
	}
	size := scores.Elem.Size()
	candidates := p.boxes * p.classes
	if bestClass {
		candidates = min(candidates, p.boxes)
	}
	p.room = max(Blocks(candidates, tile), 1) * tile
	p.band = min(p.room, longestBand)
	if int64(p.batch) > mostRoom/int64(p.room) {
		return nmsPlan{}, fmt.Errorf("%w: %s is %v, want at most %d candidates in all", kernels.ErrSize, scores.Name, scores.Shape, int64(mostRoom))
	}
	for part, bytes := range [...]int{
		partCounts: scratchUnit, partEntries: p.room * 2 * size, partSpare: p.room * 2 * size, partRectangles: p.room * 4 * size,
		partLabels: p.room * 8, partRivals: p.room * 4, partDropped: p.room / 8, partWinners: p.room * 4, partMask: p.band * p.band / 8,
	} {
		p.offsets[part] = p.bytes
		p.bytes += p.batch * bytes
	}
	return p, nil
}

// run launches every step that the most candidates could need.
func (c NMSCall) run(q Queue, p nmsPlan) error {
	rows := c.Out.Indices.Shape[1]
	most := min(rows, p.room, cmp.Or(c.Options.MaxOutput, rows))
	quota := min(c.Options.MaxPerClass, p.room)
	parts := make([]any, partCount)
	for part, offset := range p.offsets {
		parts[part] = c.Scratch.Ptr + Ptr(offset)
	}
	input := []any{rowsOf(c.Boxes).Array, rowsOf(c.Scores).Array, rowsOf(c.Classes).Array,
		min(p.boxes, p.boxes*p.classes), max(p.classes, 1), int(c.Options.Format)}
	var output []any
	for _, result := range c.Out.all() {
		output = append(output, rowsOf(result).Array)
	}

	err := q.clear(layout{Array{Ptr: c.Scratch.Ptr, Elem: Float32, Step: [3]int{1, 2}}, Matrices(1, p.batch, 2)}) // the counts
	step := func(name string, x, y int, args ...any) {
		if err == nil {
			err = q.Run(c.Scores.Elem.Kernel("nms_"+name), x*p.batch, y, p.batch, p.room, p.band, most, parts, args)
		}
	}
	step("filter", p.room/tile, 1, input, c.minScore(), c.Options.BestClass)
	if c.Decay != nil {
		step("arrange", p.room/tile, 1, input)
		step(forShape("soft", c.Options.Format), 1, 1, input, c.Decay.Sigma, c.Decay.IoU, c.minScore(), quota)
	} else {
		step("sort", Blocks(p.room, runLength), 1)
		for length := runLength; length < p.room; length *= 2 {
			step("merge", p.room/tile, 1, length)
			parts[partEntries], parts[partSpare] = parts[partSpare], parts[partEntries]
		}
		step("arrange", p.room/tile, 1, input)
		for start := 0; start < p.room && most > 0; start += p.band {
			tiles := min(p.band, p.room-start) / tile
			if start > 0 {
				step(forShape("prune", c.Options.Format), tiles, min(Blocks(min(start, most), tile), pruneBlocks), input, start, c.IoU, quota)
			}
			step(forShape("mask", c.Options.Format), tiles, tiles, input, start, c.IoU)
			step("reduce", 1, 1, start, quota)
		}
	}
	places := [3]int{0, p.classes, 1}
	if c.Packed {
		places = [3]int{c.Boxes.Shape[2] * p.boxes, 1, p.boxes}
	}
	step("gather", max(Blocks(rows, tile), 1), 1, input, output, rows, places)
	return err
}

// forShape returns the name of a kernel's instance for boxes of a format, less its type.
func forShape(name string, f kernels.BoxFormat) string {
	return name + map[kernels.BoxFormat]string{kernels.CXCYWHA: "_rotated", kernels.XYZXYZ: "_volume"}[f]
}
