package nms

import (
	"math"
	"math/bits"

	"github.com/gorgonia-spatial/spatial/internal/cpu/scratch"
	"github.com/gorgonia-spatial/spatial/internal/ints"
)

// An item is a box's index in its low 32 bits, and above it a key to sort by.
type item = uint64

func itemOf(key uint32, index int) item { return item(key)<<32 | item(uint32(index)) }
func keyOf(it item) uint32              { return uint32(it >> 32) }
func indexOf(it item) int               { return int(uint32(it)) }

// digitOf returns the bits of an item from shift on that count up to a power of 2.
func digitOf(it item, shift, digits int) item { return it >> (shift & 63) & item(digits-1) }

const (
	// fewItems is the most that insertion sorts faster than a radix sort.
	fewItems = 24
	// maxDigit is the most bits that one pass sorts by.
	maxDigit = 11
	// lanes is what the number of scores for the assembly is a multiple of.
	lanes = 8
)

// A sorter is the scratch memory of a radix sort.
type sorter struct {
	spare  []item
	counts [1 << (maxCellBits + 1)]uint32
}

// sort puts items in the order of their keys, keeping equal ones in order. The
// keys differ only in the bits that are set in varying.
func (s *solver[T]) sort(items []item, varying uint32) {
	if varying == 0 {
		return
	}
	if len(items) <= fewItems {
		insertionSort(items, math.MaxInt)
		return
	}
	// The leading bits mostly decide the order, and insertion then mends it in less than a pass.
	const toSpare = 7 // bits beyond those that number the items
	size, lowest, end := bits.Len(uint(len(items))), bits.TrailingZeros32(varying), bits.Len32(varying)
	most := min(size, maxDigit)
	if leading := ints.RoundUp(size+toSpare, most); leading < end-lowest {
		if s.radixSort(items, end-leading, leading, most); insertionSort(items, len(items)) {
			return
		}
	}
	s.radixSort(items, lowest, end-lowest, most)
}

// radixSort sorts by width bits of the keys from the lowest on, in passes of no more than most bits.
func (s *solver[T]) radixSort(items []item, lowest, width, most int) {
	passes := ints.CeilDiv(width, most)
	digit := ints.CeilDiv(width, passes)

	s.spare = scratch.Resized(s.spare, len(items))
	from, to, counts := items, s.spare, s.counts[:1<<digit]
	for pass := range passes {
		shift := 32 + lowest + pass*digit
		clear(counts)
		s.CountDigits(counts, from, shift)
		startsOf(counts)
		s.MoveItems(to, from, counts, shift)
		from, to = to, from
	}
	if passes%2 == 1 {
		copy(items, from)
	}
}

// insertionSort gives up once it has made more than so many moves.
func insertionSort(items []item, moves int) (done bool) {
	greatest := uint32(0)
	for end, it := range items {
		if keyOf(it) >= greatest {
			greatest = keyOf(it)
			continue
		}
		at := end
		for ; at > 0 && keyOf(items[at-1]) > keyOf(it); at-- {
			items[at] = items[at-1]
		}
		items[at] = it
		if moves -= end - at; moves < 0 {
			return false
		}
	}
	return true
}

// startsOf turns the size of each bucket into the offset where it starts.
func startsOf(counts []uint32) {
	sum := uint32(0)
	for i, n := range counts {
		counts[i] = sum
		sum += n
	}
}

// rekey gives each item the key of its index, and returns the bits that vary.
func rekey(items []item, keyFor func(index int) uint32) uint32 {
	var ones, zeros uint32
	for at, it := range items {
		key := keyFor(indexOf(it))
		items[at] = itemOf(key, indexOf(it))
		ones, zeros = ones|key, zeros|^key
	}
	return ones & zeros
}

// varyingBits returns the bits in which the keys differ.
func varyingBits(items []item) uint32 {
	var differences item
	for _, it := range items {
		differences |= it ^ items[0]
	}
	return keyOf(differences)
}

// descending returns a key that falls as the score rises: the score's bits, with all
// but the sign flipped if it is positive. Adding 0 turns -0 into 0.
func descending[T Float](score T) uint64 {
	if isSingle[T]() {
		b := math.Float32bits(float32(score + 0))
		ifPositive := ^uint32(int32(b) >> 31)
		return uint64(b ^ ifPositive>>1)
	}
	b := math.Float64bits(float64(score + 0))
	ifPositive := ^uint64(int64(b) >> 63)
	return b ^ ifPositive>>1
}

// selectScores lists the n scores that are at least lowest, numbered from first,
// and reports which bits are 1 in some key and which are 0. It may write as many
// items as there are scores.
func selectScores[T Float](items []item, scores []T, first int32, lowest T) (n int, ones, zeros uint32) {
	for i, score := range scores {
		key := uint32(descending(score))
		items[n] = itemOf(key, int(first)+i)
		n += bit(score >= lowest)
		ones, zeros = ones|key, zeros|^key
	}
	return n, ones, zeros
}

// countDigits counts the items by a digit. The length of counts is a power of 2.
func countDigits(counts []uint32, items []item, shift int) {
	for _, it := range items {
		counts[digitOf(it, shift, len(counts))]++
	}
}

// moveItems moves each item to the start of its digit's bucket, and advances that start.
func moveItems(to, from []item, starts []uint32, shift int) {
	for _, it := range from {
		start := &starts[digitOf(it, shift, len(starts))]
		to[*start] = it
		*start++
	}
}
