package device

import (
	"cmp"
	"fmt"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/ints"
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
	partWinners
	partMask
	partCount
)

// An nmsPlan is what follows from the shape of the scores.
type nmsPlan struct {
	batch, boxes, classes int
	candidates, room      int // of an image; the second in whole tiles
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
	p.candidates = p.boxes * p.classes
	if bestClass {
		p.candidates = min(p.candidates, p.boxes)
	}
	p.room = max(ints.CeilDiv(p.candidates, tile), 1) * tile
	p.band = min(p.room, longestBand)
	if int64(p.batch) > mostRoom/int64(p.room) {
		return nmsPlan{}, fmt.Errorf("%w: %s is %v, want at most %d candidates in all", kernels.ErrSize, scores.Name, scores.Shape, int64(mostRoom))
	}
	for part, bytes := range [...]int{
		partCounts: scratchUnit, partEntries: p.room * 2 * size, partSpare: p.room * 2 * size, partRectangles: p.room * 4 * size,
		partLabels: p.room * 8, partRivals: p.room * 4, partWinners: p.room * 4, partMask: p.band * p.band / 8,
	} {
		p.offsets[part] = p.bytes
		p.bytes += p.batch * bytes
	}
	return p, nil
}

// An nmsRun launches the steps of one call, and keeps the first error.
type nmsRun struct {
	NMSCall
	nmsPlan
	queue                Queue
	most, quota          int // boxes to keep: in an image, and of a class
	parts, input, output []any
	err                  error
}

// run launches every step that the most candidates could need.
func (c NMSCall) run(q Queue, p nmsPlan) error {
	rows, places := c.Out.Indices.Shape[1], [3]int{0, p.classes, 1}
	r := nmsRun{NMSCall: c, nmsPlan: p, queue: q, most: min(rows, p.room, cmp.Or(c.Options.MaxOutput, rows)), quota: min(c.Options.MaxPerClass, p.room)}
	for _, offset := range p.offsets {
		r.parts = append(r.parts, c.Scratch.Ptr+Ptr(offset))
	}
	r.input = []any{rowsOf(c.Boxes).Array, rowsOf(c.Scores).Array, rowsOf(c.Classes).Array,
		min(p.boxes, p.boxes*p.classes), Divisor(max(p.classes, 1)), int(c.Options.Format)}
	for _, result := range c.Out.all() {
		r.output = append(r.output, rowsOf(result).Array)
	}
	if c.Packed {
		places = [3]int{c.Boxes.Shape[2] * p.boxes, 1, p.boxes}
	}
	r.output = append(r.output, rows, places)

	oneBand := p.room == p.band
	if oneBand {
		r.rank()
	} else {
		r.sort()
	}
	switch {
	case c.Decay != nil:
		r.step(forShape("soft", c.Options.Format), 1, 1, r.input, c.Decay.Sigma, c.Decay.IoU, c.minScore(), r.quota)
	case !oneBand && (c.Options.MinScore != nil || r.most < p.candidates): // most bands may have no work
		r.suppress(0, false)
		r.step(forShape("rest", c.Options.Format), ints.CeilDiv(2*largeDevice, p.batch), 1, r.input, r.pruneParts(p.room), c.IoU, r.quota)
	default:
		for start := 0; start < p.room; start += p.band {
			r.suppress(start, oneBand)
		}
	}
	if c.Decay != nil || !oneBand {
		r.step("gather", max(ints.CeilDiv(rows, tile), 1), 1, r.input, r.output)
	}
	return r.err
}

// step launches x by y blocks for each image.
func (r *nmsRun) step(name string, x, y int, args ...any) {
	if r.err == nil {
		r.err = r.queue.Run(r.Scores.Elem.Kernel("nms_"+name), x*r.batch, y, r.batch, r.room, r.band, r.most, r.parts, args)
	}
}

// rank orders an image of one band. Each block reads all its scores, so there are more of them
// only while the device has room.
func (r *nmsRun) rank() {
	share := 32 // candidates for a block
	for share < tile && r.batch*ints.CeilDiv(r.candidates, share) > largeDevice {
		share *= 2
	}
	r.step("rank", max(ints.CeilDiv(r.candidates, share), 1), 1, r.input, r.minScore(), r.Options.BestClass, share)
}

// sort orders any image. Soft NMS needs its candidates only listed.
func (r *nmsRun) sort() {
	r.err = r.queue.Zero(Int64, r.Scratch.Ptr, 2*r.batch) // the counts, and those of rest's tasks
	r.step("filter", r.room/tile, 1, r.input, r.minScore(), r.Options.BestClass)
	if r.Decay == nil {
		r.step("sort", ints.CeilDiv(r.room, runLength), 1)
		for length := runLength; length < r.room; length *= 2 {
			r.step("merge", r.room/tile, 1, length)
			r.parts[partEntries], r.parts[partSpare] = r.parts[partSpare], r.parts[partEntries]
		}
	}
	r.step("arrange", r.room/tile, 1, r.input)
}

// suppress takes the band that begins at start.
func (r *nmsRun) suppress(start int, gathers bool) {
	length, side := max(min(r.band, r.candidates-start), 1), tile/2
	if start > 0 {
		r.step(forShape("prune", r.Options.Format), ints.CeilDiv(length, tile), r.pruneParts(start), r.input, start, r.IoU, r.quota)
	}
	if squares := ints.CeilDiv(length, side); r.batch*squares*(squares+1)/2 < largeDevice { // smaller ones fill the device
		side /= 2
	}
	squares := 2 * ints.CeilDiv(length, 2*side) // along an edge of the triangle, whose rows go in pairs
	r.step(forShape("mask", r.Options.Format), squares+1, squares/2, r.input, start, squares, side, r.IoU)
	r.step("reduce", 1, 1, r.input, start, r.quota, r.output, gathers)
}

// pruneParts is how many blocks share out the boxes that are kept from so many candidates.
func (r *nmsRun) pruneParts(candidates int) int {
	return max(1, min(ints.CeilDiv(min(candidates, r.most), 32), pruneBlocks))
}

// forShape returns the name of a kernel's instance for boxes of a format, less its type.
func forShape(name string, f kernels.BoxFormat) string {
	return name + map[kernels.BoxFormat]string{kernels.CXCYWHA: "_rotated", kernels.XYZXYZ: "_volume"}[f]
}
