//go:build cuda

package ops

import (
	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/internal/device"
)

func tapeDevice() (d device.Device, release func() error, err error) {
	first, err := gpu.Open(0)
	return first, first.Close, err
}
