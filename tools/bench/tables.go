package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/gorgonia-spatial/spatial/internal/testkit/boxes"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A table is a list of workloads that are measured and printed alike.
type table struct {
	title, note string
	rows        []workload
	turn        time.Duration // how long a contender repeats its call in one round
	detailed    bool          // with bandwidth, the copy floor and the graph
	differences bool          // with the largest difference from the peer
	chart       string        // the file to draw, if any
	partial     bool          // some rows are left out
}

// isSweep reports whether the table has many rows, which have names but no titles.
func (t *table) isSweep() bool { return len(t.rows) == 0 || t.rows[0].title == "" }

var (
	samplerPeers = []string{pytorch}
	openCVPeers  = []string{opencv}
	nmsPeers     = []string{torchvision, onnxRuntime}

	batchWarp = sampled(opWarp, 16, 3, 1024, 1024)
	frames    = sampled(opWarp, 8, 3, 1080, 1920).with(func(s *sampler) { s.element, s.interleaved = "uint8", true })
	features  = sampled(opSample, 8, 64, 128, 128)
	photo     = sampled(opSample, 1, 3, 720, 1280)
	volumes   = sampled(opSample, 2, 4, 96, 96, 96)
)

func patches(n int) sampler {
	return sampled(opPatches, 1, 1, 1080, 1920).with(func(s *sampler) {
		s.patches, s.sampling.Padding = n, kernels.Border
	})
}

func interleave(s *sampler) { s.interleaved = true }

func backward(s *sampler) { s.gradients = true }

func allTables(faces, volume, models string) []table {
	const long, short = 100 * time.Millisecond, 10 * time.Millisecond
	if build == "portable" {
		return []table{{title: "The portable kernels", turn: long, rows: []workload{
			{"portable/warp", "Warp 16×3×1024×1024", samplerPeers, 1, 3, batchWarp},
			{"portable/sample-features", "GridSample 8×64×128×128", samplerPeers, 1, 2, features},
			{"portable/grad-features", "Both gradients, 8×64×128×128", samplerPeers, 1, 2, features.with(backward)},
			{"portable/nms-6000", "NMS, 6,000 boxes", nmsPeers, 1, 10, clustered(6000)},
			{"portable/resize-416", "8 uint8 RGB frames of 1920×1080 resized to 416×416", openCVPeers, 0, 1, resized(8, 3, 416, 416)},
			{"portable/resize-area", "8 such frames averaged down to 416×416", openCVPeers, 0, 1, resized(8, 3, 416, 416).averaged()},
		}}}
	}
	first := table{title: "Main workloads", rows: mainRows(), turn: long, detailed: true, chart: "speed.png"}
	if faces == "" {
		first.note = "The NMS row on a detector's raw output is left out: give its file with -faces."
	} else {
		first.rows = append(first.rows, workload{"main/nms-faces", "NMS, a face detector's raw output", nmsPeers, 107, 200, suppression{file: faces, iou: 0.5}})
	}
	second := table{title: "Frames of 1920×1080", rows: frameRows(), turn: long}
	return []table{first, second, regionTable(), deformTable(), detectionTable(), arithmeticTable(), modelTable(volume), trainedTable(models), {
		title: "Samplers, option by option", rows: samplerSweep(), turn: short,
		note: "Unless its name says otherwise a row is float32, Bilinear, Zeros, 4×3×256×256 (a volume 2×2×40×40×40), within ±30°. " +
			"PyTorch has no Wrap, so those rows have its time for reflection; it samples uint8 by way of float32.",
	}, {
		title: "Resizing, option by option", rows: resizeSweep(), turn: short, differences: true,
		note: "One interleaved picture of 1920×1080 goes to the size in the name, beside resize. Area is Antialias beside INTER_AREA.",
	}, {
		title: "NMS, spread by spread", rows: suppressionSweep(), turn: short,
		note: "Each row has 4,000 boxes, unless its name says otherwise.",
	}, {
		title: "Border modes beside OpenCV", rows: borderRows(), turn: short, differences: true,
		note: "One interleaved 3×720×1280 picture of uniform noise, turned by 30° and shrunk to half; and the patches.",
	}}
}

func mainRows() []workload {
	return []workload{
		{"main/warp-pytorch", "Warp 16×3×1024×1024", samplerPeers, 15, 25, batchWarp},
		{"main/warp-opencv", "Warp 16×3×1024×1024", openCVPeers, 2.2, 4, batchWarp},
		{"main/warp-interleaved", "Warp 16×3×1024×1024, interleaved", openCVPeers, 2, 4, batchWarp.with(interleave)},
		{"main/remap", "GridSample of one interleaved 720×1280 RGB picture", openCVPeers, 1.5, 2.5, photo.with(interleave)},
		{"main/remap-16-bit", "Remapping a 16-bit grey `image.Image` of 1920×1080 to another", []string{opencv4}, 1.5, 3, deepRemap{1080, 1920}},
		{"main/resize-416", "8 uint8 RGB frames of 1920×1080 resized to 416×416", openCVPeers, 1.3, 2.5, resized(8, 3, 416, 416)},
		{"main/resize-1440", "8 such frames resized to 2560×1440", openCVPeers, 1.3, 2.5, resized(8, 3, 1440, 2560)},
		{"main/resize-area", "8 such frames averaged down to 416×416", openCVPeers, 1, 2.5, resized(8, 3, 416, 416).averaged()},
		{"main/patches", "8,000 patches of 32×32", openCVPeers, 7, 12, patches(8000)},
		{"main/sample-features", "GridSample 8×64×128×128", samplerPeers, 4, 8, features},
		{"main/sample-photo", "GridSample 1×3×720×1280", samplerPeers, 6, 10, photo},
		{"main/sample-volumes", "GridSample 2×4×96×96×96", samplerPeers, 4, 8, volumes},
		{"main/grad-features", "Both gradients, 8×64×128×128", samplerPeers, 4, 8, features.with(backward)},
		{"main/grad-photo", "Both gradients, 1×3×720×1280", samplerPeers, 5, 8, photo.with(backward)},
		{"main/grad-volumes", "Both gradients, 2×4×96×96×96", samplerPeers, 4, 8, volumes.with(backward)},
		{"main/nms-1000", "NMS, 1,000 boxes", nmsPeers, 7, 10, clustered(1000)},
		{"main/nms-6000", "NMS, 6,000 boxes", nmsPeers, 25, 40, clustered(6000)},
		{"main/nms-30000", "NMS, 30,000 boxes", nmsPeers, 55, 120, clustered(30000)},
	}
}

// frameRows warp 8 uint8 frames of 1920×1080.
func frameRows() []workload {
	var rows []workload
	for _, m := range []struct {
		mode     kernels.Mode
		required [3]float64
		goal     float64
	}{
		{kernels.Bilinear, [3]float64{2, 3, 2}, 4},
		{kernels.Nearest, [3]float64{1.3, 1.3, 1.3}, 2},
		{kernels.Bicubic, [3]float64{1.5, 2, 2}, 3},
	} {
		for i, channels := range []int{1, 3, 4} {
			s := frames
			s.shape, s.sampling.Mode = []int{8, channels, 1080, 1920}, m.mode
			name := strings.ToLower(fmt.Sprintf("frames/%v-%d", m.mode, channels))
			title := fmt.Sprintf("%v warp of 8 uint8 %s frames", m.mode, []string{"grey", "RGB", "RGBA"}[i])
			rows = append(rows, workload{name, title, openCVPeers, m.required[i], m.goal, s})
		}
	}
	return rows
}

func borderRows() []workload {
	var rows []workload
	for _, element := range []string{"float32", "uint8"} {
		add := func(name string, padding kernels.Padding, align bool) {
			s := sampled(opWarp, 1, 3, 720, 1280)
			s.element, s.interleaved, s.scale = element, true, 2
			s.sampling = kernels.Sampling{Padding: padding, AlignCorners: align, Pixels: true}
			rows = append(rows, workload{name: "opencv/" + element + "-" + name, peers: openCVPeers, required: 1, maker: s})
		}
		add("constant", kernels.Zeros, false)
		add("replicate", kernels.Border, false)
		add("reflect", kernels.Reflection, false)
		add("reflect-101", kernels.Reflection, true)
		add("wrap", kernels.Wrap, false)
	}
	return append(rows, workload{name: "opencv/patches", peers: openCVPeers, required: 1, maker: patches(8000)})
}

// A variant is one change to the sweep's usual call.
type variant struct {
	name   string
	change func(*sampler)
}

func variants() []variant {
	var all []variant
	add := func(change func(*sampler), format string, args ...any) {
		all = append(all, variant{strings.ToLower(fmt.Sprintf(format, args...)), change})
	}
	for _, element := range []string{"float32", "float64"} {
		for _, mode := range []kernels.Mode{kernels.Bilinear, kernels.Nearest, kernels.Bicubic} {
			for _, padding := range []kernels.Padding{kernels.Zeros, kernels.Border, kernels.Reflection, kernels.Wrap} {
				options := func(s *sampler) { s.element, s.sampling = element, kernels.Sampling{Mode: mode, Padding: padding} }
				add(options, "%s-%v-%v", element, mode, padding)
				if mode != kernels.Bicubic { // which PyTorch lacks for volumes
					add(func(s *sampler) { options(s); s.shape = []int{2, 2, 40, 40, 40} }, "volume-%s-%v-%v", element, mode, padding)
				}
			}
		}
	}
	add(func(s *sampler) { s.element = "uint8" }, "uint8")
	for _, channels := range []int{3, 4} {
		add(func(s *sampler) { s.element, s.interleaved, s.shape = "uint8", true, []int{4, channels, 256, 256} }, "uint8-interleaved-%d", channels)
	}
	for _, degrees := range []float64{0, 45, 90} {
		add(func(s *sampler) { s.degrees = degrees }, "angle-%v", degrees)
	}
	for _, scale := range []float64{0.25, 0.5, 2, 4} {
		add(func(s *sampler) { s.scale = scale }, "scale-%v", scale)
	}
	add(func(s *sampler) { s.random = true }, "random")
	for _, shape := range [][]int{
		{4, 1, 256, 256}, {2, 64, 96, 96}, {4, 3, 255, 257}, {4, 3, 999, 13}, {64, 1, 28, 28}, {1, 1, 28, 28}, {256, 16, 7, 7},
	} {
		add(func(s *sampler) { s.shape = shape }, "shape-%s", strings.ReplaceAll(dimensions(shape), "×", "x"))
	}
	return all
}

func samplerSweep() []workload {
	var rows []workload
	for _, op := range []string{opSample, opWarp} {
		for _, suffix := range []string{"", "-grad"} {
			for _, v := range variants() {
				s := sampled(op, 4, 3, 256, 256).with(v.change)
				s.gradients = suffix != ""
				if s.gradients && s.element == "uint8" || s.random && op == opWarp {
					continue
				}
				name := "sweep/" + op + suffix + "/" + v.name
				rows = append(rows, workload{name: name, peers: samplerPeers, required: 1, maker: s})
			}
		}
	}
	return rows
}

func suppressionSweep() []workload {
	var rows []workload
	add := func(s suppression, format string, args ...any) {
		name := "sweep/nms/" + s.spread.Name + fmt.Sprintf(format, args...)
		rows = append(rows, workload{name: name, peers: nmsPeers, required: 1, maker: s})
	}
	for _, spread := range boxes.Spreads {
		for _, iou := range []float32{0, 0.1, 0.3, 0.5, 0.7, 0.9, 1} {
			add(suppression{spread: spread, n: 4000, iou: iou}, "-iou-%v", iou)
		}
		add(suppression{spread: spread, n: 4000, iou: 0.5, classes: 80}, "-80-classes")
	}
	for _, n := range []int{10, 100} {
		add(clustered(n), "-%d-boxes", n)
	}
	return rows
}
