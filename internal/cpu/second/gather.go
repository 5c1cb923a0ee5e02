package second

import "math"

// gather writes the gradients of the guide and of incoming. A job is a span of one of the
// guide's items, for all the items of the batch that it serves.
func (p *pass[T]) gather() {
	p.run(p.guides*p.spans(), func(w *worker[T], job int) {
		guide := job / p.spans()
		w.moveTo(job % p.spans())
		w.placeLast(guide)
		w.locate(guide, p.DGuide != nil)
		for k := range w.taps() {
			clear(w.tap[k].moment[:w.n])
		}
		first, end := p.itemsOf(guide, p.guides)
		for item := first; item < end; item++ {
			for channel := range p.Channels {
				w.read(item, channel)
			}
		}
		if p.DGuide != nil {
			w.writeGuideGradient(guide)
		}
	})
}

// read adds a channel to the taps' moments, and writes its slope along the direction.
func (w *worker[T]) read(item, channel int) {
	plane, slope := w.Source[(item%w.sources*w.Channels+channel)*w.plane:][:w.plane], w.slope[:w.n]
	clear(w.incoming[copy(w.incoming[:], w.inOutput(w.Incoming, item, channel)):w.n])
	clear(slope)
	for k := range w.taps() {
		t := &w.tap[k]
		w.ReadTap(slope, t.moment[:], plane, t.offset[:], t.inside[:], t.change[:], w.incoming[:], T(w.FillOf(channel)))
	}
	if w.DIncoming != nil {
		w.setWhereNaN(slope, math.NaN())
		copy(w.inOutput(w.DIncoming, item, channel), slope)
	}
}

// writeGuideGradient weighs the moments by the changes of the taps' slopes.
func (w *worker[T]) writeGuideGradient(item int) {
	for a := range w.Rank {
		clear(w.gradient[a][:w.n])
	}
	for j := range w.tapRows() {
		w.addRow(j)
	}
	for a := range w.Rank {
		gradient := w.gradient[a][:w.count]
		w.setWhereNaN(gradient, math.NaN())
		first, step := w.coordinates(item, a)
		for i, v := range gradient {
			w.DGuide[first+i*step] = v
		}
	}
}

// addRow adds the terms of row j of the taps, which it first sums along x.
func (w *worker[T]) addRow(j int) {
	x, n := &w.along[0], w.n
	for i, factors := range [...]*[4]row[T]{&x.weight, &x.change, &x.slope, &x.slopeChange} {
		clear(w.sums[i][:n])
		for k := 0; k < w.width; k += 2 {
			taps := w.tap[j*w.width+k:]
			w.AddWeighed(w.sums[i][:n], factors[k][:], taps[0].moment[:], factors[k+1][:], taps[1].moment[:])
		}
	}
	value, valueChange, slope, slopeChange := w.sums[0][:], w.sums[1][:], w.sums[2][:], w.sums[3][:]
	weight, change := w.across(j)
	w.AddWeighed(w.gradient[0][:n], change, slope, weight, slopeChange)
	k := [...]int{1: j % w.width, 2: j / w.width}
	for a := 1; a < w.Rank; a++ {
		weight, change = w.along[a].slope[k[a]][:], w.along[a].slopeChange[k[a]][:]
		if w.Rank == 3 {
			other, at := &w.along[3-a], k[3-a]
			w.Mix(w.spare[0][:n], weight, other.change[at][:], change, other.weight[at][:])
			w.Multiply(w.spare[1][:n], weight, other.weight[at][:])
			weight, change = w.spare[1][:], w.spare[0][:]
		}
		w.AddWeighed(w.gradient[a][:n], change, value, weight, valueChange)
	}
}
