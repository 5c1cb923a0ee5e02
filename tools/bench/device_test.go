//go:build emulator

package main

import (
	"io"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
)

func TestDeviceTableLeavesTheRowsAfterAFailedKernel(t *testing.T) {
	t.Setenv("SPATIAL_EMULATOR_FAIL_LAUNCH", "1")
	o := options{python: "no such program", rounds: 1, short: true, pattern: regexp.MustCompile("nms|warp")}
	peers, err := newPeers(t.Context(), o.python)
	require.NoError(t, err)
	defer peers.close()
	r := &report{w: io.Discard}
	rest, err := runOnDevice(r, deviceRows(o), peers, o)
	require.NoError(t, err)
	assert.ErrorContains(t, r.failures, "gpu/warp")
	require.Len(t, rest, 1)
	assert.Equal(t, "gpu/nms-1000", rest[0].name)
}

func TestDeviceAnswerIsHeldToTheCPUs(t *testing.T) {
	device, err := gpu.Open(0)
	require.NoError(t, err)
	defer device.Close()
	p, err := sampled(opWarp, 1, 1, 8, 8).problem()
	require.NoError(t, err)
	w := &workbench{device: device, queue: device.Queue()}
	call := p.onDevice(w)
	idle := deviceCall{run: func() error { return nil }, answers: call.answers}
	assert.ErrorContains(t, checkOnDevice(w, idle, p), "differs from the CPU's")
	assert.NoError(t, checkOnDevice(w, call, p))
}
