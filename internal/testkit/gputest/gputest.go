// Package gputest gives tests the GPU, or the emulated one, through package gpu.
//
// A test that needs it is skipped where there is none, unless SPATIAL_REQUIRE_GPU is set,
// as it is in every make target for a GPU or the emulator.
package gputest

import (
	"os"
	"sync"
	"testing"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	_ "github.com/gorgonia-spatial/spatial/internal/testkit/launchlog" // for the kit
)

// shared is never closed, so the kernels are compiled once for all tests.
var shared = sync.OnceValues(func() (*gpu.Device, error) { return gpu.Open(0) })

// Open returns the device that all tests share.
func Open(t testing.TB) *gpu.Device {
	t.Helper()
	d, err := shared()
	switch {
	case err != nil && os.Getenv("SPATIAL_REQUIRE_GPU") != "":
		t.Fatal(err)
	case err != nil:
		t.Skip(err)
	}
	return d
}

// Each runs a test on the CPU, which is a nil device, and then on the GPU.
func Each(t *testing.T, test func(t *testing.T, d *gpu.Device)) {
	t.Helper()
	t.Run("cpu", func(t *testing.T) { test(t, nil) })
	t.Run("gpu", func(t *testing.T) { test(t, Open(t)) })
}
