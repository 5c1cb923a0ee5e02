package gpu_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gorgonia-spatial/spatial/internal/testkit/gputest"
	"github.com/gorgonia-spatial/spatial/kernels/ptx"
)

// The kit runs these first, several at a time, to fill the driver's cache.
func TestDriverCompilesEveryModule(t *testing.T) {
	d := gputest.Open(t)
	for _, m := range ptx.Families() {
		t.Run(m.Name, func(t *testing.T) { assert.NoError(t, d.Compile(m.Kernels()[0])) })
	}
}
