//go:build !cuda

package machine_test

import (
	"math"
	"slices"
)

// A plain is an array with loops for its arithmetic, after NumPy's rules.
type plain struct {
	shape []int
	data  []float64
}

// each visits every index of a shape, in row-major order.
func each(shape []int, visit func(index []int)) {
	index := make([]int, len(shape))
	for i := range size(shape) {
		for axis, n := range slices.Backward(shape) {
			index[axis], i = i%n, i/n
		}
		visit(index)
	}
}

func size(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}

func tabulate(shape []int, f func(index []int) float64) plain {
	p := plain{shape: shape}
	each(shape, func(index []int) { p.data = append(p.data, f(slices.Clone(index))) })
	return p
}

// at repeats an axis of length 1.
func (p plain) at(index ...int) float64 {
	place := 0
	for axis, n := range p.shape {
		place = place*n + index[axis]%n
	}
	return p.data[place]
}

func (p plain) apply(f func(float64) float64) plain {
	return tabulate(p.shape, func(index []int) float64 { return f(p.at(index...)) })
}

// with combines two arrays of one rank, with broadcasting.
func (p plain) with(q plain, f func(a, b float64) float64) plain {
	shape := slices.Clone(p.shape)
	for axis, n := range q.shape {
		shape[axis] = max(shape[axis], n)
	}
	return tabulate(shape, func(index []int) float64 { return f(p.at(index...), q.at(index...)) })
}

// fold leaves the axes with length 1.
func (p plain) fold(axes []int, f func(terms []float64) float64) plain {
	shape, folded := slices.Clone(p.shape), slices.Repeat([]int{1}, len(p.shape))
	for _, axis := range axes {
		shape[axis], folded[axis] = 1, p.shape[axis]
	}
	return tabulate(shape, func(first []int) float64 {
		return f(tabulate(folded, func(index []int) float64 {
			for axis := range index {
				index[axis] += first[axis]
			}
			return p.at(index...)
		}).data)
	})
}

func mean(terms []float64) float64     { return sum(terms) / float64(len(terms)) }
func greatest(terms []float64) float64 { return slices.Max(terms) }

func logSumExp(terms []float64) float64 {
	top := slices.Max(terms)
	return top + math.Log(sum(plain{[]int{len(terms)}, terms}.apply(func(v float64) float64 { return math.Exp(v - top) }).data))
}

// take picks places along an axis.
func (p plain) take(axis int, places []int) plain {
	shape := slices.Clone(p.shape)
	shape[axis] = len(places)
	return tabulate(shape, func(index []int) float64 {
		index[axis] = places[index[axis]]
		return p.at(index...)
	})
}

// contract is NumPy's tensordot over one axis of each.
func (p plain) contract(q plain, i, j int) plain {
	left, right := slices.Delete(slices.Clone(p.shape), i, i+1), slices.Delete(slices.Clone(q.shape), j, j+1)
	return tabulate(slices.Concat(left, right), func(index []int) (total float64) {
		for k := range p.shape[i] {
			total += p.at(slices.Insert(slices.Clone(index[:len(left)]), i, k)...) * q.at(slices.Insert(slices.Clone(index[len(left):]), j, k)...)
		}
		return total
	})
}

// A window slides over the last two axes of (N,C,H,W).
type window struct{ size, pad, stride, dilation []int }

// slide calls f with the visitor of a window's pixels that are inside the picture.
func (w window) slide(p plain, channels int, f func(index []int, pixels func(visit func(y, x, ky, kx int))) float64) plain {
	shape := []int{p.shape[0], channels, 0, 0}
	for axis := range 2 {
		shape[2+axis] = (p.shape[2+axis]+2*w.pad[axis]-w.dilation[axis]*(w.size[axis]-1)-1)/w.stride[axis] + 1
	}
	return tabulate(shape, func(index []int) float64 {
		return f(index, func(visit func(y, x, ky, kx int)) {
			each(w.size, func(k []int) {
				y, x := index[2]*w.stride[0]-w.pad[0]+k[0]*w.dilation[0], index[3]*w.stride[1]-w.pad[1]+k[1]*w.dilation[1]
				if y >= 0 && y < p.shape[2] && x >= 0 && x < p.shape[3] {
					visit(y, x, k[0], k[1])
				}
			})
		})
	})
}

func (w window) pool(p plain, f func([]float64) float64) plain {
	return w.slide(p, p.shape[1], func(index []int, pixels func(func(y, x, ky, kx int))) float64 {
		var terms []float64
		pixels(func(y, x, _, _ int) { terms = append(terms, p.at(index[0], index[1], y, x)) })
		return f(terms)
	})
}

func (w window) convolve(p, filter plain) plain {
	return w.slide(p, filter.shape[0], func(index []int, pixels func(func(y, x, ky, kx int))) (total float64) {
		for c := range p.shape[1] {
			pixels(func(y, x, ky, kx int) { total += p.at(index[0], c, y, x) * filter.at(index[1], c, ky, kx) })
		}
		return total
	})
}
