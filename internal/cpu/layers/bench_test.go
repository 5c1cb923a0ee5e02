package layers

import (
	"math/rand/v2"
	"testing"

	"github.com/gorgonia-spatial/spatial/internal/cpu/window"
)

// timed are the layers of PyTorch's tutorial transformer, of YOLOv3-tiny and of six trained models, and a few others.
var timed = []struct {
	name string
	window.Geometry
}{
	{"tutorial/1-8", image(64, 1, 8, 28, 28, 7, 1, 0)},
	{"tutorial/8-10", image(64, 8, 10, 11, 11, 5, 1, 0)},
	{"tutorial/1-10", image(64, 1, 10, 28, 28, 5, 1, 0)},
	{"tutorial/10-20", image(64, 10, 20, 12, 12, 5, 1, 0)},
	{"yolo/3-16", image(1, 3, 16, 416, 416, 3, 1, 1)},
	{"yolo/16-32", image(1, 16, 32, 208, 208, 3, 1, 1)},
	{"yolo/32-64", image(1, 32, 64, 104, 104, 3, 1, 1)},
	{"yolo/64-128", image(1, 64, 128, 52, 52, 3, 1, 1)},
	{"yolo/128-256", image(1, 128, 256, 26, 26, 3, 1, 1)},
	{"yolo/256-512", image(1, 256, 512, 13, 13, 3, 1, 1)},
	{"yolo/512-1024", image(1, 512, 1024, 13, 13, 3, 1, 1)},
	{"yolo/384-256", image(1, 384, 256, 26, 26, 3, 1, 1)},
	{"yolo/1024-256", image(1, 1024, 256, 13, 13, 1, 1, 0)},
	{"yolo/256-255", image(1, 256, 255, 26, 26, 1, 1, 0)},
	{"yolov8n/first", image(1, 3, 16, 640, 640, 3, 2, 1)},
	{"yolov8n/strided", image(1, 64, 128, 80, 80, 3, 2, 1)},
	{"yolov8n/32-32", image(1, 32, 32, 80, 80, 3, 1, 1)},
	{"yolov8n/64-64", image(1, 64, 64, 40, 40, 3, 1, 1)},
	{"yolov8n/128-128", image(1, 128, 128, 20, 20, 3, 1, 1)},
	{"yolov8n/384-256", image(1, 384, 256, 20, 20, 1, 1, 0)},
	{"yolo11n/48-64", image(1, 48, 64, 160, 160, 1, 1, 0)},
	{"yolo11n/depthwise", depthwise(80, 80, 80, 3, 1)},
	{"mobilenet/strided", depthwise(72, 56, 56, 3, 2)},
	{"mobilenet/depthwise", depthwise(576, 7, 7, 5, 1)},
	{"mobilenet/96-576", image(1, 96, 576, 7, 7, 1, 1, 0)},
	{"mobilenet/squeeze", image(1, 576, 144, 1, 1, 1, 1, 0)},
	{"ultraface/depthwise", depthwise(16, 120, 160, 3, 1)},
	{"ultraface/dilated", varied(image(1, 16, 16, 30, 40, 3, 1, 3), 1, 3)},
	{"fastestdet/depthwise", depthwise(96, 22, 22, 5, 1)},
	{"fastestdet/48-48", image(1, 48, 48, 22, 22, 1, 1, 0)},
	{"raft/first", image(2, 3, 32, 128, 160, 7, 2, 3)},
	{"raft/242-96", image(1, 242, 96, 16, 20, 3, 1, 1)},
	{"other/paper", image(64, 24, 48, 10, 10, 3, 1, 0)},
	{"other/strided", image(8, 64, 128, 56, 56, 3, 2, 1)},
	{"other/volume", volume(1, 16, 16, [3]int{32, 48, 48}, [3]int{3, 3, 3}, [3]int{1, 1, 1}, [3]int{1, 1, 1})},
}

func depthwise(channels, height, width, side, stride int) window.Geometry {
	return varied(image(1, channels, channels, height, width, side, stride, side/2), channels, 1)
}

func noise(n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = rand.Float32() - 0.5
	}
	return values
}

func reportRate(b *testing.B, products float64) {
	b.ReportMetric(2*products*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

// BenchmarkConv counts the operations of the plain sum, which Winograd's method does not all make.
func BenchmarkConv(b *testing.B) {
	for _, layer := range timed {
		g := layer.Geometry
		b.Run(layer.name, func(b *testing.B) {
			x, w, y, e := noise(inputSize(g)), noise(g.Outputs*g.Taps()), noise(outputSize(g)), Epilogue[float32]{Bias: noise(g.Outputs), Slope: 0.1}
			dX, dW := noise(len(x)), noise(len(w))
			time := func(name string, run func()) {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						run()
					}
					reportRate(b, products(&g))
				})
			}
			time("forward", func() { Conv(g, y, x, w, e) })
			time("dX", func() { ConvTranspose(g, dX, w, y, Epilogue[float32]{Slope: 1}) })
			time("dW", func() { ConvWeightGrad(g, dW, x, y) })
		})
	}
}
