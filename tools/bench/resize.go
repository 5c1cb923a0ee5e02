package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/gorgonia-spatial/spatial/imageview/npy"
	"github.com/gorgonia-spatial/spatial/kernels"
)

// A resizing is the Warp of interleaved frames of 1920×1080 that OpenCV's resize equals.
type resizing struct {
	out      []int
	floats   bool
	sampling kernels.Sampling
}

func resized(out ...int) resizing {
	return resizing{out: out, sampling: kernels.Sampling{Padding: kernels.Border}}
}

func (r resizing) averaged() resizing {
	r.sampling.Antialias = true
	return r
}

func (r resizing) mode() string {
	if r.sampling.Antialias {
		return "area"
	}
	return strings.ToLower(r.sampling.Mode.String())
}

func (r resizing) problem() (*problem, error) {
	if r.floats {
		return resizeProblem[float32](r, 1), nil
	}
	return resizeProblem[uint8](r, 255), nil
}

func resizeProblem[E number](r resizing, white float64) *problem {
	const height, width = 1080, 1920
	src, dst := pictures[E]([]int{r.out[0], r.out[1], height, width}, true), pictures[E](r.out, true)
	theta := kernels.ViewOf([]float32{1, 0, 0, 0, 1, 0}, 1, 2, 3)
	if r.sampling.Mode == kernels.Nearest {
		// INTER_NEAREST takes the pixel under an output pixel's corner, not under its centre.
		const inside = 1e-6
		theta.Data[2], theta.Data[5] = inside-1/float32(r.out[3]), inside-1/float32(r.out[2])
	}
	if r.sampling.Antialias {
		fillWithWaves(src, white)
	} else {
		fillWithNoise(src.Data, rand.New(rand.NewPCG(1, 2)))
	}
	p := &problem{
		task:    task{Op: opResize, Mode: r.mode(), Padding: "border", Interleaved: true, Size: r.out[2:]},
		inputs:  map[string]npy.Array{"src": stored(src), "matrices": stored(theta)},
		bytes:   bytesOf(src) + bytesOf(dst),
		run:     func() error { return kernels.Warp(dst, src, theta, r.sampling) },
		answers: func() []npy.Array { return []npy.Array{stored(dst)} },
	}
	p.tolerance = 1.5 / 255
	if r.sampling.Antialias && 2*r.out[2] > height {
		p.tolerance = 3.5 / 255 // INTER_AREA's mean of so few squares is off centre, by a twelfth of a pixel
	}
	return p
}

// fillWithWaves makes an interleaved picture on which any two fair averages agree
// within a level, while a sample that is not averaged is off by several. On noise
// they would not: INTER_AREA takes pixels for squares, and we interpolate them.
func fillWithWaves[E kernels.Element](v kernels.View[E], white float64) {
	const period = 32
	var wave [period]float64
	for i := range wave {
		wave[i] = white / 4 * (1 + math.Sin(2*math.Pi*float64(i)/period))
	}
	channels, width := v.Shape[1], v.Shape[3]
	for row := range len(v.Data) / (channels * width) {
		for x := range width {
			for c := range channels {
				v.Data[(row*width+x)*channels+c] = E(wave[(x+5*c)%period] + wave[row%period])
			}
		}
	}
}

func resizeSweep() []workload {
	var rows []workload
	for _, element := range []string{"uint8", "float32"} {
		for _, channels := range []int{1, 3, 4} {
			for _, size := range [][2]int{{224, 224}, {540, 960}, {720, 1280}, {1440, 2560}} {
				r := resized(1, channels, size[0], size[1])
				r.floats = element == "float32"
				nearest, bicubic := r, r
				nearest.sampling.Mode, bicubic.sampling.Mode = kernels.Nearest, kernels.Bicubic
				ways := []resizing{nearest, r, bicubic}
				if size[0] < 1080 {
					ways = append(ways, r.averaged())
				}
				for _, way := range ways {
					name := fmt.Sprintf("resize/%s-%d-%s-%dx%d", element, channels, way.mode(), size[1], size[0])
					rows = append(rows, workload{name: name, peers: openCVPeers, required: 1, maker: way})
				}
			}
		}
	}
	return rows
}
