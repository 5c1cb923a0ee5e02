package sampler

import "github.com/gorgonia-spatial/spatial/internal/check"

// A Placement holds what tells the three samplers apart.
type Placement[G Float] struct {
	Kind           check.Guide
	View, Gradient View[G]
	Magnification  float64
	Options        Options
}

func guideOf[T, G Float](p *Placement[G], sizes check.Sizes) guide[T] {
	switch s := p.Options; p.Kind {
	case check.Grid:
		return &gridGuide[T]{gridOf[T](p.View), s.frames(sizes.In)}
	case check.Theta:
		return &mapGuide[T]{newThetas(p.View, p.Gradient, sizes, s.frames(sizes.In), s.outputFrames(sizes.Out)), sizes, s}
	default:
		return &mapGuide[T]{newKeypoints(p.View, p.Gradient, p.Magnification, sizes.Out[0]), sizes, s}
	}
}

// Forward samples src into dst.
func Forward[D, S Element, G Float](dst View[D], src View[S], p Placement[G], sizes check.Sizes) {
	if sizes.Channels == 0 {
		return
	}
	if isDouble[D]() || isDouble[S]() || isDouble[G]() && p.Kind == check.Grid || needsDouble(sizes) {
		newSampler(src, guideOf[float64](&p, sizes), sizes, p.Options).forward(imageOf[float64](dst))
	} else {
		newSampler(src, guideOf[float32](&p, sizes), sizes, p.Options).forward(imageOf[float32](dst))
	}
}

// Backward writes the gradients that are wanted.
func Backward[E Float](dSrc, dDst, src View[E], p Placement[E], sizes check.Sizes) {
	if sizes.Channels == 0 {
		sizes.Batch = 0 // no span has anything to add
	}
	if isDouble[E]() || needsDouble(sizes) {
		backward[float64](dSrc, dDst, src, &p, sizes)
	} else {
		backward[float32](dSrc, dDst, src, &p, sizes)
	}
}

func backward[T, E Float](dSrc, dDst, src View[E], p *Placement[E], sizes check.Sizes) {
	s, g := newSampler(src, guideOf[T](p, sizes), sizes, p.Options), imageOf[T](dDst)
	var source *scatter[E, T]
	if !dSrc.absent() {
		source = newScatter(s, dSrc, g)
	}
	if items := p.View.Shape[0]; !p.Gradient.absent() {
		switch guide := s.guide.(type) {
		case *mapGuide[T]:
			s.mapGradient(guide, g, items)
		case *gridGuide[T]:
			write := s.gridGradient(gridOf[T](p.Gradient), g, items, guide.in)
			if source != nil && source.usesAllThreads() && items == s.Batch {
				source.run(write) // reads the grid once for both gradients
				return
			}
			s.eachSpan(items, write)
		}
	}
	if source != nil {
		source.run(nil)
	}
}
