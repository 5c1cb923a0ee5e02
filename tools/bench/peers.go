package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

// The peers' names, as peer.py knows them.
const (
	pytorch     = "PyTorch"
	opencv      = "OpenCV 5"
	opencv4     = "OpenCV 4" // the last that reads Darknet's networks
	torchvision = "torchvision"
	onnxRuntime = "ONNX Runtime"
)

//go:embed peer.py
var script string

// errPeer marks a peer that does not start or answer, which ends the run.
var errPeer = errors.New("lost the peer")

// peers starts each peer when it is first needed.
type peers struct {
	ctx     context.Context
	python  string
	opencv  string // the interpreter that has OpenCV 5
	device  string // where PyTorch runs: cpu or cuda
	dir     string // where inputs and answers change hands
	running map[string]*peer
}

func newPeers(ctx context.Context, python string) (*peers, error) {
	dir, err := os.MkdirTemp("", "spatial-bench")
	return &peers{ctx, python, python, "cpu", dir, make(map[string]*peer)}, err
}

func (ps *peers) get(name string) (*peer, error) {
	if p, ok := ps.running[name]; ok {
		return p, nil
	}
	python := ps.python
	if name == opencv {
		python = ps.opencv
	}
	cmd := exec.CommandContext(ps.ctx, python, "-c", script, name, strconv.Itoa(runtime.GOMAXPROCS(0)), ps.device)
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = ps.dir, os.Stderr, ownGroup()
	if name == opencv {
		// Resumed on one core, its OpenMP threads would spin for each other through whole time slices.
		cmd.Env = append([]string{"OMP_PROC_BIND=true"}, os.Environ()...)
	}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, fmt.Errorf("%w %s: %w", errPeer, name, err)
	}
	p := &peer{name: name, cmd: cmd, in: in, replies: json.NewDecoder(out)}
	ps.running[name] = p
	if err := p.ask(request{Do: "version"}, &p.version); err != nil {
		return nil, err
	}
	if major, ok := strings.CutPrefix(name, "OpenCV "); ok && !strings.HasPrefix(p.version, major+".") {
		return nil, fmt.Errorf("%w %s: %s has version %s; see -opencv and -python", errPeer, name, python, p.version)
	}
	return p, nil
}

// offer leaves a problem's inputs for the peers to load.
func (ps *peers) offer(p *problem) error {
	for name, data := range p.files {
		if err := os.WriteFile(filepath.Join(ps.dir, name), data, 0o600); err != nil {
			return err
		}
	}
	for name, input := range p.inputs {
		file, err := os.Create(filepath.Join(ps.dir, name+".npy"))
		if err != nil {
			return err
		}
		if err := errors.Join(npy.Write(file, input), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// withdraw removes the files of a problem, before the system spends time on writing them to disk.
func (ps *peers) withdraw() error {
	files, err := os.ReadDir(ps.dir)
	for _, file := range files {
		err = errors.Join(err, os.Remove(filepath.Join(ps.dir, file.Name())))
	}
	return err
}

func (ps *peers) versions() []string {
	var versions []string
	for _, name := range slices.Sorted(maps.Keys(ps.running)) {
		versions = append(versions, strings.TrimRight(name, " 0123456789")+" "+ps.running[name].version)
	}
	return versions
}

// findTorch returns those of PyTorch and torchvision that Python has, and moves them to
// the GPU if they can use it.
func (ps *peers) findTorch() (installed []string) {
	succeeds := func(program string) bool { return exec.CommandContext(ps.ctx, ps.python, "-c", program).Run() == nil }
	switch {
	case succeeds("import numpy, torch, torchvision"):
		installed = []string{pytorch, torchvision}
	case succeeds("import numpy, torch"):
		installed = []string{pytorch}
	default:
		return nil
	}
	if succeeds("import torch; torch.ones(1, device='cuda').sum().item()") {
		ps.device = "cuda"
	}
	return installed
}

// stop ends the peers. Each starts again when it is next needed.
func (ps *peers) stop() {
	for _, p := range ps.running {
		_ = p.cmd.Process.Kill() // it may have ended already
		_ = p.cmd.Wait()
	}
	clear(ps.running)
}

func (ps *peers) close() error {
	ps.stop()
	return os.RemoveAll(ps.dir)
}

// A peer is one process running peer.py.
type peer struct {
	name, version string
	cmd           *exec.Cmd
	in            io.Writer
	replies       *json.Decoder
}

type request struct {
	Do      string  `json:"do"`
	Task    task    `json:"task"`
	Seconds float64 `json:"seconds"`
}

// A task is what peer.py needs besides the inputs; its class Task has the same fields.
type task struct {
	Op          string  `json:"op"`
	Gradients   bool    `json:"gradients"`
	Mode        string  `json:"mode"`
	Padding     string  `json:"padding"`
	Align       bool    `json:"align"`
	Interleaved bool    `json:"interleaved"`
	Size        []int   `json:"size"`
	IoU         float64 `json:"iou"`
}

// ask lets the peer run for one request. Its threads may spin as they like
// between calls, as they do for its users, but not while another is timed.
func (p *peer) ask(r request, reply any) error {
	err := resume(p.cmd.Process)
	if err == nil {
		err = json.NewEncoder(p.in).Encode(r)
	}
	if err == nil {
		err = errors.Join(p.replies.Decode(reply), suspend(p.cmd.Process))
	}
	if err != nil {
		return fmt.Errorf("%w %s: %w", errPeer, p.name, err)
	}
	return nil
}

// solve has the peer load the offered inputs, and returns its answers.
func (p *peer) solve(t task) ([]npy.Array, error) {
	var files []string
	if err := p.ask(request{Do: "solve", Task: t}, &files); err != nil {
		return nil, err
	}
	answers := make([]npy.Array, len(files))
	for i, file := range files {
		var err error
		if answers[i], err = npy.Load(filepath.Join(p.cmd.Dir, file)); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// record makes the peer's later turns replay its call as a CUDA graph.
func (p *peer) record() error { return p.ask(request{Do: "record"}, new(bool)) }

// turn is [bestOf] for the task last solved, timed inside the peer.
func (p *peer) turn(length time.Duration) (seconds float64, err error) {
	err = p.ask(request{Do: "time", Seconds: length.Seconds()}, &seconds)
	return seconds, err
}
