package portable

import (
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
)

// A TermAdder adds to the sums of a line what one term takes from its two windows.
type TermAdder func(sum, windows vec.Vec)

// Across resamples a batch of lines by a table of groups and terms. A group makes so many elements of each, which finish stores.
func Across(v vec.V, elements int, prepare func(shuffle vec.Vec, weight vec.Mem) TermAdder, finish func(to []vec.Mem, sums []vec.Vec)) {
	const termsAt, weightAt, windowAt = 32, 32, 64 // the fields of a group and of a term
	batch, group, term, dst, pitch := twin.Separable.Int("batch"), v.Array("groups"), v.Array("terms"), v.Array("dst"), v.Int("pitch")
	field := func(of vec.Mem, at, size int) vec.Mem { return of.As(1).Next(at).As(size) }
	lines, windows := movedBy(v, "src", "lines", v.NewInt(0), batch), [2]vec.Int{}
	resample := func(prefetches bool) {
		sums := v.Repeated(v.Read(group.As(v.Size)), batch)
		v.Repeat(v.LoadInt(field(group, termsAt, 8)), 1, func() {
			add := prepare(v.Read(term.As(v.Size)), field(term, weightAt, v.Size))
			unit := lines[0].Size
			for k := range windows {
				if windows[k] = v.LoadInt(field(term, windowAt+4*k, 4)); !v.Indexes && lines[0].Size > 1 {
					windows[k], unit = v.Product(windows[k], lines[0].Size), 1
				}
			}
			for i, line := range lines {
				add(sums[i], v.LoadHalves(line.As(unit).At(windows[0]), line.As(unit).At(windows[1])))
			}
			v.Advance(term, 1)
		})
		if prefetches {
			window, ahead := v.Pointer(v.Array("src").At(v.LoadInt(field(term.Next(-1), windowAt, 4)))), v.Array("ahead")
			for i := range batch {
				v.Prefetch(window.At(v.LoadInt(ahead.Next(i))), 2)
			}
		}
		further := v.Pointer(v.Pointer(dst.At(pitch)).At(pitch))
		finish([]vec.Mem{dst, dst.At(pitch), further, further.At(pitch)}, sums)
		v.Advance(dst, elements)
		v.Advance(group, 1)
	}
	v.Switch(v.NewInt(v.Length("ahead")), []int{1, 0}, func(ahead int) { v.Repeat(v.Length("groups"), 1, func() { resample(ahead > 0) }) })
}

func writeEach(v vec.V) func(to []vec.Mem, sums []vec.Vec) {
	return func(to []vec.Mem, sums []vec.Vec) {
		for i, sum := range sums {
			v.Write(to[i].As(v.Size), sum)
		}
	}
}

func pickAcross(v vec.V) {
	Across(v, v.Lanes*v.Size, func(shuffle vec.Vec, _ vec.Mem) TermAdder {
		return func(sum, windows vec.Vec) { v.Update(sum, vec.Or, v.PickBytes(windows, shuffle)) }
	}, writeEach(v))
}

func weighAcross(v vec.V) {
	ofBytes := v.Twin.ElementSize(v.Twin.Parameter("src")) == 1
	Across(v, v.Lanes, func(shuffle vec.Vec, weights vec.Mem) TermAdder {
		weight := v.Read(weights)
		return func(sum, windows vec.Vec) {
			x := v.PickBytes(windows, shuffle)
			if ofBytes {
				x = v.Do(vec.ToFloat, x)
			}
			v.AddProduct(sum, x, weight)
		}
	}, writeEach(v))
}

// ByteOfEach is the shuffle that leaves in each 32 bits one byte of their 16.
func ByteOfEach(v vec.V, number func(lane int) int) vec.Constant {
	return v.Table(4, func(lane int) int { return 0x80808000 | number(lane) })
}

func pixelsAcross(v vec.V) {
	scale, offset, weights, n := broadcasts(v, "scale", 3), broadcasts(v, "offset", 3), v.Array("weights"), v.NewInt(v.Length("first"))
	v.Either(v.Argument("straight"), func(straight bool) {
		v.Along(n, v.Lanes, func(at []vec.Mem) {
			sums := v.Repeated(0, len(scale))
			add := func(pixels vec.Vec) {
				channel := func(c int) vec.Vec {
					return v.Do(vec.ToFloat, v.PickBytes(pixels, ByteOfEach(v, func(lane int) int { return lane%4*4 + c })))
				}
				weight := v.Read(weights)
				if v.Advance(weights, v.Lanes); straight {
					weight = v.Mul(weight, v.Mul(channel(3), 1.0/255))
				}
				for c, sum := range sums {
					v.AddProduct(sum, weight, channel(c))
				}
			}
			v.Steps(v.Argument("taps"), []int{2, 1}, func(taps int, src []vec.Mem) {
				if taps == 1 {
					add(v.Gather(v.Pointer(src[0]), at[0], v.Lanes))
				} else {
					v.GatherPairs([]vec.Mem{v.Pointer(src[0])}, at[0], func(a, b vec.Vec) { add(a); add(b) })
				}
			}, v.Array("src").As(4))
			for c, plane := range v.Lines(v.Pointer(at[1]), n, len(sums)) {
				v.Write(plane, v.AddProduct(v.New(offset[c]), sums[c], scale[c]))
			}
		}, v.Array("first"), v.Array("dst"))
	})
}

func weighWindows(v vec.V) {
	src, n := v.Array("src"), v.NewInt(v.Length("dst"))
	v.Switch(v.Int("width"), []int{4, 2}, func(width int) {
		read := func(line, starts vec.Mem) (columns []vec.Vec) {
			if width == 4 {
				return v.LoadColumns(func(k int) vec.Mem { return line.At(v.LoadInt(starts.Next(k))) })
			}
			v.GatherPairs([]vec.Mem{line}, starts, func(left, right vec.Vec) { columns = []vec.Vec{left, right} })
			return columns
		}
		v.Along(n, v.Lanes, func(at []vec.Mem) {
			columns := v.Repeated(0, width)
			v.Along(v.Length("lines"), 1, func(tap []vec.Mem) {
				factor := v.Factor(tap[1])
				for k, x := range read(v.Pointer(src.At(v.LoadInt(tap[0]))), at[1]) {
					v.AddProduct(columns[k], x, factor)
				}
			}, v.Array("lines"), v.Array("down"))
			row := v.Pointer(at[2])
			v.Write(at[0], v.Weighed(width, func(k int) (_, _ vec.Operand) {
				weight := v.Read(row)
				v.Advance(row, n)
				return v.Do(vec.AndNot, columns[k], v.Do(vec.Equal, weight, 0)), weight
			}))
		}, v.Array("dst"), v.Array("first"), v.Array("across"))
	})
}

func weighPairs(v vec.V) {
	v.Switch(v.NewInt(v.Length("lines")), []int{4, 2}, func(taps int) {
		lines, down, across, dst := movedBy(v, "src", "lines", v.NewInt(0), taps), broadcasts(v, "down", taps), v.Array("across"), v.Array("dst")
		v.Switch(v.Int("channels"), []int{4, 3}, func(channels int) {
			v.Along(v.Length("offsets"), 2*taps, func(at []vec.Mem) {
				for k := 0; k < 2 && v.Prefetches; k++ {
					soon := v.LoadInt(at[1].Next(taps/2*2 + k))
					for _, line := range lines {
						v.Prefetch(line.At(soon), 1)
					}
				}
				pair := v.Weighed(taps, func(k int) (_, _ vec.Operand) {
					left, right := v.LoadInt(at[0].Next(2*k)), v.LoadInt(at[0].Next(2*k+1))
					return v.Weighed(taps, func(i int) (_, _ vec.Operand) {
						return v.LoadHalves(lines[i].At(left), lines[i].At(right)), down[i]
					}), across.Next(k * v.Lanes)
				})
				for half := range 2 {
					v.Store(dst.Next(half*channels), v.Half(pair, half), quad)
				}
				v.Advance(across, taps*v.Lanes)
				v.Advance(dst, 2*channels)
			}, v.Array("offsets"), v.Array("soon"))
		})
	})
}

// Down sums weighted lines of the ring, four vectors at a time. add takes a weight, and returns what adds
// a vector of its line to a sum. finish turns the sums into the vectors to store.
func Down(v vec.V, start vec.Operand, add func(weight vec.Mem) func(sum vec.Vec, line vec.Mem), finish func(sums []vec.Vec) []vec.Vec) {
	const vectors = 4
	dst, ring, lines, weights, bytes := v.Array("dst"), v.Array("ring"), v.Array("lines"), v.Array("weights"), v.Lanes*v.Size
	v.Either(v.Argument("stream"), func(streams bool) {
		v.Along(v.Length("dst"), vectors*bytes/ring.Size, func(at []vec.Mem) {
			sums, column := v.Repeated(start, vectors), v.Pointer(at[1])
			v.Along(v.Length("lines"), 1, func(tap []vec.Mem) {
				line, addTo := column.At(v.LoadInt(tap[0])).As(v.Size), add(tap[1])
				for at := 0; v.Prefetches && dst.Size > 1 && at < vectors*bytes; at += 64 { // lines of floats may be the source's
					v.Prefetch(line.As(1).Next(768+at), 1)
				}
				for i, sum := range sums {
					addTo(sum, line.Next(i*v.Lanes))
				}
			}, lines, weights)
			for i, x := range finish(sums) {
				if to := at[0].As(v.Size).Next(i * v.Lanes); streams {
					v.Stream(to, x)
				} else {
					v.Write(to, x)
				}
			}
		}, dst, ring)
	})
}

// FloatsDown is Down from a ring of floats.
func FloatsDown(v vec.V, finish func(sums []vec.Vec) []vec.Vec) {
	Down(v, 0, func(weight vec.Mem) func(vec.Vec, vec.Mem) {
		factor := v.Factor(weight)
		return func(sum vec.Vec, line vec.Mem) { v.AddProduct(sum, line, factor) }
	}, finish)
}

func floatsDown(v vec.V) { FloatsDown(v, func(sums []vec.Vec) []vec.Vec { return sums }) }

// EachHalved runs body for steps of so many elements that cover dst, and twice as many of the two lines.
func EachHalved(v vec.V, step func(channels int) int, body func(channels int, dst, upper, lower vec.Mem)) {
	const ahead = 4096 // bytes
	v.Either(v.Argument("prefetch"), func(prefetches bool) {
		v.Switch(v.Int("channels"), vec.UpTo(4), func(channels int) {
			v.Along(v.Length("dst"), step(channels), func(at []vec.Mem) {
				for k := 0; prefetches && v.Prefetches && k < step(channels)*at[1].Size; k += 64 {
					v.Prefetch(at[1].As(1).Next(ahead+k), 2)
					v.Prefetch(at[2].As(1).Next(ahead+k), 2)
				}
				body(channels, at[0], single(at[1]), single(at[2]))
			}, v.Array("dst"), pairs(v.Array("upper")), pairs(v.Array("lower")))
		})
	})
}

// ConvertYCbCr has the fixed-point factors of color.YCbCrToRGB, which are JFIF's times 65536. read returns some bytes
// at the start of each 16. store gets the levels times 65536, unclamped, and the alphas if there are any.
func ConvertYCbCr(v vec.V, read func(from vec.Mem, bytes int) vec.Vec, store func(to vec.Mem, rgb []vec.Vec, alpha *vec.Mem)) {
	chroma := []vec.Mem{v.Array("blue"), v.Array("red")}
	plus := func(sum, x vec.Vec, factor int) vec.Vec {
		return v.Do(vec.AddInt32, sum, v.Do(vec.MulInt32, x, vec.Int32(factor)))
	}
	v.Switch(v.NewInt(v.Length("alpha")), []int{1, 0}, func(alphas int) {
		v.Switch(v.Int("shift"), []int{2, 1, 0}, func(shift int) {
			centred := func(from vec.Mem) vec.Vec {
				defer v.Advance(from, v.Lanes>>shift)
				return v.Do(vec.AddInt32, v.PickBytes(read(from, v.Lanes>>shift), ByteOfEach(v, func(lane int) int { return lane >> shift })), vec.Int32(-128))
			}
			v.Along(v.Length("luma"), v.Lanes, func(at []vec.Mem) {
				y, cb, cr := v.PickBytes(read(at[1], v.Lanes), v.Table(4, func(lane int) int { return 0x80000000 | 0x010101*lane })), centred(chroma[0]), centred(chroma[1])
				store(at[0], []vec.Vec{plus(y, cr, 91881), plus(plus(y, cb, -22554), cr, -46802), plus(y, cb, 116130)}, []*vec.Mem{nil, &at[2]}[alphas])
			}, v.Array("dst").As(4), v.Array("luma"), v.Array("alpha"))
		})
	})
}

func swapBytes(v vec.V) {
	swapped := v.Held(v.Table(1, func(i int) int { return i%16 ^ 1 }))
	v.Steps(v.Length("src"), []int{v.Lanes * v.Size}, func(_ int, at []vec.Mem) {
		v.Write(at[0].As(v.Size), v.PickBytes(v.Read(at[1].As(v.Size)), swapped))
	}, v.Array("dst"), v.Array("src"))
}
