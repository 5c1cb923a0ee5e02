package sass

import (
	"encoding/binary"
	"math"
)

// Shared and local memory lie in windows of the one address space.
const (
	sharedWindow = 0x7e00 << 32
	localWindow  = 0x7f00 << 32
	localBytes   = 1 << 16 // for each thread
	pageBytes    = 1 << 12
)

// A Memory holds only the pages that have been used, so that arrays can be of any size.
type Memory struct {
	// Initial gives the first value of the aligned word at an address. If it is nil, that is 0.
	Initial func(address uint64) uint32
	pages   map[uint64]*[pageBytes]byte
}

// At returns the bytes from an address to the end of its page.
func (m *Memory) At(address uint64) []byte {
	start := address &^ (pageBytes - 1)
	page := m.pages[start]
	if page == nil {
		if page = new([pageBytes]byte); m.pages == nil {
			m.pages = map[uint64]*[pageBytes]byte{}
		}
		m.pages[start] = page
		for i := 0; i < pageBytes && m.Initial != nil; i += 4 {
			binary.LittleEndian.PutUint32(page[i:], m.Initial(start+uint64(i)))
		}
	}
	return page[address-start:]
}

// bytes returns the memory that an instruction accesses by operand i.
func (l *lane) bytes(in *instruction, i int) []byte {
	width, _ := in.integerType()
	size, at, memory := choose(in.has("F64"), 8, width/8), l.address(&in.values[i]), l.launch.Memory
	switch in.name {
	case "LDS", "STS", "ATOMS":
		at = sharedWindow + uint64(uint32(at))
	case "LDL", "STL":
		at = localWindow + uint64(uint32(at))
	}
	if at >= localWindow {
		at += uint64(l.thread) * localBytes
	}
	if at >= sharedWindow {
		memory = &l.private
	}
	if at%uint64(size) != 0 {
		fail("address %#x is not aligned", at)
	}
	return memory.At(at)[:size]
}

func (l *lane) setBytes(in *instruction, from []byte) {
	switch _, signed := in.integerType(); len(from) {
	case 1:
		l.set(in, choose(signed, uint32(int8(from[0])), uint32(from[0])))
	case 2:
		half := binary.LittleEndian.Uint16(from)
		l.set(in, choose(signed, uint32(int16(half)), uint32(half)))
	default:
		for i := range len(from) / 4 {
			l.setPart(in, i, binary.LittleEndian.Uint32(from[4*i:]))
		}
	}
}

func load(l *lane, in *instruction) { l.setBytes(in, l.bytes(in, 1)) }

func loadConstant(l *lane, in *instruction) {
	width, _ := in.integerType()
	l.setBytes(in, binary.LittleEndian.AppendUint64(make([]byte, 0, 8), l.pair(&in.values[1]))[:width/8])
}

func store(l *lane, in *instruction) {
	to := l.bytes(in, 0)
	for i := range to {
		to[i] = byte(l.part(&in.values[1], i/4) >> (i % 4 * 8))
	}
}

func atomic(l *lane, in *instruction) {
	at := choose(in.values[0].kind == address, 0, 1) // a reduction returns nothing
	var word [8]byte
	memory := l.bytes(in, at)
	copy(word[:], memory)
	unused := 64 - 8*len(memory)
	old, x := binary.LittleEndian.Uint64(word[:]), l.pair(&in.values[at+1])<<unused>>unused
	less := choose(in.has("S32") || in.has("S64"), int64(x<<unused) < int64(old<<unused), x < old)
	switch {
	case in.has("ADD") && in.has("F32"):
		x = uint64(math.Float32bits(math.Float32frombits(uint32(old)) + math.Float32frombits(uint32(x))))
	case in.has("ADD") && in.has("F64"):
		x = math.Float64bits(math.Float64frombits(old) + math.Float64frombits(x))
	case in.has("ADD"):
		x += old
	case in.has("OR"):
		x |= old
	case in.has("AND"):
		x &= old
	case in.has("MIN"), in.has("MAX"):
		x = choose(less == in.has("MIN"), x, old)
	case !in.has("EXCH"):
		fail("unknown atomic")
	}
	if at == 1 {
		l.setBytes(in, memory)
	}
	binary.LittleEndian.PutUint64(word[:], x)
	copy(memory, word[:])
}
