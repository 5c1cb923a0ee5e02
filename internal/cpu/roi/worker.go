package roi

// A worker is the memory of one goroutine.
type worker[T Float] struct {
	*plan[T]
	builder builder[T]
	kept    taps[T] // holds stencils of the plan

	loaded block // whose pixels are packed
	pixels []T   // the packed block
	// bins and gradients have the block's channels of one box, interleaved.
	bins, gradients []T
	memory          [3][]T
}

func (w *worker[T]) start() {
	w.builder.sizes, w.builder.options, w.builder.step = &w.Sizes, &w.Options, w.source.step
	w.kept.reset()
	w.loaded = block{}
	n := w.Out[0] * w.Out[1] * w.Out[2] * w.width
	w.bins, w.gradients = aligned(&w.memory[0], n), aligned(&w.memory[1], n)
	if w.packed {
		w.builder.step = [3]int{w.width, w.width * w.In[0], w.width * w.In[0] * w.In[1]}
	}
}

// stencilOf returns stencil i of box k, which lasts until the next call.
func (w *worker[T]) stencilOf(k, i int) *stencil[T] {
	if at := k*w.perBox + i; at < len(w.stencils) && w.stencils[at].rows.ends != nil {
		return &w.stencils[at]
	}
	if w.perBox == 1 {
		i = value
	}
	return w.builder.build(&w.boxes[k], i)
}

func (w *worker[T]) allocatePixels() { w.pixels = aligned(&w.memory[2], w.source.pixels()*w.width) }

// load makes a block of the source ready for pool.
func (w *worker[T]) load(b block) {
	if w.packed && w.loaded != b {
		w.allocatePixels()
		w.source.pack(w.pixels, w.width, b)
		w.loaded = b
	}
}

// pool applies a stencil to the loaded block, into w.bins.
func (w *worker[T]) pool(b block, s *stencil[T], ahead []T) {
	if w.packed {
		w.Pool(w.bins, w.pixels, s.rows.ends, s.rows.offsets, s.rows.weights, s.columns.ends, s.columns.offsets, s.columns.weights, w.width, ahead)
		return
	}
	for c := range b.channels {
		poolPlane(w.bins[c:], w.width, w.source.from(b)[c*w.source.channel:], s)
	}
}

// spread adds the transpose of a stencil, applied to w.gradients, to a block.
func (w *worker[T]) spread(b block, s *stencil[T], ahead []T) {
	if w.packed {
		w.Spread(w.gradients, w.pixels, s.rows.ends, s.rows.offsets, s.rows.weights, s.columns.ends, s.columns.offsets, s.columns.weights, w.width, ahead)
		return
	}
	for c := range b.channels {
		spreadPlane(w.gradients[c:], w.width, w.source.from(b)[c*w.source.channel:], s)
	}
}

// product returns the sum of w.bins times w.gradients.
func (w *worker[T]) product(b block) (sum float64) {
	if w.packed {
		const terms = 2048 // in T, at a time
		for i := 0; i < len(w.bins); i += terms {
			sum += float64(w.Dot(w.bins[i:min(i+terms, len(w.bins))], w.gradients[i:]))
		}
		return sum
	}
	for i := 0; i < len(w.bins); i += w.width {
		for c, v := range w.bins[i:][:b.channels] {
			sum += float64(v) * float64(w.gradients[i+c])
		}
	}
	return sum
}

// poolPlane is pool on one channel, whose bins are a step apart.
func poolPlane[T Float](bins []T, step int, pixels []T, s *stencil[T]) {
	at, rowStart := 0, 0
	for _, rowEnd := range s.rows.ends {
		offsets, weights, columnStart := s.rows.offsets[rowStart:rowEnd], s.rows.weights[rowStart:rowEnd], 0
		for _, columnEnd := range s.columns.ends {
			sum := 0.0
			for j := columnStart; j < columnEnd; j++ {
				column, line := pixels[s.columns.offsets[j]:], 0.0
				for i, offset := range offsets {
					line += float64(weights[i] * column[offset])
				}
				sum += float64(s.columns.weights[j]) * line
			}
			bins[at], at, columnStart = T(sum), at+step, columnEnd
		}
		rowStart = rowEnd
	}
}

// spreadPlane is spread on one channel.
func spreadPlane[T Float](bins []T, step int, pixels []T, s *stencil[T]) {
	at, rowStart := 0, 0
	for _, rowEnd := range s.rows.ends {
		offsets, weights, columnStart := s.rows.offsets[rowStart:rowEnd], s.rows.weights[rowStart:rowEnd], 0
		for _, columnEnd := range s.columns.ends {
			for j := columnStart; j < columnEnd; j++ {
				column, g := pixels[s.columns.offsets[j]:], s.columns.weights[j]*bins[at]
				for i, offset := range offsets {
					column[offset] += weights[i] * g
				}
			}
			at, columnStart = at+step, columnEnd
		}
		rowStart = rowEnd
	}
}
