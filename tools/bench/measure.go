package main

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

// A workload is one row of a table.
type workload struct {
	name, title    string
	peers          []string // the ratio is to the fastest
	required, goal float64
	maker
}

// A maker builds a problem. That takes time and memory, so it waits for the row's turn.
type maker interface {
	problem() (*problem, error)
}

// A problem is a workload's data, with our ways to solve it.
type problem struct {
	task    task
	inputs  map[string]npy.Array
	bytes   int // read and written by one call, counting each once
	run     func() error
	answers func() []npy.Array // of the last run, in the peers' order
	files   map[string][]byte  // what the peer needs besides arrays
	// turn, unless nil, is our turn in place of calls of run; and close frees what the problem holds.
	turn  func(length time.Duration) (float64, error)
	close func()
	// graph, unless nil, builds the same call as a Gorgonia graph.
	graph func() (*graphCall, error)
	// onDevice puts the problem on a GPU, and leaves any error in the workbench.
	onDevice func(*workbench) deviceCall
	// An answer may differ from a peer's by tolerance times the largest value,
	// except in the given share of its elements.
	tolerance, strays float64
}

// times holds a contender's best call in each round, in seconds.
type times []float64

func (t times) best() float64 { return slices.Min(t) }

type result struct {
	workload
	peer                      string // the fastest
	theirs, ours, graph, copy times  // the last two may be nil
	replayed                  times  // the peer's as a CUDA graph, or nil
	bytes                     int
	difference                float64 // the largest from a peer's answer, as a share of the largest value
}

// ratio returns how many times as long slow takes as fast, and the range of that over the rounds.
func ratio(slow, fast times) (best, low, high float64) {
	each := make([]float64, len(slow))
	for i := range each {
		each[i] = slow[i] / fast[i]
	}
	return slow.best() / fast.best(), slices.Min(each), slices.Max(each)
}

func (r result) factor() float64 { return r.theirs.best() / r.ours.best() }

// A contender takes one turn and records its time.
type contender struct {
	turn func(length time.Duration) (float64, error)
	into *times
}

func alternate(contenders []contender, length time.Duration, rounds int) error {
	for range rounds {
		for _, c := range contenders {
			seconds, err := c.turn(length)
			if err != nil {
				return err
			}
			*c.into = append(*c.into, seconds)
		}
	}
	return nil
}

// bestOf makes the turn that returns the quickest of the calls that fit in it, and of at least two.
func bestOf(call func() error) func(time.Duration) (float64, error) {
	return func(length time.Duration) (float64, error) {
		best, deadline := math.Inf(1), time.Now().Add(length)
		for calls := 0; calls < 2 || time.Now().Before(deadline); calls++ {
			start := time.Now()
			if err := call(); err != nil {
				return 0, err
			}
			best = min(best, time.Since(start).Seconds())
		}
		return best, nil
	}
}

// measure compares the answers to w and then times it; if detailed, also through
// a graph and beside a plain copy.
func measure(w workload, peers *peers, turn time.Duration, rounds int, detailed bool) (result, error) {
	p, err := w.problem()
	if err != nil {
		return result{}, err
	}
	if p.close != nil {
		defer p.close()
	}
	if p.turn == nil {
		p.turn = bestOf(p.run)
	}
	rivals, difference, err := agree(p, w.peers, peers)
	if err = errors.Join(err, peers.withdraw()); err != nil {
		return result{}, err
	}
	res, theirs := result{workload: w, bytes: p.bytes, difference: difference}, make([]times, len(rivals))
	contenders := []contender{{p.turn, &res.ours}}
	for i, rival := range rivals {
		contenders = append(contenders, contender{rival.turn, &theirs[i]})
	}
	if detailed {
		contenders = append(contenders, contender{bestOf(plainCopy(p.bytes)), &res.copy})
	}
	if detailed && p.graph != nil {
		call, err := p.graph()
		if err != nil {
			return result{}, fmt.Errorf("building the graph: %w", err)
		}
		defer call.close()
		contenders = append(contenders, contender{call.turn, &res.graph})
	}
	runtime.GC() // not during someone's turn
	if err := alternate(contenders, turn, rounds); err != nil {
		return result{}, err
	}
	for i, t := range theirs {
		if i == 0 || t.best() < res.theirs.best() {
			res.peer, res.theirs = rivals[i].name, t
		}
	}
	return res, nil
}

// agree has us and the named peers solve p, and fails unless the answers match.
func agree(p *problem, names []string, peers *peers) (rivals []*peer, largest float64, err error) {
	if err := errors.Join(p.run(), peers.offer(p)); err != nil {
		return nil, 0, err
	}
	for _, name := range names {
		rival, err := peers.get(name)
		if err != nil {
			return nil, 0, err
		}
		theirs, err := rival.solve(p.task)
		if err != nil {
			return nil, 0, err
		}
		for i, ours := range p.answers() {
			difference, err := compare(ours, theirs[i], p.tolerance, p.strays)
			if err != nil {
				return nil, 0, fmt.Errorf("answer %d differs from %s's: %w", i, name, err)
			}
			largest = max(largest, difference)
		}
		rivals = append(rivals, rival)
	}
	return rivals, largest, nil
}

// compare returns the largest difference, as a share of the largest value.
func compare(ours, theirs npy.Array, tolerance, strays float64) (float64, error) {
	if !slices.Equal(ours.Shape, theirs.Shape) {
		return 0, fmt.Errorf("shape is %v, want %v", ours.Shape, theirs.Shape)
	}
	got, want := npy.Values[float32](ours), npy.Values[float32](theirs)
	var scale, largest float32 = math.SmallestNonzeroFloat32, 0
	for _, v := range want {
		scale = max(scale, v, -v)
	}
	limit, wrong, last := float32(tolerance)*scale, 0, 0
	for i := range want {
		difference := max(got[i]-want[i], want[i]-got[i])
		if largest = max(largest, difference); !(difference <= limit) {
			wrong, last = wrong+1, i
		}
	}
	if float64(wrong) > strays*float64(len(want)) {
		return 0, fmt.Errorf("%d of %d elements are off by more than %.3g; element %d is %v, want %v",
			wrong, len(want), limit, last, got[last], want[last])
	}
	return float64(largest / scale), nil
}

// plainCopy returns the call that reads and writes that many bytes in all, on every core if that pays.
func plainCopy(bytes int) func() error {
	from, to := slices.Repeat([]byte{1}, bytes/2), make([]byte, bytes/2)
	share := max(len(from)/runtime.GOMAXPROCS(0)+1, 1<<20)
	return func() error {
		var others sync.WaitGroup
		for at := share; at < len(from); at += share {
			others.Go(func() { copy(to[at:], from[at:min(at+share, len(from))]) })
		}
		copy(to, from[:min(share, len(from))])
		others.Wait()
		return nil
	}
}
