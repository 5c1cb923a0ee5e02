//go:build cuda

package cuda

import (
	"fmt"

	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/internal/device"
	"github.com/gorgonia-spatial/spatial/kernels/ptx"
)

// A Queue says where kernels run. To use another stream of the same context,
// copy it and set Stream.
type Queue struct {
	Module cu.Module // holds [ptx.Spatial]
	Stream cu.Stream
}

// Open loads the kernels into the current context, and returns a Queue on a
// stream of that context, or on cu.NoStream for the default one.
func Open(stream cu.Stream) (Queue, error) {
	module, err := cu.LoadData(ptx.Spatial().Text)
	if err != nil {
		return Queue{}, fmt.Errorf("Open: loading the kernels into the current context: %w", err)
	}
	return Queue{module, stream}, nil
}

// Close unloads the kernels, of every copy of q too. Wait for their work first.
// The stream stays the caller's.
func (q Queue) Close() error {
	if err := q.Module.Unload(); err != nil {
		return fmt.Errorf("Close: %w", err)
	}
	return nil
}

func (q Queue) plans() device.Queue { return device.Queue{Launcher: device.CU(q)} }
