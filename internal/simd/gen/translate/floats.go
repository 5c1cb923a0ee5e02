package translate

import (
	"math"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/vec"
	"go/token"
)

// onFormat translates the functions of package lane that go by the format of a T. It returns nil for any other.
func (t *translator) onFormat(name string, arguments []value) value {
	digits, bias := 23, 127.0
	if t.Size == 8 {
		digits, bias = 52, 1023
	}
	whole := math.Ldexp(1, digits) // from which on the lowest bits are a whole number
	shift := func(op vec.Op, x lanes) lanes {
		return lanes{node: t.node(op, 0, func(x []any) any { return t.Do(op, x[0], digits) }, x.node)}
	}
	switch name {
	case "lane.IsDouble":
		return t.Size == 8
	case "lane.Infinity":
		return t.number(math.Inf(1))
	case "lane.TwoTo":
		return shift(vec.ShiftLeft, t.apply(vec.Add, arguments[0].(lanes), t.number(whole+bias)))
	case "lane.NearestPower":
		start := t.apply(vec.Add, arguments[1].(lanes), t.number(whole+bias))
		sum := t.binary(start, token.ADD, arguments[0]).(lanes)
		return []value{t.apply(vec.Sub, sum, start), shift(vec.ShiftLeft, sum)}
	case "lane.Split":
		x := arguments[0].(lanes)
		return []value{
			t.apply(vec.Or, t.apply(vec.AndNot, x, t.number(math.Inf(-1))), t.number(1)),
			t.apply(vec.Sub, t.apply(vec.Or, shift(vec.ShiftRight, x), t.number(whole)), t.number(whole+bias)),
		}
	}
	return nil
}
