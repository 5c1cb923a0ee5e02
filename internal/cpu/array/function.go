package array

import (
	"reflect"
	"strings"
)

// A Function fills y from the elements of a, and of b if it takes two operands.
type Function struct {
	single, double any    // each a func(y, a []T) or a func(y, a, b []T)
	byNumber       [2]any // of each type: nil, or a func(y, a []T, b T)
	cost           float64
}

// Loop returns the function that has a loop of that name in this package.
func Loop(name string) *Function {
	field := strings.ToUpper(name[:1]) + name[1:]
	loopIn := func(set any, field string) reflect.Value { return reflect.ValueOf(set).Elem().FieldByName(field) }
	f := &Function{single: loopIn(single, field).Interface(), double: loopIn(double, field).Interface(), cost: cheap}
	if field += "Number"; loopIn(single, field).IsValid() {
		f.byNumber = [2]any{loopIn(single, field).Interface(), loopIn(double, field).Interface()}
	}
	if _, unary := f.single.(func(y, x []float32)); unary {
		f.cost = curved
	}
	return f
}

// Log sets y, which may be x, to the natural logarithms, on the caller's goroutine.
func Log[T Float](y, x []T) { loopsOf[T]().Ln(y, x) }

// Each returns the function that calls f for each pair of elements.
func Each(f func(a, b float64) float64) *Function {
	return &Function{single: each[float32](f), double: each[float64](f), cost: costly}
}

func each[T Float](f func(a, b float64) float64) func(y, a, b []T) {
	return func(y, a, b []T) {
		for i := range y {
			y[i] = T(f(float64(a[i]), float64(b[i])))
		}
	}
}

func call[T Float](f *Function, y, a, b []T) {
	loop := f.single
	if _, isDouble := any(T(0)).(float64); isDouble {
		loop = f.double
	}
	if unary, ok := loop.(func(y, x []T)); ok {
		unary(y, a)
	} else {
		loop.(func(y, a, b []T))(y, a, b)
	}
}
