package lenientjpeg

// A huffman table has counts[i] codes of i+1 bits, which stand for the values in order.
type huffman struct{ counts, values []byte }

// A bitReader reads the coded blocks between two markers. Past their end it gives zeros.
type bitReader struct {
	data         []byte
	current      byte
	left         int // bits of current
	dry, garbled bool
}

func (r *bitReader) bit() int {
	if r.left == 0 {
		r.current, r.left = r.next(), 8
	}
	r.left--
	return int(r.current >> r.left & 1)
}

func (r *bitReader) next() byte {
	switch data := r.data; {
	case len(data) > 0 && data[0] != 0xff:
		r.data = data[1:]
		return data[0]
	case len(data) > 1 && data[1] == 0: // how 0xff is written, so that it is no marker
		r.data = data[2:]
		return 0xff
	}
	r.dry = true
	return 0
}

func (r *bitReader) bits(n int) (v int) {
	for range n {
		v = v<<1 | r.bit()
	}
	return v
}

// signed reads a number of n bits, of which the lower half are the negative ones.
func (r *bitReader) signed(n int) int {
	v := r.bits(n)
	if 2*v < 1<<n {
		v -= 1<<n - 1
	}
	return v
}

// symbol reads a code, and returns its value's two halves.
func (r *bitReader) symbol(h *huffman) (high, low int) {
	code, index := 0, 0 // counted from the first code of the present length, and its value
	for _, count := range h.counts {
		if code = code<<1 | r.bit(); code < int(count) {
			return int(h.values[index+code] >> 4), int(h.values[index+code] & 15)
		}
		code, index = code-int(count), index+int(count)
	}
	r.garbled = true
	return 0, 0
}
