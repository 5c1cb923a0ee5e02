package vec

import (
	"encoding/binary"
	"go/token"
	"math"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

// A V writes one routine for a machine.
type V struct {
	Machine
	Shape
	Twin      twin.Routine
	signature *gotypes.Signature
}

// Emit writes the twin of a loop.
func Emit(m Machine, loop string, body func(V)) {
	m.Routine(loop, func(r twin.Routine) { body(V{m, m.Shape(), r, twin.Must(gotypes.ParseSignature(r.Signature))}) })
}

func frame(c gotypes.Component) Mem {
	place := twin.Must(c.Resolve())
	return Mem{Frame: &place.Addr, Size: int(twin.Sizes.Sizeof(place.Type))}
}

// Argument finds a scalar argument, or follows a path of fields' names and arrays' indices into one.
func (v V) Argument(name string, path ...any) Mem {
	part := v.signature.Params().Lookup(name)
	for _, step := range path {
		if index, ok := step.(int); ok {
			part = part.Index(index)
		} else {
			part = part.Field(step.(string))
		}
	}
	return frame(part)
}

// Length finds the length of a slice argument.
func (v V) Length(name string) Mem { return frame(v.signature.Params().Lookup(name).Len()) }

// Result finds a result.
func (v V) Result(i int) Mem { return frame(v.signature.Results().At(i)) }

// Bytes loads an argument that counts the elements of an array, as bytes.
func (v V) Bytes(of Mem, name string, path ...any) Int {
	return v.Product(v.Argument(name, path...), of.Size)
}

// Int loads an int or a bool argument.
func (v V) Int(name string, path ...any) Int { return v.LoadInt(v.Argument(name, path...)) }

// Scalar broadcasts a float argument.
func (v V) Scalar(name string, path ...any) Vec { return v.Broadcast(v.Argument(name, path...)) }

// Array returns a new pointer to the first number of a slice or a pointer argument.
func (v V) Array(name string) Mem {
	part := v.signature.Params().Lookup(name)
	if _, err := part.Resolve(); err != nil {
		part = part.Base()
	}
	return Mem{Base: v.LoadInt(frame(part)), Size: v.Twin.ElementSize(v.Twin.Parameter(name))}
}

// Pointer returns an address in a register of its own.
func (v V) Pointer(m Mem) Mem { return Mem{Base: v.Address(nil, m), Size: m.Size} }

// Element is At for elements of any size.
func (v V) Element(m Mem, i Int) Mem {
	if m.Size > 8 || m.Size&(m.Size-1) != 0 {
		return m.As(1).At(v.Product(i, m.Size)).As(m.Size)
	}
	return m.At(i)
}

// Advance moves a pointer itself by so many elements.
func (v V) Advance(p Mem, by Number) {
	switch by := by.(type) {
	case int:
		v.Increase(p.Base, by*p.Size)
	case Mem:
		v.Advance(p, v.LoadInt(by))
	default:
		v.Address(p.Base, v.Element(p, by))
	}
}

// Lines returns n pointers, a stride apart. The first is the given one.
func (v V) Lines(first Mem, stride Int, n int) []Mem {
	lines := []Mem{first}
	for len(lines) < n {
		lines = append(lines, v.Pointer(lines[len(lines)-1].At(stride)))
	}
	return lines
}

// NewInt returns a register that starts as x.
func (v V) NewInt(x Number) Int { return v.Compute(nil, x, token.ASSIGN, nil) }

// Increase adds to an Int itself.
func (v V) Increase(x Int, by Number) { v.Compute(x, x, token.ADD, by) }

// Product multiplies two numbers.
func (v V) Product(a, b Number) Int { return v.Compute(nil, a, token.MUL, b) }

// Constant returns so many Ts, to be repeated across a vector.
func (v V) Constant(values ...float64) Constant {
	var bytes []byte
	for _, x := range values {
		if v.Size == 4 {
			bytes = binary.LittleEndian.AppendUint32(bytes, math.Float32bits(float32(x)))
		} else {
			bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(x))
		}
	}
	return Constant(bytes)
}

// Int32 returns an int32 in every lane.
func Int32(x int) Constant { return Constant(binary.LittleEndian.AppendUint32(nil, uint32(x))) }

// Table returns a vector whose part i, of so many bytes, is value(i).
func (v V) Table(size int, value func(i int) int) Constant {
	var bytes []byte
	for i := range v.Lanes * v.Size / size {
		bytes = append(bytes, binary.LittleEndian.AppendUint64(nil, uint64(value(i)))[:size]...)
	}
	return Constant(bytes)
}

// Counting returns the numbers of the lanes.
func (v V) Counting() Constant {
	return v.Constant(List(v.Lanes, func(i int) float64 { return float64(i) })...)
}

// Signs returns the sign bit of every lane.
func (v V) Signs() Constant { return v.Constant(math.Copysign(0, -1)) }

// Magnitudes returns the other bits.
func (v V) Magnitudes() Constant { return Constant(strings.Repeat("\xff", v.Size-1) + "\x7f") }

// IsZero reports whether an operand is the constant 0.
func IsZero(x Operand) bool {
	c, ok := x.(Constant)
	return ok && strings.Trim(string(c), "\x00") == ""
}

// Into applies an op with a given destination.
func (v V) Into(to Vec, op Op, from ...Operand) Vec {
	from = slices.Clone(from)
	for i, x := range from {
		if n, ok := x.(int); ok && op != ShiftLeft && op != ShiftRight {
			x = float64(n)
		}
		if x, ok := x.(float64); ok {
			from[i] = v.Constant(x)
		}
	}
	return v.Apply(op, to, from...)
}

// Do applies an op, into a new register.
func (v V) Do(op Op, from ...Operand) Vec { return v.Into(nil, op, from...) }

// Update applies an op to a vector itself, and x.
func (v V) Update(to Vec, op Op, x Operand) Vec { return v.Into(to, op, to, x) }

// New returns a register that starts as x. Only such a one can be a destination whatever the operands.
func (v V) New(x Operand) Vec { return v.Do(Copy, x) }

// Held puts a constant in a register, where the machine would not by itself.
func (v V) Held(x Operand) Operand {
	if v.Indexes {
		return v.New(x)
	}
	return x
}

// Repeated is n times New.
func (v V) Repeated(x Operand, n int) (copies []Vec) {
	for range n {
		copies = append(copies, v.New(x))
	}
	return copies
}

// Read loads a whole vector.
func (v V) Read(from Mem) Vec { return v.Load(from, v.Lanes) }

// Write stores a whole vector.
func (v V) Write(to Mem, x Vec) { v.Store(to, x, v.Lanes) }

// Factor is Factors of one value.
func (v V) Factor(from Mem) Vec { return v.Factors(from, 1)[0] }

// Add returns a + b.
func (v V) Add(a, b Operand) Vec { return v.Do(Add, a, b) }

// Sub returns a - b.
func (v V) Sub(a, b Operand) Vec { return v.Do(Sub, a, b) }

// Mul returns a * b.
func (v V) Mul(a, b Operand) Vec { return v.Do(Mul, a, b) }

// AddProduct adds a*b to sum itself, with one rounding.
func (v V) AddProduct(sum Vec, a, b Operand) Vec { return v.Into(sum, AddProduct, a, b) }

// Weighed returns the sum of n products.
func (v V) Weighed(n int, factors func(k int) (a, b Operand)) Vec {
	sum := v.Mul(factors(0))
	for k := 1; k < n; k++ {
		a, b := factors(k)
		v.AddProduct(sum, a, b)
	}
	return sum
}

// Within clamps x. NaN stays.
func (v V) Within(x, low, high Operand) Vec { return v.Do(AtMost, v.Do(AtLeast, x, low), high) }

// Reduce combines all the lanes of some vectors, pair by pair, into each lane of one.
func (v V) Reduce(op Op, parts ...Vec) Vec {
	for len(parts) > 1 {
		parts = append(slices.Clone(parts[2:]), v.Do(op, parts[0], parts[1]))
	}
	return v.Fold(op, parts[0])
}

// List returns f of 0 to n-1.
func List[E any](n int, f func(i int) E) []E {
	all := make([]E, n)
	for i := range all {
		all[i] = f(i)
	}
	return all
}
