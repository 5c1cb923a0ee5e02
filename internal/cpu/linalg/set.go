package linalg

// A set is one implementation of the loops.
type set[T float] struct {
	Tile        func(c, a, panel []T, rows, cRow, aRow, aColumn int, add bool)
	PackRows    func(panels, b []T, depth, width, stride int)
	PackColumns func(panel, b []T, depth, stride int)
	AddRows     func(sums, x, m []T, stride int)
	AddDots     func(sums, x, m []T, stride int)
	Adam        func(w, mean, square, g []T, keep, rate, epsilon, tiny T)
}

func portable[T float]() *set[T] {
	return &set[T]{tile[T], packRows[T], packColumns[T], addRows[T], addDots[T], adam[T]}
}

// The loops in use. A generated table replaces those that have a twin for this CPU.
var single, double = portable[float32](), portable[float64]()

// loopsOf returns the fastest loops that this CPU runs.
func loopsOf[T float]() *set[T] {
	if s, ok := any(single).(*set[T]); ok {
		return s
	}
	return any(double).(*set[T])
}
