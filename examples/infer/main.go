// Infer describes an ONNX model, runs it, and shows where the time goes.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gorgonia-spatial/spatial/examples/internal/hardware"
	"github.com/gorgonia-spatial/spatial/examples/internal/options"
	"github.com/gorgonia-spatial/spatial/models/onnx"
)

const usage = `Usage: infer [flags] MODEL.onnx [INPUT.npy...]

Prints a model's inputs and outputs, and whatever it needs that is not supported. Then runs it on
the arrays, or without any on random numbers, and prints the results and the time of each operator.

`

// A job is what the command line asks for.
type job struct {
	onnx.Options
	files      []string
	runs, free int
	byNode     bool
	device     hardware.Choice
}

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "infer:", err)
		os.Exit(1)
	}
}

func parse(args []string) (j job, err error) {
	flags := flag.NewFlagSet("infer", flag.ExitOnError)
	flags.Usage = func() { _, _ = fmt.Fprint(flags.Output(), usage); flags.PrintDefaults() }
	flags.Func("output", "a tensor's `name`, to compute in place of the model's outputs; may be repeated", func(name string) error {
		j.Outputs = append(j.Outputs, name)
		return nil
	})
	flags.IntVar(&j.runs, "runs", 10, "how many runs to time, after a first one that plans")
	flags.IntVar(&j.Threads, "threads", 0, "the most threads for a run; 0 means all")
	flags.IntVar(&j.free, "free", 224, "the `length` of a random input's free axes, but for the first, which is 1")
	flags.BoolVar(&j.byNode, "nodes", false, "show the time of each node, instead of each operator")
	j.device.Flag(flags)
	switch j.files, err = options.Parse(flags, args); {
	case err != nil:
	case len(j.files) == 0:
		err = errors.New("want a model, as in: infer MODEL.onnx [INPUT.npy...]")
	case j.runs < 1 || j.free < 1:
		err = fmt.Errorf("-runs is %d and -free %d, want at least 1", j.runs, j.free)
	}
	return j, err
}

func run(args []string, stdout io.Writer) error {
	j, err := parse(args)
	if err != nil {
		return err
	}
	model, err := onnx.Load(j.files[0])
	if err != nil {
		return err
	}
	for _, port := range model.Inputs() {
		_, _ = fmt.Fprintln(stdout, "input ", port)
	}
	for _, port := range model.Outputs() {
		_, _ = fmt.Fprintln(stdout, "output", port)
	}
	device, err := j.device.Open(os.Stderr)
	if err != nil {
		return err
	}
	defer device.Close()
	times := map[string]time.Duration{}
	j.Device, j.Timed = device, func(step string, took time.Duration) {
		if !j.byNode {
			step, _, _ = strings.Cut(step, ` "`)
		}
		times[step] += took
	}
	session, err := model.Open(j.Options)
	if err != nil {
		return err
	}
	defer session.Close()
	inputs, err := inputsFor(model.Inputs(), j.files[1:], j.free)
	if err != nil {
		return err
	}
	outputs, err := session.Run(context.Background(), inputs...)
	if err != nil {
		return err
	}
	for i, t := range outputs {
		_, _ = fmt.Fprintf(stdout, "result %d: %s\n", i, summary(t))
	}
	for _, step := range session.HostOps() {
		_, _ = fmt.Fprintln(stdout, "on the host:", step)
	}
	clear(times)
	start := time.Now()
	for range j.runs {
		if _, err := session.Run(context.Background(), inputs...); err != nil {
			return err
		}
	}
	printTimes(stdout, times, time.Since(start), j.runs)
	return nil
}

func printTimes(w io.Writer, times map[string]time.Duration, total time.Duration, runs int) {
	line := func(name string, took time.Duration) {
		_, _ = fmt.Fprintf(w, "%9.3f ms %5.1f%%  %s\n", 1000*took.Seconds()/float64(runs), 100*took.Seconds()/total.Seconds(), name)
	}
	line(fmt.Sprint("a run, as the mean of ", runs), total)
	for _, name := range slices.SortedFunc(maps.Keys(times), func(a, b string) int { return cmp.Compare(times[b], times[a]) }) {
		line(name, times[name])
	}
}
