package ops

import "github.com/gorgonia-spatial/spatial/kernels"

// An error about an argument wraps one of these, which are those of [kernels].
var (
	ErrShape  = kernels.ErrShape
	ErrOption = kernels.ErrOption
	ErrType   = kernels.ErrType
	ErrSize   = kernels.ErrSize
)
