// Contexts. Each OS thread has a stack of them, whose top is current. One that is
// destroyed stays on the stacks of other threads, and fails their calls.
#include "driver.h"

namespace emulator {

std::set<CUcontext> contexts;

namespace {

thread_local std::vector<CUcontext> stack;
CUctx_st primary;  // alive while it is retained
int retained;

CUcontext start(CUcontext context) {
  context->legacy_stream = add_stream(*context, true);
  contexts.insert(context);
  return context;
}

// Work that nobody waited for is dropped.
void destroy(CUcontext context) {
  for (CUstream stream : context->streams) {
    if (stream->capture) end_capture(stream);
    stream->work.clear();
  }
  release_memory(*context);
  contexts.erase(context);
  *context = {};
}

CUcontext retain_primary() { return retained++ ? &primary : start(&primary); }

void release_primary() {
  require(retained, CUDA_ERROR_INVALID_CONTEXT, "the primary context is not retained");
  if (--retained == 0) destroy(&primary);
}

// The primary context's handle is good even while it is not retained.
void require_handle(CUcontext context) {
  require(context == &primary || contexts.count(context), CUDA_ERROR_INVALID_CONTEXT, "no such context");
}

CUcontext top() {
  require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
  return stack.back();
}

}  // namespace

CUctx_st& current() {
  CUcontext context = top();
  require(contexts.count(context), CUDA_ERROR_CONTEXT_IS_DESTROYED, "this thread's context has been destroyed");
  if (context->fault.code) throw context->fault;
  return *context;
}

CUcontext enter_runtime() {
  if (stack.empty()) stack.push_back(&primary);
  if (stack.back() != &primary) return &current();
  return retain_primary();
}

void leave_runtime(CUcontext context) {
  if (context == &primary) release_primary();
}

}  // namespace emulator

using namespace emulator;

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return guarded([&] { require_ordinal(device), *context = retain_primary(); });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return guarded([&] { require_ordinal(device), release_primary(); });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return guarded([&] { require_ordinal(device), *flags = 0, *active = retained > 0; });
}

// CUDA 13 gives the plain name to a form with one more parameter, which cu does not call.
extern "C" CUresult cuCtxCreate_v2(CUcontext* context, unsigned, CUdevice device) {
  return guarded([&] {
    require_ordinal(device);
    stack.push_back(*context = start(new CUctx_st));
  });
}

CUresult cuCtxDestroy(CUcontext context) {
  return guarded([&] {
    require_handle(context);
    require(context != &primary, CUDA_ERROR_INVALID_CONTEXT, "the primary context is released, not destroyed");
    destroy(context);
    if (!stack.empty() && stack.back() == context) stack.pop_back();
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return guarded([&] { require_handle(context), stack.push_back(context); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return guarded([&] {
    CUcontext popped = top();
    stack.pop_back();
    if (context) *context = popped;
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return guarded([&] { *context = stack.empty() ? nullptr : stack.back(); });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return guarded([&] {
    if (context) require_handle(context);
    if (!stack.empty()) stack.pop_back();
    if (context) stack.push_back(context);
  });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return guarded([&] { current(), *device = 0; });
}

CUresult cuCtxSynchronize() {
  return guarded([] {
    for (CUstream stream : current().streams) {
      if (!stream->capture) continue;
      invalidate(*stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "cuCtxSynchronize during a capture");
    }
    forbid_in_capture("cuCtxSynchronize");
    counts.waits++;
    drain_all(current());
    finish(open_stream(nullptr));
  });
}
