package roi

import (
	"sync"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/check"
	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
	"github.com/gorgonia-spatial/spatial/internal/parallel"
)

// A Call is what the passes have in common.
type Call[T Float] struct {
	check.RoISizes
	Options
	Numbers View[T] // of the boxes
	Items   []int
}

// offsets returns the function from a box and one of its numbers to their place in v.
func (c *Call[T]) offsets(v View[T]) func(k, number int) int {
	last := len(v.Shape) - 1
	item, row, column := v.stride(0), v.stride(last-1), v.stride(last)
	if c.PerItem == 0 {
		return func(k, number int) int { return k*row + number*column }
	}
	return func(k, number int) int { return k/c.PerItem*item + k%c.PerItem*row + number*column }
}

func (c *Call[T]) item(k int) int {
	if c.PerItem == 0 {
		return c.Items[k]
	}
	return k / c.PerItem
}

// A plan is one pass over the boxes. Its memory is used again by later ones.
type plan[T Float] struct {
	Call[T]
	*loops[T]

	boxes []box
	// order lists the boxes that read anything, item by item. An item's start at starts[item].
	order, starts []int

	source  *array[T]
	packed  bool // whether jobs interleave their block of the source
	width   int  // of a block
	blocks  int  // in an item
	threads int

	// Each box has so many stencils. They are kept if several blocks need them, and there is room.
	perBox   int
	stencils []stencil[T]

	partial []float64 // each block's part of the boxes' gradient
	workers []*worker[T]
}

var idleSingle, idleDouble sync.Pool

func idle[T Float]() *sync.Pool {
	if unsafe.Sizeof(T(0)) == 4 {
		return &idleSingle
	}
	return &idleDouble
}

// newPlan plans a pass that reads or writes source. With derivatives, a box has a stencil for
// each of its numbers.
func newPlan[T Float](c Call[T], source *array[T], derivatives bool) *plan[T] {
	p, ok := idle[T]().Get().(*plan[T])
	if !ok {
		p = new(plan[T])
	}
	p.Call, p.loops, p.source, p.perBox = c, loopsOf[T](), source, 1
	if derivatives {
		p.perBox = c.numbers(c.Rank)
	}
	p.readBoxes()
	p.divide()
	for len(p.workers) < p.threads {
		p.workers = append(p.workers, &worker[T]{plan: p})
	}
	for _, w := range p.workers[:p.threads] {
		w.start()
	}
	p.keepStencils()
	return p
}

func (p *plan[T]) release() {
	p.Call, p.source = Call[T]{}, nil
	idle[T]().Put(p)
}

func (p *plan[T]) readBoxes() {
	p.boxes, p.starts = scratch.Resized(p.boxes, p.Boxes), scratch.Resized(p.starts, p.Batch+2)
	clear(p.starts)
	at, numbers := p.offsets(p.Numbers), make([]float64, p.numbers(p.Rank))
	for k := range p.boxes {
		p.boxes[k] = box{}
		if p.item(k) < 0 {
			continue
		}
		for i := range numbers {
			numbers[i] = float64(p.Numbers.Data[at(k, i)])
		}
		p.boxes[k] = newBox(numbers, unsafe.Sizeof(T(0)) == 4, &p.Sizes, &p.Options)
		if p.boxes[k].share > 0 {
			p.starts[p.item(k)+2]++
		}
	}
	// A counting sort. The cursor of each item is one ahead, and so ends as the next one's start.
	for n := range p.Batch {
		p.starts[n+2] += p.starts[n+1]
	}
	p.order = scratch.Resized(p.order, p.starts[p.Batch+1])
	for k := range p.boxes {
		if p.boxes[k].share > 0 {
			cursor := &p.starts[p.item(k)+1]
			p.order[*cursor] = k
			*cursor++
		}
	}
}

func (p *plan[T]) boxesOf(item int) []int { return p.order[p.starts[item]:p.starts[item+1]] }

// divide chooses the blocks, by the sizes alone, and then the number of threads.
func (p *plan[T]) divide() {
	const (
		mostPacked = 1 << 26 // elements in one worker's copy
		// longestSum is the most terms that are added up in T. In place, sums are float64.
		longestSum = 1 << 14
		packCost   = 0.4 // of copying an element, in reads of one in place
	)
	bins, reads, longest, items := float64(p.Out[0]*p.Out[1]*p.Out[2]), 0.0, 0.0, 0.0
	for _, k := range p.order {
		n := p.boxes[k].reads(&p.Sizes)
		reads, longest = reads+n*float64(p.perBox), max(longest, n/bins)
	}
	for n := range p.Batch {
		items += float64(min(len(p.boxesOf(n)), 1))
	}
	vector, pixels := lanes[T](), float64(p.source.pixels())
	channels := min(p.Channels, mostVectors*vector)
	p.width = ints.RoundUp(channels, vector)
	p.packed = reads*float64(channels-1) > packCost*items*pixels*float64(p.width) &&
		pixels*float64(p.width) <= mostPacked && longest <= longestSum
	work := (reads + float64(p.Boxes)*bins) * float64(p.Channels)
	if p.packed {
		work /= float64(min(channels, vector))
	} else {
		p.width = min(channels, vector)
	}
	p.blocks = (p.Channels + p.width - 1) / p.width
	p.threads = parallel.WorkersUpTo(p.Threads, work+float64(p.Batch*p.Channels)*pixels/64)
}

// block returns one of the blocks of an item.
func (p *plan[T]) block(item, i int) block {
	return block{item, i * p.width, min(p.width, p.Channels-i*p.width)}
}

// run shares jobs among the workers.
func (p *plan[T]) run(jobs int, do func(w *worker[T], job int)) {
	var lock sync.Mutex
	free := p.workers
	parallel.Run(p.threads, jobs, func(q *parallel.Queue) {
		lock.Lock()
		w := free[0]
		free = free[1:]
		lock.Unlock()
		for job := range q.Jobs {
			do(w, job)
		}
	})
}

// read calls visit with each block of the source loaded, and boxes that read it. Where the
// blocks are too few for the threads, an item's boxes are shared out as well.
func (p *plan[T]) read(visit func(w *worker[T], b block, boxes []int)) {
	blocks, parts := p.Batch*p.blocks, 1
	if blocks > 0 && blocks < 2*p.threads {
		parts = p.threads
	}
	p.run(blocks*parts, func(w *worker[T], job int) {
		b, part := p.block(job/parts/p.blocks, job/parts%p.blocks), job%parts
		boxes := p.boxesOf(b.item)
		size := ints.CeilDiv(len(boxes), parts)
		if boxes = boxes[min(part*size, len(boxes)):min((part+1)*size, len(boxes))]; len(boxes) > 0 {
			w.load(b)
			visit(w, b, boxes)
		}
	})
}

func (p *plan[T]) keepStencils() {
	const mostTaps = 1 << 22
	p.stencils = p.stencils[:0]
	if p.blocks == 1 {
		return
	}
	p.stencils = scratch.Resized(p.stencils, p.Boxes*p.perBox)
	clear(p.stencils)
	p.run(len(p.order), func(w *worker[T], job int) {
		k := p.order[job]
		for i := 0; i < p.perBox && len(w.kept.ends)+len(w.kept.offsets) < mostTaps/p.threads; i++ {
			s := w.stencilOf(k, i)
			p.stencils[k*p.perBox+i] = stencil[T]{w.kept.keep(&s.rows), w.kept.keep(&s.columns)}
		}
	})
}
