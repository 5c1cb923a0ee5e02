package kernels

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// Fills holds a value for each channel, for [Sampling.Fills]. Unlike a slice it cannot
// change, and compares by its values, so a Sampling still works with == and as a map's key.
// The zero value holds none.
type Fills struct{ bits string }

// FillsOf returns the Fills of the given values, one for each channel in order.
func FillsOf(values ...float64) Fills {
	var bits []byte
	for _, v := range values {
		bits = binary.LittleEndian.AppendUint64(bits, math.Float64bits(v))
	}
	return Fills{string(bits)}
}

// Values returns a copy of the values, which is nil if there are none.
func (f Fills) Values() (values []float64) {
	for bits := range slices.Chunk([]byte(f.bits), 8) {
		values = append(values, math.Float64frombits(binary.LittleEndian.Uint64(bits)))
	}
	return values
}

// String lists the values.
func (f Fills) String() string { return fmt.Sprint(f.Values()) }
