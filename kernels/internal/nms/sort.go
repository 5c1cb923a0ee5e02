package nms

import (
	"math"
	"math/bits"
	"unsafe"
)

func sizeOf[T Float]() uintptr { return unsafe.Sizeof(T(0)) }

// descending returns a key that falls as the score rises. Adding 0 turns -0 into 0.
func descending[T Float](score T) uint64 {
	if sizeOf[T]() == 4 {
		b := math.Float32bits(float32(score + 0))
		return uint64(b ^ ^uint32(int32(b)>>31)>>1)
	}
	b := math.Float64bits(float64(score + 0))
	return b ^ ^uint64(int64(b)>>63)>>1
}

const (
	// fewKeys is the most that insertion sorts faster than a radix sort.
	fewKeys = 32
	// maxDigit is the most bits that one pass sorts by; its counts fit the first cache.
	maxDigit = 11
	radix    = 1 << maxDigit
)

// A sorter is the scratch memory of a radix sort.
type sorter struct {
	// An item has up to 32 bits of key above 32 bits of index.
	items, spare []uint64
	counts       [2][radix]uint32
}

// sort puts indices in the order of their keys, keeping equal ones in order.
func (s *sorter) sort(indices []int32, keys []uint64) {
	if len(indices) <= fewKeys {
		insertionSort(indices, keys)
		return
	}
	lo, hi := uint64(math.MaxUint64), uint64(0)
	for _, i := range indices {
		lo, hi = min(lo, keys[i]), max(hi, keys[i])
	}
	if lo == hi {
		return
	}
	// Sort by the top 32 bits that differ, which seldom leaves much to do.
	width := bits.Len64(hi - lo)
	ignored := uint(max(width-32, 0)) % 64
	s.items, s.spare = resize(s.items, len(indices)), resize(s.spare, len(indices))
	items := s.items[:len(indices)]
	for at, i := range indices {
		items[at] = (keys[i]-lo)>>ignored<<32 | uint64(i)
	}
	for at, item := range s.sortItems(min(width, 32)) {
		indices[at] = int32(item)
	}
	if ignored == 0 {
		return
	}
	for len(indices) > 0 {
		n, top := 1, (keys[indices[0]]-lo)>>ignored
		for n < len(indices) && (keys[indices[n]]-lo)>>ignored == top {
			n++
		}
		if n > 1 {
			s.sort(indices[:n], keys)
		}
		indices = indices[n:]
	}
}

// sortItems sorts s.items by keys of the given width, lowest digit first.
func (s *sorter) sortItems(width int) []uint64 {
	from, to := s.items, s.spare
	digit := min(bits.Len(uint(len(from))), maxDigit)
	passes := (width + digit - 1) / digit
	digit = (width + passes - 1) / passes
	mask := uint64(1)<<digit - 1

	counts, next := &s.counts[0], &s.counts[1]
	clear(counts[:mask+1])
	for _, item := range from {
		counts[item>>32&mask%radix]++
	}
	for pass := range passes {
		startsOf(counts[:mask+1])
		shift := uint(32 + pass*digit)
		if pass == passes-1 {
			scatter(to, from, counts, shift, mask)
			break
		}
		clear(next[:mask+1])
		scatterAndCount(to, from, counts, next, shift, shift+uint(digit), mask)
		from, to, counts, next = to, from, next, counts
	}
	return to
}

func scatter(to, from []uint64, starts *[radix]uint32, shift uint, mask uint64) {
	for _, item := range from {
		at := &starts[item>>(shift%64)&mask%radix]
		to[*at] = item
		*at++
	}
}

func scatterAndCount(to, from []uint64, starts, next *[radix]uint32, shift, nextShift uint, mask uint64) {
	for _, item := range from {
		at := &starts[item>>(shift%64)&mask%radix]
		to[*at] = item
		*at++
		next[item>>(nextShift%64)&mask%radix]++
	}
}

// startsOf turns the size of each bucket into the place where it starts.
func startsOf(counts []uint32) {
	sum := uint32(0)
	for i, n := range counts {
		counts[i] = sum
		sum += n
	}
}

func insertionSort(indices []int32, keys []uint64) {
	for end, i := range indices {
		at := end
		for ; at > 0 && keys[indices[at-1]] > keys[i]; at-- {
			indices[at] = indices[at-1]
		}
		indices[at] = i
	}
}
