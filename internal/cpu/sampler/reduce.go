package sampler

import "sync"

// A wave holds the gradients of as many spans as run between two waits. Its
// size bounds the memory of a reduction, whatever the batch.
type wave [1024]matrix

var waves = sync.Pool{New: func() any { return new(wave) }}

// reduce finds the gradient of each of the guide's items, of which there may be
// one for the whole batch. Spans run in parallel, each adding to a zeroed d, and
// are summed in their order.
func (g *mapGuide[T]) reduce(each func(d *matrix, w *worker[T], at span)) {
	items, threads, tiles := g.gradients(), g.threads(), tilesOf[T](&g.Call, g.Batch, false)
	spans := tiles.spans()
	if spans == 0 || items == 0 {
		for item := range items {
			g.setGradient(item, new(matrix))
		}
		return
	}
	parts := waves.Get().(*wave)
	defer waves.Put(parts)
	sum, perItem := new(matrix), spans/items
	for first := 0; first < spans; first += len(parts) {
		count := min(len(parts), spans-first)
		work(threads, count, func(w *worker[T], job int) {
			parts[job] = matrix{}
			each(&parts[job], w, tiles.span(first+job))
		})
		for job := range count {
			sum.add(&parts[job])
			if done := first + job + 1; done%perItem == 0 {
				g.setGradient(done/perItem-1, sum)
				*sum = matrix{}
			}
		}
	}
}
