//go:build !cuda

package op

import G "gorgonia.org/gorgonia"

// place chooses where an op runs. Without the cuda tag there is only the CPU.
func place(o *operator) G.Op { return o }
