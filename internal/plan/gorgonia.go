package plan

// This file alone reads unexported fields of Gorgonia v0.9.18, and it changes none.
// TestGorgoniasOpsAreRecognised fails if another version lays them out otherwise.

import (
	"reflect"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/gorgonia-spatial/spatial/internal/op/array"
)

// A foreign is an op that is not ours.
type foreign struct {
	G.Op
	kind   string // the name of its type if it is Gorgonia's, such as "sumOp"
	fields reflect.Value
}

func inspect(o G.Op) foreign {
	f := foreign{Op: o, fields: reflect.Indirect(reflect.ValueOf(o))}
	if f.fields.IsValid() && f.fields.Type().PkgPath() == reflect.TypeFor[G.Node]().PkgPath() {
		f.kind = f.fields.Type().Name()
	}
	return f
}

func (f foreign) number(field string) int { return int(f.fields.FieldByName(field).Int()) }

func (f foreign) numbers(field string) (numbers []int) {
	list := f.fields.FieldByName(field)
	for i := range list.Len() {
		numbers = append(numbers, int(list.Index(i).Int()))
	}
	return numbers
}

// unaryNames is in the order of array.Unary.
var unaryNames = strings.Fields("abs sign ceil floor sin cos exp ln log2 neg square sqrt inv invSqrt cube tanh sigmoid log1p expm1 softplus")

func (f foreign) unary() (array.Unary, bool) {
	i := slices.Index(unaryNames, f.String())
	return array.Unary(i), i >= 0
}

func (f foreign) binary() array.Binary {
	return array.Binary(f.fields.FieldByName("ʘBinaryOperator").Elem().FieldByName("ʘBinaryOperatorType").Uint())
}

// The kinds of product, as Gorgonia numbers them.
const (
	matrixByMatrix = iota
	matrixByVector
	innerProduct
	outerProduct
	batchedProduct
)

func (f foreign) product() (kind int, transposeA, transposeB bool) {
	return int(f.fields.FieldByName("āBinaryOperator").Uint()), f.fields.FieldByName("transA").Bool(), f.fields.FieldByName("transB").Bool()
}

// The axes that ops work along.
func (f foreign) reducedAxes() []int { return f.numbers("along") }
func (f foreign) permutation() []int { return f.numbers("pattern") }
func (f foreign) along() int         { return f.number("along") } // of a slice or a repeat
func (f foreign) axis() int          { return f.number("axis") }  // of a size or a concatenation

func (f foreign) slice() tensor.Slice { return f.Op.(interface{ IsSlice() tensor.Slice }).IsSlice() }

// ReadTarget returns where a node made by G.Read puts its value, and nil for any other.
func ReadTarget(n *G.Node) *G.Value {
	if f := inspect(n.Op()); f.kind == "readOp" {
		return (*G.Value)(f.fields.FieldByName("into").UnsafePointer())
	}
	return nil
}

// IsGradient reports whether G.Grad made n, or took it, for a gradient or a part of one.
func IsGradient(n *G.Node) bool {
	group := reflect.ValueOf(n).Elem().FieldByName("group").String()
	return group == "gradients" || group == "undifferentiated nodes"
}
