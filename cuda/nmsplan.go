//go:build cuda

package cuda

import (
	"cmp"
	"fmt"

	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/launch"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// The sizes of nms.cu, which explains the launches.
const (
	tile        = launch.Threads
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

// planNMS lays out the scratch memory for scores of size bytes each.
func planNMS(scores check.Array, size int) (nmsPlan, error) {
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
	p.room = max(launch.Blocks(p.boxes*p.classes, tile), 1) * tile
	p.band = min(p.room, longestBand)
	if p.batch > mostRoom/p.room {
		return nmsPlan{}, fmt.Errorf("%w: %s is %v, want at most %d candidates in all", kernels.ErrSize, scores.Name, scores.Shape, mostRoom)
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
func (c suppression) run(q Queue, p nmsPlan) error {
	rows := c.indices().Shape[1]
	most := min(rows, p.room, cmp.Or(c.options.MaxOutput, rows))
	quota := min(c.options.MaxPerClass, p.room)
	parts := make([]any, partCount)
	for part, offset := range p.offsets {
		parts[part] = c.scratch.Ptr + cu.DevicePtr(offset)
	}
	input := []any{rowsOf(c.boxes).Array, rowsOf(c.scores).Array, rowsOf(c.classes).Array,
		min(p.boxes, p.boxes*p.classes), max(p.classes, 1), int(c.options.Format)}
	var output []any
	for _, result := range c.results {
		output = append(output, rowsOf(result).Array)
	}

	err := q.clear(rowsOf(ViewOf[float32](c.scratch.Ptr, 1, p.batch, 2).describe("counts")))
	step := func(name string, x, y int, args ...any) {
		if err == nil {
			err = launch.Queue(q).Run(launch.Named("nms_"+name, c.scores.Size), x*p.batch, y, p.batch, p.room, p.band, most, parts, args)
		}
	}
	step("filter", p.room/tile, 1, input, c.minScore())
	step("sort", launch.Blocks(p.room, runLength), 1)
	for length := runLength; length < p.room; length *= 2 {
		step("merge", p.room/tile, 1, length)
		parts[partEntries], parts[partSpare] = parts[partSpare], parts[partEntries]
	}
	step("arrange", p.room/tile, 1, input)
	for start := 0; start < p.room && most > 0; start += p.band {
		tiles := min(p.band, p.room-start) / tile
		if start > 0 {
			step("prune", tiles, min(launch.Blocks(min(start, most), tile), pruneBlocks), start, c.iou, quota)
		}
		step("mask", tiles, tiles, start, c.iou)
		step("reduce", 1, 1, start, quota)
	}
	step("gather", max(launch.Blocks(rows, tile), 1), 1, input, output, rows)
	return err
}
