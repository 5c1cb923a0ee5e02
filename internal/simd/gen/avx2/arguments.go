package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gorgonia-spatial/spatial/internal/simd/gen/twin"
)

// integer loads an int argument.
func integer(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// base loads the address of a slice argument.
func base(name string) reg.Register { return build.Load(build.Param(name).Base(), build.GP64()) }

// length loads the length of a slice argument.
func length(name string) reg.Register { return build.Load(build.Param(name).Len(), build.GP64()) }

// argument returns the address of a scalar argument, or of one that a path of
// fields' names and arrays' indices finds in an argument.
func argument(name string, path ...any) operand.Mem {
	part := build.Param(name)
	for _, step := range path {
		if index, ok := step.(int); ok {
			part = part.Index(index)
		} else {
			part = part.Field(step.(string))
		}
	}
	return twin.Must(part.Resolve()).Addr
}

// result returns the address of a result.
func result(index int) operand.Mem { return twin.Must(build.ReturnIndex(index).Resolve()).Addr }

// lengthOf returns the place of a slice argument's length.
func lengthOf(name string) operand.Mem { return twin.Must(build.Param(name).Len().Resolve()).Addr }
