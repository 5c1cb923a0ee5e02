//go:build !cuda

package ops

import "github.com/gorgonia-spatial/spatial/internal/device"

func tapeDevice() (d device.Device, release func() error, err error) {
	return nil, func() error { return nil }, nil
}
