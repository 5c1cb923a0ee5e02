package picture

import (
	"encoding/binary"

	"golang.org/x/sys/cpu"
)

// vectorBytes is how many a twin swaps at a time.
const vectorBytes = 32

// Reorder copies numbers of 16 bits from a picture's order of bytes to the machine's, or back. dst may be src.
func Reorder(dst, src []uint8) {
	if cpu.IsBigEndian {
		copy(dst, src)
		return
	}
	whole := len(src) / vectorBytes * vectorBytes
	single.SwapBytes(dst[:whole], src[:whole])
	for i := whole; i < len(src); i += 2 {
		dst[i], dst[i+1] = src[i+1], src[i]
	}
}

// swapBytes swaps each pair of src, which is whole vectors.
func swapBytes(dst, src []uint8) {
	const lows = 0x00ff_00ff_00ff_00ff
	for i := 0; i < len(src); i += 8 {
		four := binary.LittleEndian.Uint64(src[i:])
		binary.LittleEndian.PutUint64(dst[i:], four&lows<<8|four>>8&lows)
	}
}
