package device_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A bench holds arrays on the device.
type bench[T kernels.Float] struct {
	*testing.T
	device.Workspace
	rng *rand.Rand
}

func newBench[T kernels.Float](t *testing.T) *bench[T] {
	w, err := device.Open(gputest.Open(t))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, w.Close()) })
	return &bench[T]{T: t, Workspace: w, rng: rand.New(rand.NewPCG(1, 2))}
}

// array holds small whole numbers, whose sums are exact in any order.
func (b *bench[T]) array(n int) ([]T, device.Ptr) {
	values := make([]T, n)
	for i := range values {
		values[i] = T(b.rng.IntN(9) - 4)
	}
	data, err := binary.Append(nil, binary.NativeEndian, values)
	require.NoError(b, err)
	ptr, err := b.Alloc(len(data))
	require.NoError(b, err)
	require.NoError(b, b.Upload(ptr, data))
	return values, ptr
}

// run runs a plan, and returns n elements.
func (b *bench[T]) run(ptr device.Ptr, n int, plan func(device.Queue) error) []T {
	values := make([]T, n)
	data := make([]byte, binary.Size(values))
	program, err := b.Prepare(plan, []device.Span{{Ptr: ptr, Bytes: len(data)}})
	require.NoError(b, err)
	require.NoError(b, program.Run([][]byte{data}))
	_, err = binary.Decode(data, binary.NativeEndian, values)
	require.NoError(b, err)
	return values
}

// A productCase has a batch of matrices. If window is over 1, the right factor is rather rows
// of numbers, over which so many terms slide, and past whose ends they reach.
type productCase struct {
	items, rows, columns, terms, window int
	transposeLeft, transposeRight       bool
	biasByRow, biasByColumn             bool
}

// build returns the product and its answer.
func build[T kernels.Float](b *bench[T], c productCase) (device.Product, []T) {
	p := device.Product{
		Elem: device.ElemOf(reflect.TypeFor[T]()), Rows: c.rows, Slope: 1, BiasByColumn: c.biasByColumn,
		Items: device.Plain(c.items), Columns: device.Plain(c.columns), Terms: device.Plain(c.terms),
	}
	left, leftPtr := b.array(c.items * c.rows * c.terms)
	right, rightPtr := b.array(c.items * c.terms / max(c.window, 1) * c.columns)
	want, outPtr := b.array(c.items * c.rows * c.columns)
	p.Left, p.Right = device.MatricesAt(leftPtr, c.rows, c.terms, c.transposeLeft), device.MatricesAt(rightPtr, c.terms, c.columns, c.transposeRight)
	p.Out = device.MatricesAt(outPtr, c.rows, c.columns, false)
	at := func(o device.Operand, n, y, x int) int { return n*o.Item.Stride + y*o.Down.Stride + x*o.Across.Stride }
	leftMatrix, rightMatrix := p.Left, p.Right
	rightAt := func(n, k, j int) T { return right[at(rightMatrix, n, k, j)] }
	if c.window > 1 {
		along, line, taps := [3]int{0, 0, 1}, [3]int{1, 1, c.columns}, [3]int{1, 1, c.window}
		p.Columns, p.Terms = device.Counter{Volumes: 1, Lengths: line}, device.Counter{Volumes: c.terms / c.window, Lengths: taps}
		p.Left.Lengths, p.Left.Across = taps, device.Walk{Stride: c.window, Step: along}
		p.Out.Lengths, p.Out.Across = line, device.Walk{Step: along}
		p.Right = device.Operand{Ptr: rightPtr, Lengths: line, Origin: [3]int{0, 0, -1}, Down: device.Walk{Stride: c.columns, Step: along}, Across: device.Walk{Step: along}}
		rightAt = func(_, k, j int) T {
			if x := j + k%c.window - 1; x >= 0 && x < c.columns {
				return right[k/c.window*c.columns+x]
			}
			return 0
		}
	}
	var bias []T
	if c.biasByRow || c.biasByColumn {
		bias, p.Bias = b.array(map[bool]int{true: c.items * c.rows, false: c.columns}[c.biasByRow])
		p.Slope = 0.5
	}
	for i := range want {
		n, row, column, sum := i/c.columns/c.rows, i/c.columns%c.rows, i%c.columns, T(0)
		for k := range c.terms {
			sum += left[at(leftMatrix, n, row, k)] * rightAt(n, k, column)
		}
		if c.biasByRow {
			sum += bias[n*c.rows+row]
		} else if c.biasByColumn {
			sum += bias[column]
		}
		want[i] = max(sum, sum*T(p.Slope))
	}
	return p, want
}

func TestProductIsExactInEveryTiling(t *testing.T) {
	testTilings(newBench[float32](t))
	testTilings(newBench[float64](t))
}

func testTilings[T kernels.Float](b *bench[T]) {
	for tiling, name := range device.Tilings(device.ElemOf(reflect.TypeFor[T]())) {
		for _, c := range []productCase{
			{items: 2, rows: 133, columns: 131, terms: 35, biasByRow: true},
			{items: 1, rows: 67, columns: 197, terms: 32, transposeLeft: true, transposeRight: true, biasByColumn: true},
			{items: 3, rows: 1, columns: 1, terms: 1},
			{items: 1, rows: 5, columns: 9, terms: 2*256 + 7, transposeRight: true},
			{items: 1, rows: 5, columns: 9, terms: 256, transposeLeft: true},
			{items: 1, rows: 18, columns: 70, terms: 5 * 57, window: 5},
			{items: 1, rows: 3, columns: 4, terms: 40 * 2, window: 40},
		} {
			p, want := build(b, c)
			got := b.run(p.Out.Ptr, len(want), func(q device.Queue) error { return q.MultiplyBy(p, tiling) })
			require.Equal(b, want, got, "%s of %T: %+v", name, T(0), c)
		}
	}
}

func TestProductOfManyTermsIsAddedUpInParts(t *testing.T) {
	b := newBench[float32](t)
	p, want := build(b, productCase{items: 2, rows: 17, columns: 3, terms: 4001, biasByRow: true})
	require.Positive(t, p.ScratchBytes())
	scratch, err := b.Alloc(p.ScratchBytes())
	require.NoError(t, err)
	assert.Equal(t, want, b.run(p.Out.Ptr, len(want), func(q device.Queue) error { return q.Multiply(p, scratch) }))
}

func TestProductTakesTheTilingThatSuitsItsShape(t *testing.T) {
	for sides, want := range map[[3]int]string{
		{4096, 4096, 4096}: "product_large_f32", {64, 65536, 576}: "product_square_f32",
		{10, 36864, 25}: "product_flat_f32", {64, 50, 320}: "product_flat_f32",
	} {
		var launches device.Launches
		p := device.Product{Elem: device.Float32, Items: device.Plain(1), Rows: sides[0], Columns: device.Plain(sides[1]), Terms: device.Plain(sides[2])}
		require.NoError(t, device.Queue{Launcher: &launches}.Multiply(p, 0))
		assert.Equal(t, want, launches[0].Kernel, sides)
	}
}

func TestProductRefusesASideThatItCannotCount(t *testing.T) {
	p := device.Product{Elem: device.Float32, Items: device.Plain(1), Rows: math.MaxInt32, Columns: device.Plain(1), Terms: device.Plain(1)}
	assert.ErrorIs(t, device.Queue{Launcher: new(device.Launches)}.Multiply(p, 0), kernels.ErrSize)
}
