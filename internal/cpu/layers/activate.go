package layers

// An Epilogue adds a bias for each channel, unless that is nil, and multiplies what is then
// negative by Slope.
type Epilogue[T float] struct {
	Bias  []T
	Slope T

	// Halve makes a convolution write only the greatest of each 2×2 pixels. Slope is then not negative.
	Halve bool

	// Finish, unless it is nil, comes last. A convolution calls it once for each run of n adjacent
	// elements of its result, from the worker that has just completed them.
	Finish func(at, n int)
}

func (e Epilogue[T]) bias(channel int) T {
	if e.Bias == nil {
		return 0
	}
	return e.Bias[channel]
}

// biasFrom returns the biases from a channel on, or nil.
func (e *Epilogue[T]) biasFrom(channel int) []T { return e.Bias[min(channel, len(e.Bias)):] }

// finish reports so many runs, a step apart.
func (e *Epilogue[T]) finish(at, n, runs, step int) {
	if n == step {
		n, runs = runs*n, 1
	}
	for r := 0; r < runs && e.Finish != nil; r++ {
		e.Finish(at+r*step, n)
	}
}

// AlongRows applies the epilogue to n elements of y from at on. Each row of y has a channel in each column.
func (e Epilogue[T]) AlongRows(y []T, at, n int) {
	loops, run := loopsOf[T](), y[at:at+n]
	for done := 0; done < n && e.Bias != nil; {
		bias := e.Bias[(at+done)%len(e.Bias):]
		rows, width := 1, min(len(bias), n-done)
		if width == len(e.Bias) {
			rows = (n - done) / width
		}
		loops.AddBoxes(run[done:], bias, 1, rows, width, 0, width, 0, 0)
		done += rows * width
	}
	if e.Slope != 1 {
		loops.ActivateRows(run, run, 1, n, 0, 0, 0, e.Slope)
	}
	e.finish(at, n, 1, 0)
}

// Activate sets y, which may be x, to x after an epilogue. So many elements in a row share a channel.
func Activate[T float](y, x []T, pixels int, e Epilogue[T]) {
	loops, channels := loopsOf[T](), len(e.Bias)
	switch {
	case e.Bias == nil:
		inPieces(len(x), perElement, func(from, to int) { loops.ActivateRows(y[from:], x[from:], 1, to-from, 0, 0, 0, e.Slope) })
	case pixels == 1:
		inPieces(len(x)/channels, float64(channels)*perElement, func(from, to int) {
			copy(y[from*channels:to*channels], x[from*channels:])
			e.AlongRows(y, from*channels, (to-from)*channels)
		})
	default:
		inPieces(len(x)/pixels, float64(pixels)*perElement, func(from, to int) {
			for plane := from; plane < to; plane++ {
				loops.ActivateRows(y[plane*pixels:], x[plane*pixels:], 1, pixels, 0, 0, e.Bias[plane%channels], e.Slope)
			}
		})
	}
}

// ActivateGrad sets dX to the gradient of an activation at x.
func ActivateGrad[T float](dX, x, dY []T, slope T) {
	inPieces(len(x), perElement, func(from, to int) { loopsOf[T]().Gate(dX[from:], x[from:to], dY[from:], slope) })
}

// BiasGrad sums dY for each channel. So many elements in a row share one.
func BiasGrad[T float](dBias, dY []T, pixels int) {
	const run = 1 << 9 // terms that are summed in T, before they go to a float64
	loops, item := loopsOf[T](), len(dBias)*pixels
	inPieces(len(dBias), float64(len(dY)/len(dBias))*perElement, func(from, to int) {
		if pixels == 1 && len(dY)/item <= run {
			clear(dBias[from:to])
			loops.AddBoxes(dBias[from:], dY[from:], 1, len(dY)/item, to-from, 0, 0, 0, item)
			return
		}
		for c := from; c < to; c++ {
			sum := 0.0
			for plane := c * pixels; plane < len(dY); plane += item {
				for i := 0; i < pixels; i += run {
					sum += float64(loops.Total(dY[plane+i : plane+min(pixels, i+run)]))
				}
			}
			dBias[c] = T(sum)
		}
	})
}
