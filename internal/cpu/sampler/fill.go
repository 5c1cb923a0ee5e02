package sampler

// Cells and taps treat the outside as 0. Fill is added afterwards, times the
// share of each position's weight that is not inside the source.

// needsFill reports whether Fill can reach the span.
func (l *locator[T]) needsFill() bool {
	return l.hasFill() && l.nearEdge != [3]bool{}
}

// hasFill reports whether the outside may be something other than 0.
func (s *Options) hasFill() bool { return (s.Fill != 0 || s.Fills != nil) && s.Padding.Rule().Fills }

// fillRow returns a channel's Fill at every position.
func (l *locator[T]) fillRow(channel int) []T {
	row := l.spare[2][:l.n]
	l.constant(row, T(l.FillOf(channel)))
	return row
}

// FillOf returns what a channel reads outside the source.
func (s *Options) FillOf(channel int) float64 {
	if s.Fills != nil {
		return s.Fills[channel]
	}
	return s.Fill
}

// eachFillTerm gives visit Fill's part in the results, or its slope along an axis, for
// each channel of a group.
func (l *locator[T]) eachFillTerm(slopeAxis, channel, channels int, visit func(c int, term []T)) {
	share := l.outsideShare(slopeAxis)
	var term []T
	for c := range channels {
		if c == 0 || l.Fills != nil {
			term = l.fillRow(channel + c)
			l.Multiply(term, share, term)
		}
		visit(c, term)
	}
}

// outsideShare returns the weight of Fill in each result, or its slope along an axis.
func (l *locator[T]) outsideShare(slopeAxis int) []T {
	l.findTaps()
	inside, along := l.spare[0][:l.n], l.spare[1][:l.n]
	l.constant(inside, 1)
	for axis := range l.rank {
		l.sumWeights(along, axis, slopeAxis)
		l.Multiply(inside, inside, along)
	}
	whole := T(0)
	if slopeAxis == noAxis {
		whole = 1
	}
	l.Scale(inside, 0, -1, whole)
	return inside
}

// sumWeights adds up the weights, or the slopes, of an axis's taps in the source.
func (l *locator[T]) sumWeights(dst []T, axis, slopeAxis int) {
	rows := l.taps.factors(axis, slopeAxis)
	copy(dst, rows[0][:])
	for k := 1; k < l.Mode.taps(); k++ {
		l.Add(dst, rows[k][:])
	}
	if l.Mode != Bicubic {
		return
	}
	// Rounding must not let Fill, which may be NaN, into the interior.
	exact := T(1)
	if axis == slopeAxis {
		exact = 0
	}
	for i, x := range l.position[axis][:l.n] {
		if 1 <= x && x < T(l.size[axis]-2) {
			dst[i] = exact
		}
	}
}

func (l *locator[T]) constant(dst []T, value T) { l.Ramp(dst, 1, len(dst), value, 0, 0) }
