package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/gorgonia-spatial/spatial/cuda/gpu"
	"github.com/gorgonia-spatial/spatial/imageview/npy"
)

// A deviceRow is a workload on a GPU. It has one peer.
type deviceRow struct {
	workload
	copies float64 // unless 0, the most time that it may take, in device copies of its bytes
}

// deviceRows lists the GPU's workloads, or small ones of the same kinds.
func deviceRows(o options) []deviceRow {
	var rows []deviceRow
	add := func(name, title, peer string, required float64, m maker) {
		rows = append(rows, deviceRow{workload: workload{name: "gpu/" + name, title: title, peers: []string{peer}, required: required, maker: m}})
	}
	sized := func(s sampler) sampler {
		if o.short {
			s.shape, s.patches = slices.Concat([]int{min(s.shape[0], 2), min(s.shape[1], 8)}, s.shape[2:]), s.patches/100
			for axis := 2; axis < len(s.shape); axis++ {
				s.shape[axis] /= 8
			}
		}
		return s
	}
	batch, video, cut := sized(sampled(opWarp, 128, 3, 1024, 1024)), sized(frames), sized(patches(8000))
	add("warp", "Warp "+dimensions(batch.shape), pytorch, 3, batch)
	rows[0].copies = 1.5
	add("frames", "Warp "+dimensions(video.shape)+", interleaved uint8", pytorch, 0, video)
	for i, s := range []sampler{sized(features), sized(photo), sized(volumes)} {
		name := []string{"features", "photo", "volumes"}[i]
		add("sample-"+name, "GridSample "+dimensions(s.shape), pytorch, 1, s)
		add("grad-"+name, "Both gradients, "+dimensions(s.shape), pytorch, 1, s.with(backward))
	}
	add("patches", fmt.Sprintf("%d patches of 32×32", cut.patches), pytorch, 3, cut)
	counts, step := []int{1000, 6000, 30000}, transformerStep{batch: 64}
	if o.short {
		counts, step.batch = counts[:1], 2
	}
	for _, n := range counts {
		add(fmt.Sprint("nms-", n), fmt.Sprintf("NMS, %d boxes", n), torchvision, 1.5, clustered(n))
	}
	if o.faces != "" {
		add("nms-faces", "NMS, a face detector's raw output", torchvision, 0, suppression{file: o.faces, iou: 0.5})
	}
	add("step", fmt.Sprintf("A step of the convolutional transformer, batch %d", step.batch), pytorch, 1, step)
	registration := registrationRow(o.volume)
	if o.short {
		registration.maker, registration.title = registrationStep{shape: []int{6, 12, 16}}, "A step of dense registration, 6×12×16"
	}
	add("registration", registration.title, pytorch, 0, registration.maker)
	return slices.DeleteFunc(rows, func(r deviceRow) bool { return !o.pattern.MatchString(r.name) })
}

const deviceNote = "Each answer is compared with the CPU's and with the peer's before it is timed. A time is the mean of calls in a row, " +
	"between two of CUDA's events. The training step uploads its batch and waits for its loss, so the host's clock times it."

// runOnDevice prints the GPU's table. It goes on past a row or a peer that fails.
func runOnDevice(r *report, rows []deviceRow, peers *peers, o options) (err error) {
	device, err := gpu.Open(0)
	if err != nil {
		return err
	}
	name := device.String()
	defer func() { err = errors.Join(err, device.Close()) }()
	installed := peers.findTorch()
	r.heading("On "+name, deviceNote, "Workload", "Ours", "GB/s", "Device copy", "Peer", "Peer's time", "Ratio (spread)", "Required")
	for _, row := range rows {
		if !slices.Contains(installed, row.peers[0]) {
			row.peers = nil
		}
		w := &workbench{device: device, queue: device.Queue()}
		res, err := measureOnDevice(w, row, peers, o)
		if peers.ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if res.ours != nil {
			r.addDeviceResult(row, res, !o.short, peers.device)
		}
		if err != nil {
			r.addFailure(row.name, err)
		}
		if w.clear() != nil { // a failed kernel spoils the device until it is opened again
			_ = device.Close()
			if device, err = gpu.Open(0); err != nil {
				return err
			}
		}
		debug.FreeOSMemory()
	}
	if peers.device != "cuda" {
		r.printf("\nNo ratio to a peer is judged: %s has no PyTorch that can use this GPU.\n", o.python)
	}
	r.finish(peers.versions(), o.rounds)
	return nil
}

// measureOnDevice compares the answers and then times them. If only the peer fails, the
// result holds our times.
func measureOnDevice(w *workbench, row deviceRow, peers *peers, o options) (result, error) {
	p, err := row.problem()
	if err != nil {
		return result{}, err
	}
	call := p.onDevice(w)
	if err := checkOnDevice(w, call, p); err != nil {
		return result{}, err
	}
	res := result{workload: row.workload, bytes: p.bytes}
	contenders := []contender{{w.turn(call), &res.ours}}
	if p.bytes > 0 {
		contenders = append(contenders, contender{w.turn(deviceCopy(w, p.bytes)), &res.copy})
	}
	var peerErr error
	if row.peers != nil {
		var rivals []*peer
		rivals, _, peerErr = agree(p, row.peers, peers)
		if peerErr = errors.Join(peerErr, peers.withdraw()); peerErr == nil {
			res.peer, contenders = rivals[0].name, append(contenders, contender{rivals[0].turn, &res.theirs})
		}
	}
	turn := 50 * time.Millisecond
	if o.short {
		turn = time.Millisecond
	}
	if err = w.err; err == nil {
		err = alternate(contenders, turn, o.rounds)
	}
	if errors.Is(cmp.Or(err, peerErr), errPeer) {
		peers.stop()
	}
	if err != nil {
		return result{}, err
	}
	return res, peerErr
}

// checkOnDevice holds the device's answers to the CPU's, and then makes them the problem's.
func checkOnDevice(w *workbench, call deviceCall, p *problem) error {
	if w.err != nil {
		return w.err
	}
	if err := errors.Join(p.run(), call.run()); err != nil {
		return err
	}
	answers, err := call.answers()
	if err != nil {
		return err
	}
	for i, want := range p.answers() {
		if _, err := compare(answers[i], want, p.tolerance, p.strays); err != nil {
			return fmt.Errorf("answer %d differs from the CPU's: %w", i, err)
		}
	}
	p.run, p.answers = func() error { return nil }, func() []npy.Array { return answers }
	return nil
}

// addDeviceResult judges a result only at its full size, and beside a peer on the GPU.
func (r *report) addDeviceResult(row deviceRow, res result, fullSize bool, peerDevice string) {
	rate, copies, peer, factor, required := "–", "–", "–", "–", "–"
	if res.copy != nil {
		rate, copies = rounded(float64(res.bytes)/res.ours.best()/1e9), res.copy.String()
	}
	if row.copies > 0 && fullSize {
		taken := res.ours.best() / res.copy.best()
		copies += r.verdict(row.name+" beside a copy", fmt.Sprintf("; ours takes %s, of at most %v", rounded(taken), row.copies), taken <= row.copies)
	}
	if res.theirs != nil {
		peer, factor = res.peer, ratioText(res.theirs, res.ours)
		if peerDevice != "cuda" {
			peer += " on the CPU"
		} else if row.required > 0 && fullSize {
			required = r.verdict(row.name, fmt.Sprintf("%v×", row.required), res.theirs.best() >= row.required*res.ours.best())
		}
	}
	r.row(row.title, res.ours.String(), rate, copies, peer, res.theirs.String(), factor, required)
}
