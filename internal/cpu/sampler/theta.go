package sampler

import "github.com/gorgonia-spatial/spatial/internal/cpu/coord"

// Thetas returns the guide that maps the output to the source by a batch of
// matrices, and writes their gradient to dTheta unless that is absent.
func Thetas[G Float](theta, dTheta View[G]) Guide {
	return byMatrices(func(c Call) matrices { return newThetas(theta, dTheta, c, framesOf(c.In, c.Frame)) })
}

type thetas[G Float] struct {
	theta, dTheta table[G]
	frames        pixelMap // without its matrices
}

func newThetas[G Float](theta, dTheta View[G], c Call, in [3]coord.Frame) *thetas[G] {
	return &thetas[G]{tableOf(theta), tableOf(dTheta), pixelMap{rank: c.Rank, projective: c.Projective, in: in, out: framesOf(c.Out, c.OutputFrame)}}
}

// entries yields the row and column of each entry in theta, and where m holds it.
// Theta of an image has no z, so its third row and column are m's fourth.
func (t *thetas[G]) entries(m *matrix, yield func(row, col int, entry *float64)) {
	index, rows := [4]int{0, 1, 2, 3}, t.frames.rank
	index[rows] = 3
	if t.frames.projective {
		rows++
	}
	for row := range rows {
		for col := range t.frames.rank + 1 {
			yield(row, col, &m[index[row]][index[col]])
		}
	}
}

func (t *thetas[G]) read(m *pixelMap, item int) {
	m.given, m.in, m.out = matrix{3: {3: 1}}, t.frames.in, t.frames.out
	t.entries(&m.given, func(row, col int, entry *float64) { *entry = float64(*t.theta.at(item, row, col)) })
	m.fold()
}

func (t *thetas[G]) gradients() int { return t.dTheta.items }

func (t *thetas[G]) setGradient(item int, d *matrix) {
	t.frames.unfold(d)
	t.entries(d, func(row, col int, entry *float64) { *t.dTheta.at(item, row, col) = G(*entry) })
}
