//go:build !cuda

package machine_test

import (
	"fmt"
	"math"
	"slices"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// A use is one call of one of Gorgonia's ops, beside what it should give.
type use struct {
	op, how string
	shapes  [][]int
	build   func(in G.Nodes) (*G.Node, error)
	want    func(in []plain) plain
	scale   float64 // of the inputs, which are otherwise from 0.2 to 0.9

	gradients *[][]float64 // of want, once they are known
}

type uses []use

func (u *uses) add(op, how string, build func(G.Nodes) (*G.Node, error), want func([]plain) plain, shapes ...[]int) {
	*u = append(*u, use{op, fmt.Sprint(shapes, " ", how), shapes, build, want, 1, nil})
}

// Squares hide mistakes in shapes, and axes of length 1 take paths of their own.
var shapesOfEachRank = [][]int{{4}, {5, 4}, {3, 3}, {1, 4}, {4, 1}, {2, 3, 4}, {3, 3, 3}, {2, 1, 4}, {2, 3, 4, 5}, {2, 2, 2, 2}, {1, 3, 1, 2}, {2, 3, 2, 3, 2}}

func subsets(rank int) (all [][]int) {
	for set := 1; set < 1<<rank; set++ {
		var axes []int
		for axis := range rank {
			if set>>axis&1 == 1 {
				axes = append(axes, axis)
			}
		}
		all = append(all, axes)
	}
	return all
}

func allUses() (u uses) {
	for _, shape := range shapesOfEachRank {
		u.reductions(shape)
		u.broadcasts(shape)
		u.alongEachAxis(shape)
		u.elementwise(shape)
	}
	u.products()
	u.windows()
	return u
}

func (u *uses) reductions(shape []int) {
	for _, rising := range subsets(len(shape)) {
		orders := [][]int{rising}
		if len(rising) == 2 {
			orders = append(orders, []int{rising[1], rising[0]})
		}
		for _, axes := range orders {
			add := func(name string, op func(*G.Node, ...int) (*G.Node, error), f func([]float64) float64) {
				u.add(name, fmt.Sprint(axes), func(in G.Nodes) (*G.Node, error) { return op(in[0], slices.Clone(axes)...) },
					func(in []plain) plain { return in[0].fold(axes, f) }, shape)
			}
			add("Sum", G.Sum, sum)
			add("Mean", G.Mean, mean)
			add("Max", G.Max, greatest)
		}
	}
}

func (u *uses) broadcasts(shape []int) {
	for _, axes := range subsets(len(shape)) {
		small, pattern := slices.Clone(shape), []byte{}
		for _, axis := range axes {
			small[axis], pattern = 1, append(pattern, byte(axis))
		}
		u.add("BroadcastSub", "right", func(in G.Nodes) (*G.Node, error) { return G.BroadcastSub(in[0], in[1], nil, pattern) },
			func(in []plain) plain { return in[0].with(in[1], func(a, b float64) float64 { return a - b }) }, shape, small)
		u.add("BroadcastHadamardProd", "left", func(in G.Nodes) (*G.Node, error) { return G.BroadcastHadamardProd(in[0], in[1], pattern, nil) },
			func(in []plain) plain { return in[0].with(in[1], func(a, b float64) float64 { return a * b }) }, small, shape)
	}
}

func (u *uses) alongEachAxis(shape []int) {
	for axis, n := range shape {
		how, only := fmt.Sprint("axis ", axis), []int{axis}
		logSoftMax := func(in []plain) plain {
			return in[0].with(in[0].fold(only, logSumExp), func(a, b float64) float64 { return a - b })
		}
		for _, scale := range []float64{1, 4000} {
			u.add("SoftMax", fmt.Sprint(how, " ×", scale), func(in G.Nodes) (*G.Node, error) { return G.SoftMax(in[0], axis) },
				func(in []plain) plain { return logSoftMax(in).apply(math.Exp) }, shape)
			u.add("LogSoftMax", fmt.Sprint(how, " ×", scale), func(in G.Nodes) (*G.Node, error) { return G.LogSoftMax(in[0], axis) }, logSoftMax, shape)
			(*u)[len(*u)-1].scale, (*u)[len(*u)-2].scale = scale, scale
		}
		u.add("LogSumExp", how, func(in G.Nodes) (*G.Node, error) { return G.LogSumExp(in[0], axis) },
			func(in []plain) plain { return in[0].fold(only, logSumExp) }, shape)
		u.add("Norm", how, func(in G.Nodes) (*G.Node, error) { return G.Norm(in[0], axis, 2) },
			func(in []plain) plain {
				return in[0].apply(func(v float64) float64 { return v * v }).fold(only, sum).apply(math.Sqrt)
			}, shape)

		for _, picks := range [][]int{{n - 1, 0, n - 1}, {n - 1}} {
			u.add("ByIndices", fmt.Sprint(how, picks), func(in G.Nodes) (*G.Node, error) {
				return G.ByIndices(in[0], G.NodeFromAny(in[0].Graph(), dense(picks, len(picks)), G.WithName("picks")), axis)
			}, func(in []plain) plain { return in[0].take(axis, picks) }, shape)
		}

		for _, s := range [][3]int{{n - 1, n, 1}, {0, n, 1}, {n / 2, n, 1}, {0, n, 2}, {1, n + 2, 2}} {
			var places []int
			for i := s[0]; i < min(s[1], n); i += s[2] {
				places = append(places, i)
			}
			if len(places) > 0 {
				u.add("Slice", fmt.Sprint(how, s), func(in G.Nodes) (*G.Node, error) {
					return G.Slice(in[0], append(make([]tensor.Slice, axis), G.S(s[0], s[1], s[2]))...)
				}, func(in []plain) plain { return in[0].take(axis, places) }, shape)
			}
		}

		other := slices.Clone(shape)
		other[axis] = 1 + n%2
		u.add("Concat", how, func(in G.Nodes) (*G.Node, error) { return G.Concat(axis, in...) }, func(in []plain) plain {
			joined := slices.Clone(shape)
			joined[axis] += other[axis]
			return tabulate(joined, func(index []int) float64 {
				if index[axis] < n {
					return in[0].at(index...)
				}
				index[axis] -= n
				return in[1].at(index...)
			})
		}, shape, other)

		pattern := make([]int, len(shape))
		for i := range pattern {
			pattern[i] = (i + axis) % len(shape)
		}
		u.add("Transpose", fmt.Sprint(pattern), func(in G.Nodes) (*G.Node, error) { return G.Transpose(in[0], slices.Clone(pattern)...) }, func(in []plain) plain {
			return tabulate(slices.Concat(shape[axis:], shape[:axis]), func(index []int) float64 {
				return in[0].at(slices.Concat(index[len(shape)-axis:], index[:len(shape)-axis])...)
			})
		}, shape)
	}
}

func (u *uses) elementwise(shape []int) {
	unary := func(name string, op func(*G.Node) (*G.Node, error), f func(float64) float64) {
		u.add(name, "", func(in G.Nodes) (*G.Node, error) { return op(in[0]) }, func(in []plain) plain { return in[0].apply(f) }, shape)
	}
	binary := func(name string, op func(a, b *G.Node) (*G.Node, error), f func(a, b float64) float64) {
		build := func(in G.Nodes) (*G.Node, error) { return op(in[0], in[1]) }
		u.add(name, "", build, func(in []plain) plain { return in[0].with(in[1], f) }, shape, shape)
		u.add(name, "", build, func(in []plain) plain { return in[0].apply(func(a float64) float64 { return f(a, in[1].data[0]) }) }, shape, nil)
		u.add(name, "", build, func(in []plain) plain { return in[1].apply(func(b float64) float64 { return f(in[0].data[0], b) }) }, nil, shape)
	}
	if len(shape) > 3 || size(shape) > 9 {
		return
	}
	unary("Abs", G.Abs, math.Abs)
	unary("Sin", G.Sin, math.Sin)
	unary("Cos", G.Cos, math.Cos)
	unary("Exp", G.Exp, math.Exp)
	unary("Expm1", G.Expm1, math.Expm1)
	unary("Log", G.Log, math.Log)
	unary("Log2", G.Log2, math.Log2)
	unary("Log1p", G.Log1p, math.Log1p)
	unary("Sqrt", G.Sqrt, math.Sqrt)
	unary("Tanh", G.Tanh, math.Tanh)
	centred := func(x *G.Node) *G.Node { return G.Must(G.Sub(x, G.NewConstant(0.5))) }
	unary("Rectify", func(x *G.Node) (*G.Node, error) { return G.Rectify(centred(x)) }, func(x float64) float64 { return max(x-0.5, 0) })
	unary("LeakyRelu", func(x *G.Node) (*G.Node, error) { return G.LeakyRelu(centred(x), 0.1) },
		func(x float64) float64 { return max(x-0.5, (x-0.5)/10) })
	// Gorgonia rewrites these as it builds them, and removes nodes from the graph.
	one := func() *G.Node { return G.NewConstant(1.0) }
	unary("Log(1-x)", func(x *G.Node) (*G.Node, error) { return G.Log(G.Must(G.Sub(one(), x))) }, func(x float64) float64 { return math.Log(1 - x) })
	unary("Log(x+1)", func(x *G.Node) (*G.Node, error) { return G.Log(G.Must(G.Add(x, one()))) }, math.Log1p)
	unary("Exp(x)-1", func(x *G.Node) (*G.Node, error) { return G.Sub(G.Must(G.Exp(x)), one()) }, math.Expm1)
	unary("1-Sigmoid(x)", func(x *G.Node) (*G.Node, error) { return G.Sub(one(), G.Must(G.Sigmoid(x))) },
		func(x float64) float64 { return 1 / (1 + math.Exp(x)) })
	unary("Log(Sigmoid(x))", func(x *G.Node) (*G.Node, error) { return G.Log(G.Must(G.Sigmoid(x))) },
		func(x float64) float64 { return -math.Log1p(math.Exp(-x)) })
	unary("Neg(Neg(x))", func(x *G.Node) (*G.Node, error) { return G.Neg(G.Must(G.Neg(G.Must(G.Sin(x))))) }, math.Sin)
	unary("Cube", G.Cube, func(x float64) float64 { return x * x * x })
	unary("Inverse", G.Inverse, func(x float64) float64 { return 1 / x })
	unary("InverseSqrt", G.InverseSqrt, func(x float64) float64 { return 1 / math.Sqrt(x) })
	unary("Sigmoid", G.Sigmoid, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) })
	unary("Softplus", G.Softplus, func(x float64) float64 { return math.Log1p(math.Exp(x)) })
	unary("Mish", G.Mish, func(x float64) float64 { return x * math.Tanh(math.Log1p(math.Exp(x))) })
	unary("Ravel", G.Ravel, func(x float64) float64 { return x })
	binary("Add", G.Add, func(a, b float64) float64 { return a + b })
	binary("Sub", G.Sub, func(a, b float64) float64 { return a - b })
	binary("HadamardProd", G.HadamardProd, func(a, b float64) float64 { return a * b })
	binary("HadamardDiv", G.HadamardDiv, func(a, b float64) float64 { return a / b })
	binary("Pow", G.Pow, math.Pow)
	binary("MinBetween", G.MinBetween, math.Min)
	binary("MaxBetween", G.MaxBetween, math.Max)
	binary("BinaryXent", G.BinaryXent, func(p, y float64) float64 { return -y*math.Log(p) - (1-y)*math.Log(1-p) })
}

func (u *uses) products() {
	for _, s := range [][3]int{{2, 3, 4}, {3, 3, 3}, {1, 3, 2}, {2, 1, 3}, {2, 3, 1}} {
		m, k, n := s[0], s[1], s[2]
		for _, shapes := range [][][]int{{{m, k}, {k, n}}, {{m, k}, {k}}, {{k}, {k, n}}, {{k}, {k}}} {
			u.add("Mul", "", func(in G.Nodes) (*G.Node, error) { return G.Mul(in[0], in[1]) },
				func(in []plain) plain { return in[0].contract(in[1], len(shapes[0])-1, 0) }, shapes...)
		}
		u.add("OuterProd", "", func(in G.Nodes) (*G.Node, error) { return G.OuterProd(in[0], in[1]) },
			func(in []plain) plain {
				return plain{[]int{m, 1}, in[0].data}.contract(plain{[]int{1, n}, in[1].data}, 1, 0)
			}, []int{m}, []int{n})
		for i := range 3 {
			for j := range 2 {
				u.add("Tensordot", fmt.Sprint(i, j), func(in G.Nodes) (*G.Node, error) { return G.Tensordot([]int{i}, []int{j}, in[0], in[1]) },
					func(in []plain) plain { return in[0].contract(in[1], i, j) }, slices.Insert([]int{m, 3}, i, k), slices.Insert([]int{n}, j, k))
			}
		}
		for turns := range 4 {
			i, j := 1-turns%2, turns/2 // the inner axis of each matrix
			u.add("BatchedMatMul", fmt.Sprint(i == 0, j == 1), func(in G.Nodes) (*G.Node, error) { return G.BatchedMatMul(in[0], in[1], i == 0, j == 1) },
				func(in []plain) (all plain) {
					for item := range 2 {
						of := func(p plain) plain { return plain{p.shape[1:], p.take(0, []int{item}).data} }
						all.data = append(all.data, of(in[0]).contract(of(in[1]), i, j).data...)
					}
					return all
				}, slices.Insert([]int{2, m}, 1+i, k), slices.Insert([]int{2, n}, 1+j, k))
		}
	}
}

func (u *uses) windows() {
	one, none := []int{1, 1}, []int{0, 0}
	for _, shape := range [][]int{{2, 3, 5, 6}, {1, 1, 4, 4}, {1, 2, 6, 5}} {
		for _, w := range []window{
			{[]int{2, 2}, none, []int{2, 2}, one}, {[]int{3, 3}, one, one, one}, {[]int{2, 3}, []int{0, 1}, []int{1, 2}, one},
			{one, none, one, one}, {[]int{2, 2}, one, one, []int{2, 2}},
		} {
			how := fmt.Sprint(w)
			u.add("Conv2d", how, func(in G.Nodes) (*G.Node, error) { return G.Conv2d(in[0], in[1], w.size, w.pad, w.stride, w.dilation) },
				func(in []plain) plain { return w.convolve(in[0], in[1]) }, shape, append([]int{2, shape[1]}, w.size...))
			if w.dilation[0] > 1 {
				continue
			}
			u.add("MaxPool2D", how, func(in G.Nodes) (*G.Node, error) { return G.MaxPool2D(in[0], w.size, w.pad, w.stride) },
				func(in []plain) plain { return w.pool(in[0], greatest) }, shape)
			u.add("AveragePool2D", how, func(in G.Nodes) (*G.Node, error) { return G.AveragePool2D(in[0], w.size, w.pad, w.stride) },
				func(in []plain) plain {
					return w.pool(in[0], func(terms []float64) float64 { return sum(terms) / float64(size(w.size)) })
				}, shape)
		}
		u.add("GlobalAveragePool2D", "", func(in G.Nodes) (*G.Node, error) { return G.GlobalAveragePool2D(in[0]) },
			func(in []plain) plain { return in[0].fold([]int{2, 3}, mean) }, shape)
		u.add("Upsample2D", "", func(in G.Nodes) (*G.Node, error) { return G.Upsample2D(in[0], 2) }, func(in []plain) plain {
			return tabulate([]int{shape[0], shape[1], 2 * shape[2], 2 * shape[3]}, func(i []int) float64 { return in[0].at(i[0], i[1], i[2]/2, i[3]/2) })
		}, shape)
		channels := []int{1, shape[1], 1, 1}
		u.add("BatchNorm", "", func(in G.Nodes) (*G.Node, error) {
			y, _, _, _, err := G.BatchNorm(in[0], in[1], in[2], 0.9, 1e-5)
			return y, err
		}, func(in []plain) plain {
			axes := []int{0, 2, 3}
			centred := in[0].with(in[0].fold(axes, mean), func(a, b float64) float64 { return a - b })
			variance := centred.apply(func(v float64) float64 { return v * v }).fold(axes, mean)
			return centred.with(variance, func(a, b float64) float64 { return a / math.Sqrt(b+1e-5) }).
				with(in[1], func(a, b float64) float64 { return a * b }).with(in[2], func(a, b float64) float64 { return a + b })
		}, shape, channels, channels)
	}
}
