//go:build emulator

package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
)

func TestDeviceTableGoesOnAfterAFailedKernel(t *testing.T) {
	// NMS runs more kernels than this. Warp, in the context that follows, runs two.
	t.Setenv("SPATIAL_EMULATOR_FAIL_LAUNCH", "3")
	o := options{python: "no such program", rounds: 1, short: true, pattern: regexp.MustCompile("nms|warp")}
	rows := deviceRows(o)
	rows[0], rows[1] = rows[1], rows[0]
	peers, err := newPeers(t.Context(), o.python)
	require.NoError(t, err)
	defer peers.close()
	var text strings.Builder
	r := &report{w: &text}
	require.NoError(t, runOnDevice(r, rows, peers, o))
	assert.ErrorContains(t, r.failures, "gpu/nms-1000")
	assert.Regexp(t, `(?s)gpu/nms-1000 \| \*\*failed.*\| Warp 2×3×128×128 \| [\d.]+ ms .*has no PyTorch`, text.String())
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
