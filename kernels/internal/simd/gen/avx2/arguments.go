package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/gorgonia-spatial/spatial/kernels/internal/simd/gen/twin"
)

// integer loads an int argument.
func integer(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// base loads the address of a slice argument.
func base(name string) reg.Register { return build.Load(build.Param(name).Base(), build.GP64()) }

// length loads the length of a slice argument.
func length(name string) reg.Register { return build.Load(build.Param(name).Len(), build.GP64()) }

// argument returns the address of a scalar argument.
func argument(name string) operand.Mem { return twin.Must(build.Param(name).Resolve()).Addr }
