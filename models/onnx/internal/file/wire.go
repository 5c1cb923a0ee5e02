package file

import (
	"fmt"
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// A failure is the panic by which the reader gives up. [reader.finish] makes an error of it.
type failure struct{ error }

func fail(kind error, format string, args ...any) {
	panic(failure{fmt.Errorf("%w: %s", kind, fmt.Sprintf(format, args...))})
}

// consumed checks what one of protowire's functions has returned.
func consumed(n int) int {
	if n < 0 {
		fail(ErrFormat, "it is cut short, damaged, or another kind of file (%v)", protowire.ParseError(n))
	}
	return n
}

// A field is one value in a message. The numbers by which the reader knows fields are those of onnx.proto.
type field struct {
	kind   protowire.Type
	number uint64
	data   []byte
}

// fields yields those of a message, which stay in the file's memory.
func fields(message []byte) iter.Seq2[protowire.Number, field] {
	return func(yield func(protowire.Number, field) bool) {
		for len(message) > 0 {
			number, kind, n := protowire.ConsumeTag(message)
			var f field
			if f, message = next(kind, message[consumed(n):]); !yield(number, f) {
				return
			}
		}
	}
}

func next(kind protowire.Type, b []byte) (f field, rest []byte) {
	var n int
	switch f.kind = kind; kind {
	case protowire.VarintType:
		f.number, n = protowire.ConsumeVarint(b)
	case protowire.Fixed32Type:
		var bits uint32
		bits, n = protowire.ConsumeFixed32(b)
		f.number = uint64(bits)
	case protowire.Fixed64Type:
		f.number, n = protowire.ConsumeFixed64(b)
	case protowire.BytesType:
		f.data, n = protowire.ConsumeBytes(b)
	default:
		fail(ErrFormat, "it is damaged, or another kind of file (wire type %d)", kind)
	}
	return f, b[consumed(n):]
}

func (f field) of(kind protowire.Type) field {
	if f.kind != kind {
		fail(ErrFormat, "it is damaged, or another kind of file (wire type %d, want %d)", f.kind, kind)
	}
	return f
}

func (f field) bytes() []byte { return f.of(protowire.BytesType).data }
func (f field) text() string  { return string(f.bytes()) }
func (f field) int() int64    { return int64(f.of(protowire.VarintType).number) }

func (f field) float() float32 {
	return math.Float32frombits(uint32(f.of(protowire.Fixed32Type).number))
}

// each yields the elements of a repeated field, whether they are packed or not.
func (f field) each(kind protowire.Type) iter.Seq[field] {
	return func(yield func(field) bool) {
		if f.kind != protowire.BytesType {
			yield(f.of(kind))
			return
		}
		for rest := f.data; len(rest) > 0; {
			var element field
			if element, rest = next(kind, rest); !yield(element) {
				return
			}
		}
	}
}

// entry reads a StringStringEntryProto.
func entry(message []byte) (key, value string) {
	for number, f := range fields(message) {
		switch number {
		case 1:
			key = f.text()
		case 2:
			value = f.text()
		}
	}
	return key, value
}
