// Bench times the kernels beside PyTorch, OpenCV, torchvision and ONNX Runtime.
// Run it with "make bench-peers", which installs them.
//
// Each peer is a Python process of its own, and is suspended except on its turn.
// For each row every contender gets the same inputs, the answers are compared,
// and then all take turns for several rounds. A time is the best call of all the
// rounds; a ratio's spread is its range from round to round.
//
// With -device gpu it times the GPU's workloads instead, beside a device copy, and
// beside PyTorch and torchvision if Python has them. That needs no cgo.
//
// Built with the purego tag, it runs only the rows for the portable kernels.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"strings"

	"github.com/gorgonia-spatial/spatial/imageview/atomicfile"
)

type options struct {
	python, opencv, faces, volume, models, out, profile string
	rounds                                              int
	list, short, onGPU                                  bool
	page                                                page
	pattern                                             *regexp.Regexp
}

func main() {
	o := options{pattern: regexp.MustCompile("")}
	flag.StringVar(&o.python, "python", "python3", "the `interpreter` that has the peers, with OpenCV 4 for Darknet's network")
	flag.StringVar(&o.opencv, "opencv", "python3", "the `interpreter` that has OpenCV 5")
	flag.StringVar(&o.faces, "faces", "", "a detector's raw output for one more NMS row: a .npy `file` (N,5) of x1, y1, x2, y2, score")
	flag.StringVar(&o.volume, "volume", "", "a scan for the registration row, in place of a made-up one: a .npy `file` (D,H,W)")
	flag.StringVar(&o.models, "models", "out/models", "the `folder` that \"make onnx-models\" has filled")
	flag.StringVar(&o.out, "out", "out/bench", "the `folder` for the tables and the chart")
	flag.StringVar((*string)(&o.page), "page", "", "rewrite, in this Markdown `file`, each table whose rows all ran; the chart goes to img beside it")
	flag.StringVar(&o.profile, "cpuprofile", "", "write a CPU profile of our side to this `file`, leaving out the graph and the copy")
	flag.IntVar(&o.rounds, "rounds", 5, "turns for each contender")
	flag.BoolVar(&o.list, "list", false, "print the rows' names and stop")
	flag.BoolVar(&o.short, "short", false, "with -device gpu, take small workloads, as for the emulated driver")
	flag.Func("device", "time the workloads of this `device`: cpu (the default) or gpu", func(text string) error {
		if o.onGPU = text == "gpu"; !o.onGPU && text != "cpu" {
			return errors.New("want cpu or gpu")
		}
		return nil
	})
	flag.Func("run", "run only the rows whose name matches this `regexp`", func(text string) (err error) {
		o.pattern, err = regexp.Compile(text)
		return err
	})
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) (err error) {
	if o.rounds < 1 {
		return fmt.Errorf("-rounds is %d, want at least 1", o.rounds)
	}
	tables, checks := selectRows(o)
	if o.list {
		return listRows(tables, checks)
	}
	if len(tables)+len(checks) == 0 {
		fmt.Printf("No row of the %s kernels matches %q; -list prints the names.\n", build, o.pattern)
		return nil
	}
	if _, err := os.Stat(string(o.page)); o.page != "" && err != nil {
		return fmt.Errorf("-page: %w", err)
	}
	if o.profile != "" {
		file, createErr := os.Create(o.profile)
		if createErr != nil {
			return createErr
		}
		defer func() { pprof.StopCPUProfile(); err = errors.Join(err, file.Close()) }()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
	}
	peers, err := newPeers(ctx, o.python)
	if err != nil {
		return err
	}
	peers.opencv = o.opencv
	defer func() { err = errors.Join(err, peers.close()) }()

	var text strings.Builder
	r := &report{w: io.MultiWriter(os.Stdout, &text)}
	file := build + ".md"
	if o.onGPU {
		file, err = "gpu.md", runAllOnDevice(r, peers, o)
	} else {
		err = runOnCPU(r, tables, checks, peers, o)
	}
	if err != nil {
		return err
	}
	return errors.Join(r.failures, atomicfile.Write(filepath.Join(o.out, file), func(w io.Writer) error {
		_, err := io.WriteString(w, text.String())
		return err
	}))
}

func runOnCPU(r *report, tables []table, checks []check, peers *peers, o options) error {
	for _, t := range tables {
		if err := runTable(r, t, peers, o); err != nil {
			return err
		}
	}
	if err := runChecks(peers.ctx, r, checks, o.rounds, o.page); err != nil {
		return err
	}
	r.finish(peers.versions(), o.rounds)
	if o.pattern.String() != "" || build == "portable" { // which start only some of the peers
		return nil
	}
	return o.page.set("Setting", setting(peers.versions(), o.rounds))
}

// runTable goes on past a row that fails, so that one run shows every wrong answer.
func runTable(r *report, t table, peers *peers, o options) error {
	r.startTable(t)
	var results []result
	for _, w := range t.rows {
		res, err := measure(w, peers, t.turn, o.rounds, t.detailed && o.profile == "")
		switch {
		case peers.ctx.Err() != nil:
			return errors.New("interrupted")
		case errors.Is(err, errPeer):
			return err
		case err != nil:
			r.addFailure(w.name, err)
		default:
			r.addResult(t, res)
			results = append(results, res)
		}
	}
	r.endTable(t)
	if len(results) == len(t.rows) && !t.partial {
		if err := o.page.setTable(t, results); err != nil {
			return err
		}
	}
	if t.chart == "" || len(results) == 0 {
		return nil
	}
	return drawChart(filepath.Join(o.out, t.chart), results)
}

func selectRows(o options) (tables []table, checks []check) {
	if o.onGPU {
		for _, row := range deviceRows(o) {
			tables = append(tables, table{rows: []workload{row.workload}})
		}
		return tables, nil
	}
	for _, t := range allTables(o.faces, o.volume, o.models) {
		all := t.rows
		t.rows = nil
		for _, w := range all {
			if o.pattern.MatchString(w.name) {
				t.rows = append(t.rows, w)
			}
		}
		t.partial = len(t.rows) < len(all)
		if len(t.rows) > 0 {
			tables = append(tables, t)
		}
	}
	for _, c := range allChecks() {
		if o.pattern.MatchString(c.name) {
			checks = append(checks, c)
		}
	}
	return tables, checks
}

func listRows(tables []table, checks []check) error {
	var names []string
	for _, t := range tables {
		for _, w := range t.rows {
			names = append(names, w.name)
		}
	}
	for _, c := range checks {
		names = append(names, c.name)
	}
	_, err := fmt.Println(strings.Join(names, "\n"))
	return err
}
