//go:build cuda

package cuda_test

import (
	"fmt"
	"runtime"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/gorgonia-spatial/spatial/cuda"
	"github.com/gorgonia-spatial/spatial/kernels"
)

func try(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	try(err)
	return v
}

// start makes a context for this thread. Destroying it frees all its memory.
func start() (q cuda.Queue, stop func()) {
	runtime.LockOSThread()
	context := must(cu.Device(0).MakeContext(cu.SchedAuto))
	return must(cuda.Open(cu.NoStream)), func() {
		try(context.Destroy())
		runtime.UnlockOSThread()
	}
}

func alloc[T any](shape ...int) cuda.View[T] {
	v := cuda.ViewOf[T](0, shape...)
	v.Ptr = must(cu.MemAlloc(int64(v.Len) * int64(unsafe.Sizeof(*new(T)))))
	return v
}

func upload[T any](data []T, shape ...int) cuda.View[T] {
	v := alloc[T](shape...)
	try(cu.MemcpyHtoD(v.Ptr, unsafe.Pointer(&data[0]), int64(v.Len)*int64(unsafe.Sizeof(data[0]))))
	return v
}

// download waits for the default stream.
func download[T any](v cuda.View[T]) []T {
	data := make([]T, v.Len)
	try(cu.MemcpyDtoH(unsafe.Pointer(&data[0]), v.Ptr, int64(v.Len)*int64(unsafe.Sizeof(data[0]))))
	return data
}

func ExamplePatches() {
	q, stop := start()
	defer stop()
	// In a real program, a decoder and a keypoint detector leave these on the device.
	image := upload([]uint8{1, 2, 3, 4, 5, 6, 7, 8, 9}, 1, 1, 3, 3)
	keypoints := upload([]float32{0.5, 0.5, 2, 0, 1.5, 1.5, 2, 90}, 2, 4) // x, y, size, angle

	patches := alloc[float32](2, 1, 2, 2)
	try(cuda.Patches(q, patches, image, keypoints, 1, kernels.Sampling{Padding: kernels.Border}))
	fmt.Println(download(patches))
	// Output: [1 2 4 5 6 9 5 8]
}

func ExampleWarp() {
	q, stop := start()
	defer stop()
	images, mirror := upload([]float32{1, 2, 3, 4}, 2, 1, 1, 2), upload([]float32{-1, 0, 0, 0, 1, 0}, 1, 2, 3)
	out := alloc[float32](2, 1, 1, 2)
	try(cuda.Warp(q, out, images, mirror, kernels.Sampling{}))
	fmt.Println(download(out))
	// Output: [2 1 4 3]
}

func ExampleAffineGrid() {
	q, stop := start()
	defer stop()
	grid := alloc[float32](1, 1, 2, 2)
	try(cuda.AffineGrid(q, grid, upload([]float32{1, 0, 0, 0, 1, 0}, 1, 2, 3), kernels.Sampling{}))
	fmt.Println(download(grid))
	// Output: [-0.5 0 0.5 0]
}

func ExampleGridSample() {
	q, stop := start()
	defer stop()
	row, grid := upload([]float32{10, 20}, 1, 1, 1, 2), upload([]float32{0.25, 0}, 1, 1, 1, 2)
	out := alloc[float32](1, 1, 1, 1)
	try(cuda.GridSample(q, out, row, grid, kernels.Sampling{Pixels: true}))
	fmt.Println(download(out))
	// Output: [12.5]
}

func ExampleNMS() {
	q, stop := start()
	defer stop()
	in := cuda.Candidates[float32]{
		Boxes:  upload([]float32{0, 0, 10, 10, 1, 1, 10, 10, 20, 20, 30, 30}, 1, 3, 4),
		Scores: upload([]float32{0.8, 0.9, 0.7}, 1, 3),
	}
	bytes := must(cuda.NMSScratch[float32](in.Scores.Shape...))
	scratch := cuda.Scratch{Ptr: must(cu.MemAlloc(int64(bytes))), Bytes: bytes}
	out := cuda.Detections[float32]{Indices: alloc[int](1, 3), Count: alloc[int](1)}
	try(cuda.NMS(q, out, scratch, in, 0.5, kernels.Suppression{}))
	fmt.Println(download(out.Indices), download(out.Count))
	// Output: [1 2 -1] [2]
}

func ExampleGather() {
	q, stop := start()
	defer stop()
	masks := alloc[float32](1, 2, 2)
	try(cuda.Gather(q, masks, upload([]float32{1, 2, 3, 4}, 1, 2, 2), upload([]int{1, -1}, 1, 2)))
	fmt.Println(download(masks))
	// Output: [3 4 0 0]
}
