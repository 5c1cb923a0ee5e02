package second

import (
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/testkit/twins"
)

func TestTwinsEqualTheirLoops(t *testing.T) {
	t.Run("float32", func(t *testing.T) { twins.Check(t, portable[float32](), single, table[float32]()) })
	t.Run("float64", func(t *testing.T) { twins.Check(t, portable[float64](), double, table[float64]()) })
}

func table[T float]() twins.Table {
	// Each letter is an argument: a row of numbers, one with odd values, a row of offsets, a number, an int, or a plane.
	entry := func(letters string) twins.Entry {
		const pixels = 50
		return twins.Entry{Args: func(s *twins.Source) (args []any) {
			n := lanes * (1 + s.IntN(4))
			for _, letter := range letters {
				args = append(args, map[rune]func() any{
					'r': func() any { return twins.Floats[T](s, n, -1, 1) },
					'x': func() any { return twins.Spoil(s, twins.Floats[T](s, n, -1, 1)) },
					'o': func() any { return twins.Offsets[int32](s, n, pixels) },
					'f': func() any { return twins.Float[T](s, -2, 2) },
					'i': func() any { return s.IntN(9) },
					'p': func() any { return twins.Spoil(s, twins.Floats[T](s, pixels, -1, 1)) },
				}[letter]())
			}
			return args
		}}
	}
	return twins.Table{
		"Split": entry("orrii"), "Polynomial": entry("rrrffff"), "AddOffsets": entry("oooi"),
		"Multiply": entry("rxx"), "Mix": entry("rrrrr"), "AddWeighed": entry("rrxrx"), "ReadTap": entry("rrporrrf"),
	}
}
