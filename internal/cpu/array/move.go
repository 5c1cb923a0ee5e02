package array

// Move copies the elements of src at the axes from, fastest first, to those of dst at the axes
// to, which have the same lengths.
//
// It works through matrices made of the two fastest axes, a band of rows at a time. A
// transposed band goes in short runs, so that its rows share the cache lines that they read.
func Move[E any](dst []E, to []Axis, src []E, from []Axis) {
	const band = 32
	if len(to) == 1 {
		to, from = append(to, Axis{Length: 1}), append(from, Axis{Length: 1})
	}
	length, rows := to[0].Length, to[1].Length
	bands, run := blocks(rows, band), length
	if from[0].Stride > 1 {
		run = band
	}
	inPieces(bands*Count(to[2:]), cheap*float64(length*min(rows, band)), func(first, end int) {
		for job := first; job < end; job++ {
			dst, src, top := dst[offset(to[2:], job/bands):], src[offset(from[2:], job/bands):], job%bands*band
			for x := 0; x < length; x += run {
				for y := top; y < min(top+band, rows); y++ {
					moveRun(dst[y*to[1].Stride+x*to[0].Stride:], src[y*from[1].Stride+x*from[0].Stride:],
						min(run, length-x), to[0].Stride, from[0].Stride)
				}
			}
		}
	})
}

func moveRun[E any](dst, src []E, n, dstStep, srcStep int) {
	if dstStep == 1 && srcStep == 1 {
		copy(dst[:n], src)
		return
	}
	for i := range n {
		dst[i*dstStep] = src[i*srcStep]
	}
}
