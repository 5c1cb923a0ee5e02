package distort

import (
	"math"
	"math/rand/v2"

	"github.com/gorgonia-spatial/spatial/examples/internal/idx"
	"github.com/gorgonia-spatial/spatial/kernels"
	"github.com/gorgonia-spatial/spatial/transform"
)

// A Stream gives the pictures of a set, each time distorted anew.
type Stream struct {
	Side int // of the square results

	task    Task
	set     *idx.Set
	rng     *rand.Rand
	unit    float64 // pixels of this set to one of the paper's
	order   []int   // what is left of this pass over the set
	shuffle bool
	plain   []float32
	bender  *bender // made at the first elastic picture
}

// Shuffled returns an endless stream that takes the set in a new order on each pass.
func (t Task) Shuffled(set *idx.Set, seed uint64) *Stream {
	return t.stream(set, rand.NewPCG(seed, 1), true)
}

// Fixed returns a stream that takes the set in order, with the same distortions
// whenever it is made.
func (t Task) Fixed(set *idx.Set) *Stream { return t.stream(set, rand.NewPCG(0, 2), false) }

func (t Task) stream(set *idx.Set, source rand.Source, shuffle bool) *Stream {
	longer := float64(max(set.Height, set.Width))
	return &Stream{
		Side: int(math.Round(t.canvas * longer)),
		task: t, set: set, rng: rand.New(source), unit: longer / digit, shuffle: shuffle,
		plain: make([]float32, set.Height*set.Width),
	}
}

// Next fills a batch of labels, and of images with Side×Side values from 0 to 1 each.
func (s *Stream) Next(images []float32, labels []int) error {
	pixels := s.Side * s.Side
	for k := range labels {
		i := s.pick()
		labels[k] = s.set.Labels[i]
		if err := s.draw(images[k*pixels:][:pixels], i); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stream) pick() int {
	if len(s.order) == 0 {
		s.order = make([]int, len(s.set.Labels))
		for i := range s.order {
			s.order[i] = i
		}
		if s.shuffle {
			s.rng.Shuffle(len(s.order), func(i, j int) { s.order[i], s.order[j] = s.order[j], s.order[i] })
		}
	}
	i := s.order[0]
	s.order = s.order[1:]
	return i
}

func (s *Stream) draw(canvas []float32, i int) error {
	h, w, middle := s.set.Height, s.set.Width, float64(s.Side-1)/2
	back, err := transform.Shift2D(-float64(w-1)/2, -float64(h-1)/2).
		Then(transform.Scale2D(1/s.unit, 1/s.unit)).
		Then(s.task.move(s.rng)).
		Then(transform.Scale2D(s.unit, s.unit)).
		Then(transform.Shift2D(middle, middle)).
		Inverse()
	if err != nil {
		return err
	}
	s.set.Image(s.plain, i)
	dst, src := kernels.ViewOf(canvas, 1, 1, s.Side, s.Side), kernels.ViewOf(s.plain, 1, 1, h, w)
	if s.task.Elastic {
		return s.bend(dst, src, back)
	}
	err = kernels.Warp(dst, src, transform.Theta2D[float32](back), kernels.Sampling{Pixels: true})
	for range s.task.clutter {
		s.addPiece(canvas)
	}
	return err
}

// bend warps by back, and by a random spline as well.
func (s *Stream) bend(dst, src kernels.View[float32], back transform.Matrix2D) (err error) {
	if s.bender == nil {
		if s.bender, err = newBender(s.Side); err != nil {
			return err
		}
	}
	if err := s.bender.draw(s.rng, elasticNoise*s.unit, back.Apply); err != nil {
		return err
	}
	return kernels.GridSample(dst, src, s.bender.grid, kernels.Sampling{Pixels: true})
}

// addPiece lays a random square of a random picture on a random place.
func (s *Stream) addPiece(canvas []float32) {
	h, w := s.set.Height, s.set.Width
	side := min(int(math.Round(piece*s.unit)), h, w)
	s.set.Image(s.plain, s.rng.IntN(len(s.set.Labels)))
	from := s.plain[s.rng.IntN(h-side+1)*w+s.rng.IntN(w-side+1):]
	to := canvas[s.rng.IntN(s.Side-side+1)*s.Side+s.rng.IntN(s.Side-side+1):]
	for y := range side {
		for x := range side {
			to[y*s.Side+x] = min(1, to[y*s.Side+x]+from[y*w+x])
		}
	}
}
