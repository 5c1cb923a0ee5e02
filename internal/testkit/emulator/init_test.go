//go:build emulator && !cuda

package emulator_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// Package cu, under the tag cuda, would have called cuInit by now.
var beforeInit = []string{call("cuDeviceGetCount", new(int32)), call("cuDriverGetVersion", new(int32))}

func TestDriverNeedsInit(t *testing.T) {
	assert.Equal(t, []string{"NOT_INITIALIZED", ""}, beforeInit)
}
