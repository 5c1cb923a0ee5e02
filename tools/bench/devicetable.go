package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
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
	counts, step, net := []int{1000, 6000, 30000}, transformerStep{batch: 64}, network{side: 640, width: 16}
	netTitle := "A network of YOLOv8n's size, 640×640"
	if o.short {
		counts, step.batch, net, netTitle = counts[:1], 2, network{side: 32, width: 1}, "A narrow network of YOLOv8n's layers, 32×32"
	}
	for _, n := range counts {
		add(fmt.Sprint("nms-", n), fmt.Sprintf("NMS, %d boxes", n), torchvision, 1.5, clustered(n))
	}
	if o.faces != "" {
		add("nms-faces", "NMS, a face detector's raw output", torchvision, 0, suppression{file: o.faces, iou: 0.5})
	}
	add("step", fmt.Sprintf("A step of the convolutional transformer, batch %d", step.batch), pytorch, 1, step)
	add("network", netTitle, pytorch, 0, net)
	registration := registrationRow(o.volume)
	if o.short {
		registration.maker, registration.title = registrationStep{shape: []int{6, 12, 16}}, "A step of dense registration, 6×12×16"
	}
	add("registration", registration.title, pytorch, 0, registration.maker)
	return slices.DeleteFunc(rows, func(r deviceRow) bool { return !o.pattern.MatchString(r.name) })
}

const deviceNote = "Each answer is compared with the CPU's and with the peer's before it is timed. A time is the mean of calls in a row, " +
	"between two of CUDA's events. The steps and the network upload their inputs and wait for their results, so the host's clock times them. " +
	"PyTorch is timed with its defaults, TF32 included, and the ratio is to the quicker of its two times."

// runAllOnDevice prints the GPU's table. After a kernel has faulted, CUDA serves only a new
// process, so the rows after that one go to another run of this program.
func runAllOnDevice(r *report, peers *peers, o options) error {
	rest, err := runOnDevice(r, deviceRows(o), peers, o)
	if len(rest) == 0 {
		return err
	}
	peers.stop()
	var names []string
	for _, row := range rest {
		names = append(names, row.name)
	}
	again := exec.CommandContext(peers.ctx, os.Args[0], slices.Concat(os.Args[1:], []string{"-run", "^(" + strings.Join(names, "|") + ")$"})...)
	again.Stdout, again.Stderr = r.w, os.Stderr
	r.failures = errors.Join(r.failures, again.Run())
	return nil
}

// runOnDevice goes on past a row or a peer that fails. If the device does, it returns the rows that are left.
func runOnDevice(r *report, rows []deviceRow, peers *peers, o options) (rest []deviceRow, err error) {
	device, err := gpu.Open(0)
	if err != nil {
		return nil, err
	}
	defer device.Close() // a row has reported any fault
	installed := peers.findTorch()
	r.heading("On "+device.String(), deviceNote,
		"Workload", "Ours", "GB/s", "Device copy", "Peer", "Eager", "As a CUDA graph", "Ratio (spread)", "Required")
	for i, row := range rows {
		if !slices.Contains(installed, row.peers[0]) {
			row.peers = nil
		}
		w := &workbench{device: device, queue: device.Queue()}
		res, err := measureOnDevice(w, row, peers, o)
		if peers.ctx.Err() != nil {
			return nil, errors.New("interrupted")
		}
		if res.ours != nil {
			r.addDeviceResult(row, res, !o.short, peers.device)
		}
		fault := cmp.Or(w.clear(), w.queue.Wait())
		if err = cmp.Or(err, fault); err != nil {
			r.addFailure(row.name, err)
		}
		if fault != nil {
			rest = rows[i+1:]
			break
		}
		debug.FreeOSMemory()
	}
	if peers.device != "cuda" {
		r.printf("\nNo ratio to a peer is judged: %s has no PyTorch that can use this GPU.\n", o.python)
	}
	r.finish(peers.versions(), o.rounds)
	return rest, nil
}

// measureOnDevice compares the answers and then times them. If only the peer fails, the
// result holds our times.
func measureOnDevice(w *workbench, row deviceRow, peers *peers, o options) (result, error) {
	p, err := row.problem()
	if err != nil {
		return result{}, err
	}
	if p.close != nil {
		defer p.close()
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
	var rivals []*peer
	if row.peers != nil {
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
	// A graph cannot hold torchvision's NMS, whose result has a size that depends on the data.
	if err == nil && res.peer == pytorch && peers.device == "cuda" {
		if peerErr = rivals[0].record(); peerErr == nil {
			peerErr = alternate([]contender{{rivals[0].turn, &res.replayed}}, turn, o.rounds)
		}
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
		quicker := res.theirs
		if len(res.replayed) == len(quicker) && res.replayed.best() < quicker.best() {
			quicker = res.replayed
		}
		peer, factor = res.peer, ratioText(quicker, res.ours)
		if peerDevice != "cuda" {
			peer += " on the CPU"
		} else if row.required > 0 && fullSize {
			required = r.verdict(row.name, fmt.Sprintf("%v×", row.required), quicker.best() >= row.required*res.ours.best())
		}
	}
	r.row(row.title, res.ours.String(), rate, copies, peer, res.theirs.String(), res.replayed.String(), factor, required)
}
