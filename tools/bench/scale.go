package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"time"

	"github.com/gorgonia-spatial/spatial/kernels"
)

// A check measures how our own calls scale. It needs no peer.
type check struct {
	name, title, wanted string
	of                  []maker
	measure             func(calls []func() error, rounds int) (found string, ok bool, err error)
}

func allChecks() []check {
	if build == "portable" {
		return nil
	}
	huge := sampled(opWarp, 128, 3, 1024, 1024).with(func(s *sampler) { s.shared = true })
	checks := []check{{"scale/memory", "Memory of a cold Warp of 128×3×1024×1024 by one theta", "under 16 MiB", []maker{huge}, extraMemory}}

	type pair struct {
		name, title  string
		small, large maker
	}
	square := func(op string, side int) sampler { return sampled(op, 2, 3, side, side) }
	pairs := []pair{
		{"batch", "Warp of 20 images of 3×1024×1024, against 2", square(opWarp, 1024), sampled(opWarp, 20, 3, 1024, 1024)},
		{"side", "Warp of 2×3×3238×3238, against 2×3×1024×1024", square(opWarp, 1024), square(opWarp, 3238)},
		{"grad", "Both gradients of 2×3×1619×1619, against 2×3×512×512", square(opSample, 512).with(backward), square(opSample, 1619).with(backward)},
		{"patches", "80,000 patches, against 8,000", patches(8000), patches(80000)},
		{"boxes", "NMS of 300,000 boxes, against 30,000", clustered(30000), clustered(300000)},
	}
	for _, p := range pairs {
		checks = append(checks, check{"scale/tenfold/" + p.name, "Time: " + p.title, "about 10×, at most 15×", []maker{p.small, p.large}, tenfold})
	}
	for _, p := range pairs {
		checks = append(checks, check{"scale/allocations/" + p.name, "Allocations once warm: " + p.title, "no more in number", []maker{p.small, p.large}, allocations})
	}
	bicubic := sampled(opWarp, 1, 3, 720, 1280).with(func(s *sampler) { s.sampling.Mode = kernels.Bicubic })
	for _, c := range []pair{
		{name: "warp", title: "Warp 16×3×1024×1024", large: batchWarp},
		{name: "bicubic", title: "Bicubic Warp 1×3×720×1280", large: bicubic},
		{name: "patches", title: "8,000 patches", large: patches(8000)},
		{name: "volumes", title: "GridSample 2×4×96×96×96", large: volumes},
		{name: "grad", title: "both gradients, 1×3×720×1280", large: photo.with(backward)},
	} {
		checks = append(checks, check{"scale/cores/" + c.name, "Two cores against one: " + c.title, "at least 1.7×", []maker{c.large}, twoCores})
	}
	return checks
}

func runChecks(ctx context.Context, r *report, checks []check, rounds int, p page) error {
	var text strings.Builder
	plain, measured := report{w: &text}, 0
	plain.columns("Check", "Found")
	if len(checks) > 0 {
		r.startChecks()
	}
	for _, c := range checks {
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if found, ok, err := c.run(rounds); err != nil {
			r.addFailure(c.name, err)
		} else {
			r.addCheck(c, found, ok)
			plain.row(c.title, found)
			measured++
		}
	}
	if measured == 0 || measured < len(allChecks()) {
		return nil
	}
	return p.set(checksTitle, text.String())
}

func (c check) run(rounds int) (found string, ok bool, err error) {
	var calls []func() error
	for _, m := range c.of {
		p, err := m.problem()
		if err != nil {
			return "", false, err
		}
		calls = append(calls, p.run)
	}
	// The second collection empties every sync.Pool, so scratch memory is counted.
	runtime.GC()
	runtime.GC()
	return c.measure(calls, rounds)
}

// allocated returns the number and the bytes of a call's allocations, stacks included.
func allocated(call func() error) (count, bytes uint64, err error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err = call()
	runtime.ReadMemStats(&after)
	stacks := max(after.StackSys, before.StackSys) - before.StackSys
	return after.Mallocs - before.Mallocs, after.TotalAlloc - before.TotalAlloc + stacks, err
}

func extraMemory(calls []func() error, _ int) (string, bool, error) {
	_, bytes, err := allocated(calls[0])
	return fmt.Sprintf("%.2f MiB", float64(bytes)/(1<<20)), bytes < 16<<20, err
}

// allocations takes each call's least, since the runtime allocates now and then too.
func allocations(calls []func() error, rounds int) (string, bool, error) {
	counts := [2]uint64{math.MaxUint64, math.MaxUint64}
	sizes := counts
	for i, call := range calls {
		for range rounds + 1 {
			count, bytes, err := allocated(call)
			if err != nil {
				return "", false, err
			}
			counts[i], sizes[i] = min(counts[i], count), min(sizes[i], bytes)
		}
	}
	return fmt.Sprintf("%d (%d bytes), against %d (%d bytes)", counts[1], sizes[1], counts[0], sizes[0]), counts[1] <= counts[0], nil
}

func tenfold(calls []func() error, rounds int) (string, bool, error) {
	found, factor, err := race(calls[1], calls[0], rounds)
	return found, factor <= 15, err
}

func twoCores(calls []func() error, rounds int) (string, bool, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	on := func(cores int) func() error {
		return func() error {
			runtime.GOMAXPROCS(cores) // free after a turn's first call
			return calls[0]()
		}
	}
	found, factor, err := race(on(1), on(2), rounds)
	return found, factor >= 1.7, err
}

// race alternates two calls, and returns how many times as long the first takes.
func race(slow, fast func() error, rounds int) (found string, factor float64, err error) {
	var slowTimes, fastTimes times
	if err := alternate([]contender{{bestOf(slow), &slowTimes}, {bestOf(fast), &fastTimes}}, 100*time.Millisecond, rounds); err != nil {
		return "", 0, err
	}
	factor, _, _ = ratio(slowTimes, fastTimes)
	return fmt.Sprintf("%s: %s against %s", ratioText(slowTimes, fastTimes), slowTimes, fastTimes), factor, nil
}
