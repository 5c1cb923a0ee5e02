package neon

import "github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"

func nnTerms() {
	near, far := twin.NN.Float("near"), twin.NN.Float("far")
	routine("transpose", func() {
		transpose(base("dst"), base("src"), integer("rows"), integer("width"), distance("dstRow"), distance("srcRow"))
	})
	routine("inputTerms", func() {
		sum, product := constant(near*near+far*far), constant(near*near*far*far)
		points, otherSquares := []vec{constant(near), constant(far)}, []vec{constant(far * far), constant(near * near)}
		transform(6, func(d []vec, yield func(vec)) {
			outer := func(d []vec) vec { return fmla.into(fmls.into(clone(d[4]), sum, d[2]), product, d[0]) }
			yield(outer(d))
			for i, point := range points {
				even, odd := fmls.into(clone(d[4]), otherSquares[i], d[2]), fmls.into(clone(d[3]), otherSquares[i], d[1])
				yield(fmla.into(clone(even), point, odd))
				yield(fmls.into(even, point, odd))
			}
			yield(outer(d[1:]))
		})
	})
	routine("filterTerms", func() {
		atZero := constant(1 / (near * near * far * far))
		var points [][3]vec // each with its square and its factor
		for _, p := range [][2]float64{{near, far}, {far, near}} {
			square := p[0] * p[0]
			points = append(points, [3]vec{constant(p[0]), constant(square), constant(1 / (2 * square * (square - p[1]*p[1])))})
		}
		transform(3, func(w []vec, yield func(vec)) {
			yield(fmul.of(atZero, w[0]))
			for _, p := range points {
				even := fmla.into(clone(w[0]), p[1], w[2])
				yield(fmul.of(p[2], fmla.into(clone(even), p[0], w[1])))
				yield(fmul.of(p[2], fmls.into(even, p[0], w[1])))
			}
			yield(w[2])
		})
	})
	routine("fromTerms", func() {
		first, second := factors{constant(near), constant(far)}, factors{constant(near * near), constant(far * far)}
		third := factors{constant(near * near * near), constant(far * far * far)}
		transform(6, func(m []vec, yield func(vec)) {
			nearEven, nearOdd, farEven, farOdd := fadd.of(m[1], m[2]), fsub.of(m[1], m[2]), fadd.of(m[3], m[4]), fsub.of(m[3], m[4])
			yield(fadd.of(fadd.of(m[0], nearEven), farEven))
			yield(first.mix(nearOdd, farOdd))
			yield(second.mix(nearEven, farEven))
			yield(fmla.into(fmla.into(m[5], third[0], nearOdd), third[1], farOdd))
		})
	})
}

// transform emits a loop that reads so many inputs for each vector of each panel, and stores
// the outputs that formula yields.
func transform(inputs int, formula func(in []vec, yield func(vec))) {
	dst, src := base("dst"), base("src")
	dstPanel, srcPanel, dstStep, srcStep := distance("dstPanel"), distance("srcPanel"), distance("dstStep"), distance("srcStep")
	countDown(integer("panels"), 1, func() {
		for first := 0; first < twin.NN.Int("panel")*size; first += ofWhole {
			to, from := moved(dst, first), moved(src, first)
			var in []vec
			for range inputs {
				in = append(in, load(stepping(from, srcStep), vector))
			}
			formula(in, func(v vec) { store(stepping(to, dstStep), v) })
		}
		advance(dst, dstPanel)
		advance(src, srcPanel)
	})
}
