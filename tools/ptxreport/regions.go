//go:build emulator

package main

import (
	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// regions reports on RoIAlign of 1,000 boxes that lie inside the source.
func (r *report) regions() {
	source, boxes, result := []int{2, 256, 50, 68}, []int{2, 500, 4}, []int{1000, 256, 7, 7}
	r.table("RoIAlign of 1,000 boxes, 7×7 with 2×2 samples, on 2×256×50×68", "Row", "Kernel", "Registers", "Spills", "Blocks", "Instructions an element")
	r.steps("roi", func() *job {
		j, p := &job{}, kernels.Pooling{Samples: 2}
		src, dst := array[float32](j, noise, source...), array[float32](j, noise, result...)
		corners := array[float32](j, func(i int) float32 { return []float32{5.3, 7.1, 40.2, 33.9}[i%4] }, boxes...)
		if j.err = j.queue().RoIAlign(dst, src, corners, device.Arg{}, p); j.err == nil {
			j.err = j.queue().RoIAlignGrad(array[float32](j, nil, source...), array[float32](j, nil, boxes...), dst, src, corners, device.Arg{}, p)
		}
		return j
	}, oneBlock, func(s step) []any {
		return []any{s.Kernel, r.atMost(float64(s.registers), 128), r.spills(s), blocks(s.Launch), r.atMost(s.issued*warpLanes/float64(product(result)), 375)}
	})
}
