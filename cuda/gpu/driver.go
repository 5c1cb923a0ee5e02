package gpu

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/gorgonia-spatial/spatial/internal/device"
)

// Errors of this package wrap one of these where it applies, or one of package kernels.
var (
	// ErrNoDevice means that there is no driver or no GPU, or that one of them is too old.
	ErrNoDevice = errors.New("no usable GPU")
	// ErrOutOfMemory means that the device is full. It stays usable.
	ErrOutOfMemory = errors.New("out of device memory")
	// ErrClosed means that the device has been closed, or was never opened.
	ErrClosed = errors.New("the device is not open")
)

// From cuda.h.
const (
	outOfMemory result = 2
	noDevice    result = 100
	notReady    result = 600

	capabilityMajor, capabilityMinor = 75, 76 // device attributes
	errorLog, errorLogSize           = 5, 6   // options of the PTX compiler
	nonBlocking                      = 1      // a stream that does not wait for the default one
	untimed                          = 2      // an event that only orders
	legacyStream, perThreadStream    = 1, 2   // the two kinds of default stream
	relaxedCapture                   = 2      // which forbids no call on other threads
)

// The oldest that the PTX serves.
const leastDriver, leastCapability = 12000, 6

// A result is a CUresult.
type result int32

// A handle is a context, module, function, stream, event or graph.
type handle = uintptr

// cu holds the driver's functions, once it is loaded.
var cu struct {
	driverGetVersion func(version *int32) result
	getErrorName     func(r result, name **byte) result
	getErrorString   func(r result, text **byte) result
	init             func(flags uint32) result

	deviceGetCount     func(count *int32) result
	deviceGet          func(device *int32, ordinal int32) result
	deviceGetName      func(name *byte, size, device int32) result
	deviceGetAttribute func(value *int32, attribute, device int32) result
	retainContext      func(context *handle, device int32) result
	releaseContext     func(device int32) result
	pushContext        func(context handle) result
	popContext         func(context *handle) result

	memAlloc     func(ptr *device.Ptr, bytes int) result
	memFree      func(ptr device.Ptr) result
	memHostAlloc func(ptr **byte, bytes int, flags uint32) result
	memFreeHost  func(ptr *byte) result
	upload       func(to device.Ptr, from *byte, bytes int, stream handle) result
	download     func(to *byte, from device.Ptr, bytes int, stream handle) result
	copy         func(to, from device.Ptr, bytes int, stream handle) result

	moduleLoad   func(module *handle, text *byte, options uint32, names *int32, values *uintptr) result
	moduleUnload func(module handle) result
	getFunction  func(function *handle, module handle, name string) result
	launchKernel func(function handle, gx, gy, gz, bx, by, bz, shared uint32, stream handle, args *unsafe.Pointer, extra uintptr) result

	streamCreate      func(stream *handle, flags uint32) result
	streamDestroy     func(stream handle) result
	streamSynchronize func(stream handle) result
	streamQuery       func(stream handle) result
	streamWaitEvent   func(stream, event handle, flags uint32) result
	eventCreate       func(event *handle, flags uint32) result
	eventDestroy      func(event handle) result
	eventRecord       func(event, stream handle) result
	eventSynchronize  func(event handle) result
	eventQuery        func(event handle) result
	eventElapsedTime  func(milliseconds *float32, start, end handle) result

	beginCapture     func(stream handle, mode int32) result
	endCapture       func(stream handle, graph *handle) result
	graphInstantiate func(executable *handle, graph handle, flags uint64) result
	graphDestroy     func(graph handle) result
	graphLaunch      func(executable, stream handle) result
	graphExecDestroy func(executable handle) result
}

// symbols names each function as CUDA 12 and 13 both export it.
var symbols = map[string]any{
	"cuGetErrorName": &cu.getErrorName, "cuGetErrorString": &cu.getErrorString, "cuInit": &cu.init,
	"cuDeviceGetCount": &cu.deviceGetCount, "cuDeviceGet": &cu.deviceGet, "cuDeviceGetName": &cu.deviceGetName,
	"cuDeviceGetAttribute": &cu.deviceGetAttribute, "cuDevicePrimaryCtxRetain": &cu.retainContext,
	"cuDevicePrimaryCtxRelease_v2": &cu.releaseContext, "cuCtxPushCurrent_v2": &cu.pushContext, "cuCtxPopCurrent_v2": &cu.popContext,
	"cuMemAlloc_v2": &cu.memAlloc, "cuMemFree_v2": &cu.memFree, "cuMemHostAlloc": &cu.memHostAlloc, "cuMemFreeHost": &cu.memFreeHost,
	"cuMemcpyHtoDAsync_v2": &cu.upload, "cuMemcpyDtoHAsync_v2": &cu.download, "cuMemcpyDtoDAsync_v2": &cu.copy,
	"cuModuleLoadDataEx": &cu.moduleLoad, "cuModuleUnload": &cu.moduleUnload, "cuModuleGetFunction": &cu.getFunction,
	"cuLaunchKernel": &cu.launchKernel, "cuStreamCreate": &cu.streamCreate, "cuStreamDestroy_v2": &cu.streamDestroy,
	"cuStreamSynchronize": &cu.streamSynchronize, "cuEventCreate": &cu.eventCreate, "cuEventDestroy_v2": &cu.eventDestroy,
	"cuEventRecord": &cu.eventRecord, "cuEventSynchronize": &cu.eventSynchronize, "cuEventElapsedTime": &cu.eventElapsedTime,
	"cuStreamWaitEvent": &cu.streamWaitEvent, "cuStreamBeginCapture_v2": &cu.beginCapture, "cuStreamEndCapture": &cu.endCapture,
	"cuGraphInstantiateWithFlags": &cu.graphInstantiate, "cuGraphDestroy": &cu.graphDestroy,
	"cuGraphLaunch": &cu.graphLaunch, "cuGraphExecDestroy": &cu.graphExecDestroy,
	"cuStreamQuery": &cu.streamQuery, "cuEventQuery": &cu.eventQuery,
}

// loadLibrary and bindAll are apart, so that an old driver is known by its version and
// not by a function that it lacks.
var loadLibrary = sync.OnceValues(func() (uintptr, error) {
	library, err := openLibrary()
	if err == nil {
		err = bind(&cu.driverGetVersion, library, "cuDriverGetVersion")
	}
	if err != nil {
		return 0, fmt.Errorf("%w: NVIDIA's driver is missing: cannot load %s: %w", ErrNoDevice, libraryName, err)
	}
	return library, nil
})

var bindAll = sync.OnceValue(func() error {
	library, _ := loadLibrary() // which has succeeded
	for symbol, function := range symbols {
		if err := bind(function, library, symbol); err != nil {
			return fmt.Errorf("%w: %s lacks %s: %w", ErrNoDevice, libraryName, symbol, err)
		}
	}
	return nil
})

// startDriver returns the driver's CUDA version, such as 12060, and the number of GPUs.
func startDriver() (version, count int32, err error) {
	if _, err := loadLibrary(); err != nil {
		return 0, 0, err
	}
	if r := cu.driverGetVersion(&version); r != 0 {
		return 0, 0, fmt.Errorf("%w: %s gives error %d for its version; it may be the toolkit's stub and not NVIDIA's driver",
			ErrNoDevice, libraryName, r)
	}
	if version < leastDriver {
		return 0, 0, fmt.Errorf("%w: NVIDIA's driver is too old: it is for CUDA %s, want %s or later",
			ErrNoDevice, versionText(version), versionText(leastDriver))
	}
	if err := bindAll(); err != nil {
		return 0, 0, err
	}
	r := cu.init(0)
	if r == 0 {
		r = cu.deviceGetCount(&count)
	}
	if r != 0 && r != noDevice {
		return 0, 0, fmt.Errorf("%w: %w", ErrNoDevice, r.of("starting NVIDIA's driver"))
	}
	return version, count, nil
}

func versionText(version int32) string { return fmt.Sprint(version/1000, ".", version%1000/10) }

// of returns nil for success, and otherwise an error that says what was being done.
func (r result) of(doing string) error {
	if r == 0 {
		return nil
	}
	var name, text *byte
	if cu.getErrorName(r, &name) != 0 || cu.getErrorString(r, &text) != 0 {
		return fmt.Errorf("%s: CUDA error %d", doing, r)
	}
	if r == outOfMemory {
		return fmt.Errorf("%s: %w", doing, ErrOutOfMemory)
	}
	return fmt.Errorf("%s: %s (%s)", doing, goString(text), goString(name))
}

// goString copies text that ends in a 0.
func goString(text *byte) string {
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(text, n))
}
