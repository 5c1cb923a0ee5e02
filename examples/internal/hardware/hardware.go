// Package hardware is the examples' -device flag.
package hardware

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
)

// A Choice is where an example runs. The zero value is the CPU.
type Choice struct {
	gpu, orCPU bool
	ordinal    int
}

// Flag adds the flag that sets c.
func (c *Choice) Flag(flags *flag.FlagSet) {
	flags.Func("device", "`where` to run: cpu, gpu, gpu:N for another than the first, or auto for a GPU if there is one (default cpu)", c.Set)
}

// Set reads the flag's value.
func (c *Choice) Set(text string) error {
	kind, number, numbered := strings.Cut(strings.ToLower(text), ":")
	ordinal, err := strconv.Atoi(number)
	switch {
	case kind == "gpu" && (!numbered || err == nil && ordinal >= 0):
		*c = Choice{gpu: true, ordinal: ordinal}
	case kind == "auto" && !numbered:
		*c = Choice{gpu: true, orCPU: true}
	case kind == "cpu" && !numbered:
		*c = Choice{}
	default:
		return errors.New("want cpu, gpu, gpu:N or auto")
	}
	return nil
}

// Open returns the GPU, or nil for the CPU. It says on log which GPU that is, or why there is none.
func (c Choice) Open(log io.Writer) (*gpu.Device, error) {
	if !c.gpu {
		return nil, nil
	}
	d, err := gpu.Open(c.ordinal)
	switch {
	case err == nil:
		_, _ = fmt.Fprintln(log, "running on", d)
	case c.orCPU:
		_, _ = fmt.Fprintf(log, "running on the CPU: %v\n", err)
	default:
		return nil, fmt.Errorf("%w; -device auto would go on on the CPU", err)
	}
	return d, nil
}
