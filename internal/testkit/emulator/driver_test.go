//go:build emulator

package emulator_test

import (
	"fmt"
	"reflect"
	"runtime"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/stretchr/testify/require"
)

// The special streams and the modes of capture, from cuda.h.
const (
	legacy, perThread            = 1, 2
	global, threadLocal, relaxed = 0, 1, 2
)

// raw calls the driver by a symbol's name, with integers and pointers.
func raw(name string, args ...any) uintptr {
	library, err := purego.Dlopen("libcuda.so.1", purego.RTLD_LAZY)
	if err != nil {
		panic(err)
	}
	function, err := purego.Dlsym(library, name)
	if err != nil {
		panic(err)
	}
	words := make([]uintptr, len(args))
	for i, arg := range args {
		switch v := reflect.ValueOf(arg); {
		case v.CanInt():
			words[i] = uintptr(v.Int())
		case v.CanUint():
			words[i] = uintptr(v.Uint())
		default:
			words[i] = v.Pointer()
		}
	}
	result, _, _ := purego.SyscallN(function, words...)
	runtime.KeepAlive(args)
	return uintptr(uint32(result))
}

// call returns the name of the result, less its prefix, or "" for success.
func call(name string, args ...any) string {
	result := raw(name, args...)
	if result == 0 {
		return ""
	}
	var text *byte
	if raw("cuGetErrorName", result, &text) != 0 {
		return fmt.Sprint(result)
	}
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return unsafe.String(text, n)[len("CUDA_ERROR_"):]
}

// writeAt sets out[i] to 1.
const writeAt = `.entry write_at(.param .u64 out, .param .u64 i) {
	.reg .u64 %rd<2>;
	ld.param.u64 %rd0, [out];
	ld.param.u64 %rd1, [i];
	cvta.to.global.u64 %rd0, %rd0;
	mad.lo.u64 %rd0, %rd1, 4, %rd0;
	st.global.u32 [%rd0], 1;
}`

// A session has the primary context current, a stream that does not block, and 4 words
// each of zeroed device and pinned memory.
type session struct {
	*testing.T
	context, stream, module, kernel, words uintptr
	pinned                                 *[4]uint32
}

func open(t *testing.T) *session {
	t.Helper()
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	s := &session{T: t}
	s.do("cuInit", 0)
	s.do("cuDevicePrimaryCtxRetain", &s.context, 0)
	s.do("cuCtxPushCurrent_v2", s.context)
	t.Cleanup(func() {
		s.do("cuCtxPopCurrent_v2", 0)
		s.do("cuDevicePrimaryCtxRelease_v2", 0)
	})
	s.stream = s.create("cuStreamCreate", 1)
	s.module = s.create("cuModuleLoadData", []byte(writeAt+"\x00"))
	s.kernel = s.create("cuModuleGetFunction", s.module, []byte("write_at\x00"))
	s.words = s.create("cuMemAlloc_v2", 16)
	s.do("cuMemHostAlloc", &s.pinned, 16, 0)
	clear(s.pinned[:])
	s.do("cuMemcpyHtoD_v2", s.words, s.pinned, 16)
	return s
}

func (s *session) do(name string, args ...any) {
	s.Helper()
	s.fails("", name, args...)
}

func (s *session) fails(want, name string, args ...any) {
	s.Helper()
	require.Equal(s, want, call(name, args...), name)
}

// create makes a call whose first argument receives a handle.
func (s *session) create(name string, args ...any) (handle uintptr) {
	s.Helper()
	s.do(name, append([]any{&handle}, args...)...)
	return handle
}

// launch passes the words as package gpu does, and checks that they are left alone.
func (s *session) launch(stream uintptr, words ...uintptr) string {
	return s.launchUnmarked(stream, append(words, 0x7ff5_e2d0_fa26_5e2d)...)
}

func (s *session) launchUnmarked(stream uintptr, words ...uintptr) string {
	pointers := make([]*uintptr, len(words)+1)
	for i := range words {
		pointers[i] = &words[i]
	}
	result := call("cuLaunchKernel", s.kernel, 1, 1, 1, 1, 1, 1, 0, stream, pointers, 0)
	for i := range words {
		require.Same(s, &words[i], pointers[i])
	}
	clear(words)
	return result
}

// set launches a kernel that writes 1 to a word.
func (s *session) set(stream, word uintptr) {
	s.Helper()
	require.Empty(s, s.launch(stream, s.words, word))
}

// read returns the words as a stream sees them.
func (s *session) read(stream uintptr) (words [4]uint32) {
	s.Helper()
	s.do("cuMemcpyDtoHAsync_v2", &words, s.words, 16, stream)
	return words
}

// elsewhere makes a call on another thread, with the context current.
func (s *session) elsewhere(name string, args ...any) string {
	result := make(chan string)
	go func() {
		runtime.LockOSThread() // the thread ends with the goroutine
		call("cuCtxSetCurrent", s.context)
		result <- call(name, args...)
	}()
	return <-result
}
