package second

// scatter writes the gradient of the source. A job owns some channels of one of its items, and
// of those a band along the slowest axis. It walks through all the spans that read that item.
func (p *pass[T]) scatter() {
	slowest := p.axes[p.Rank-1]
	parts := (p.workers + p.sources - 1) / p.sources
	bands := min(parts, slowest.length)
	groups := min(parts/bands, p.Channels)
	p.run(p.sources*groups*bands, func(w *worker[T], job int) {
		band, group, source := job%bands, job/bands%groups, job/bands/groups
		own := share{
			channels: [2]int{p.Channels * group / groups, p.Channels * (group + 1) / groups},
			from:     cut(slowest.length, band, bands) * slowest.stride,
			to:       cut(slowest.length, band+1, bands) * slowest.stride,
		}
		item := p.DSource[source*p.Channels*p.plane:]
		for channel := own.channels[0]; channel < own.channels[1]; channel++ {
			clear(item[channel*p.plane:][own.from:own.to])
		}
		first, end := p.itemsOf(source, p.sources)
		for n := first; n < end; n++ {
			for span := range p.spans() {
				w.moveTo(span)
				w.addSpan(item, n, own)
			}
		}
	})
}

// cut returns where part i of so many starts.
func cut(length, i, parts int) int { return int(int64(length) * int64(i) / int64(parts)) }

// A share is a job's part of an item: a range of channels, and one of the pixels in each.
type share struct {
	channels [2]int
	from, to int
}

func (w *worker[T]) addSpan(dSource []T, item int, own share) {
	w.placeLast(item % w.guides)
	if !w.reaches(own) {
		return
	}
	w.locate(item%w.guides, false)
	for k := range w.taps() {
		t := &w.tap[k]
		w.Multiply(t.change[:w.n], t.inside[:], t.change[:])
		w.setWhereNaN(t.change[:w.n], 0)
	}
	for channel := own.channels[0]; channel < own.channels[1]; channel++ {
		band, incoming := dSource[channel*w.plane:][own.from:own.to], w.inOutput(w.Incoming, item, channel)
		for k := range w.taps() {
			addTap(band, own.from, w.tap[k].offset[:], w.tap[k].change[:], incoming)
		}
	}
}

// reaches reports whether a tap of the span may lie in a share, once its last axis is placed.
func (w *worker[T]) reaches(own share) bool {
	for k := range w.width {
		for _, offset := range w.along[w.Rank-1].offset[k][:w.count] {
			if uint(int(offset)-own.from) < uint(own.to-own.from) {
				return true
			}
		}
	}
	return false
}

// addTap adds weight times incoming to the pixels that lie in a band, which starts at an offset.
func addTap[T float](band []T, start int, offset []int32, weight, incoming []T) {
	offset, weight = offset[:len(incoming)], weight[:len(incoming)]
	for i, g := range incoming {
		if at := int(offset[i]) - start; uint(at) < uint(len(band)) && weight[i] != 0 {
			band[at] += weight[i] * g
		}
	}
}
