// The driver API, as far as cu, Gorgonia and our tests call it.
//
// Work put on a stream runs as late as CUDA allows: when the host waits for it.
// A program that forgets to wait reads stale memory here, every time.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <chrono>
#include <deque>
#include <functional>
#include <mutex>
#include <set>

#include "counts.h"
#include "emulator.h"

using namespace emulator;

struct CUstream_st {
  bool blocking = true;  // is ordered with the default stream
  std::deque<std::function<void()>> work;
};

struct CUevent_st {
  CUstream stream = nullptr;
  bool happened = false;
  std::chrono::steady_clock::time_point time;
};

struct CUfunc_st {
  const Kernel* kernel;
};

struct CUmod_st {
  std::map<std::string, CUfunc_st> functions;
};

struct CUctx_st {
  CUstream_st default_stream;
  std::set<CUstream> streams{&default_stream};
  std::set<CUmodule> modules;
  std::set<CUfunction> functions;
  std::set<CUdeviceptr> allocations;
  Fault fault;  // a failed kernel spoils its context for good
};

namespace {

constexpr Dim most_blocks{0x7fffffff, 65535, 65535}, most_block_size{1024, 1024, 64};
constexpr unsigned most_shared_bytes = 48 << 10;

std::mutex lock;
std::set<CUcontext> contexts;
thread_local CUcontext thread_context;
CUcontext unused_context;  // the newest, until it is given work
emulator_counts counts;
std::string last_fault;

template <class F>
CUresult guarded(F body) {
  std::lock_guard<std::mutex> held(lock);
  try {
    body();
    return CUDA_SUCCESS;
  } catch (const Fault& fault) {
    if (fault.message != last_fault) fprintf(stderr, "emulated CUDA driver: %s\n", fault.message.c_str());
    last_fault = fault.message;
    return fault.code;
  }
}

void require(bool condition, CUresult code, const char* otherwise) {
  if (!condition) throw Fault{code, otherwise};
}

CUctx_st& current() {
  require(contexts.count(thread_context), CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
  if (thread_context->fault.code) throw thread_context->fault;
  return *thread_context;
}

// Gorgonia sets a machine up and closes it without keeping to one OS thread.
// The calls that it makes then go to the context that it means, so that tests
// do not depend on Go's scheduler.
CUctx_st& being_set_up() { return unused_context ? *unused_context : current(); }

template <class T>
CUctx_st& owner(std::set<T> CUctx_st::*things, T thing) {
  for (CUcontext context : contexts) {
    if ((context->*things).count(thing)) return *context;
  }
  throw Fault{CUDA_ERROR_INVALID_VALUE, "no context owns what is being freed or used"};
}

void drain(CUctx_st& context, CUstream stream) {
  for (; !stream->work.empty(); stream->work.pop_front()) {
    try {
      if (!context.fault.code) stream->work.front()();
    } catch (const Fault& fault) {
      context.fault = fault;
    }
  }
}

void drain_all(CUctx_st& context) {
  for (CUstream stream : context.streams) drain(context, stream);
}

// Returns the stream behind a handle, once the work that must precede its next is done.
CUstream open_stream(CUstream handle) {
  CUctx_st& context = current();
  CUstream stream = handle ? handle : &context.default_stream;
  require(context.streams.count(stream), CUDA_ERROR_INVALID_HANDLE, "the stream is not of the current context");
  if (&context == unused_context) unused_context = nullptr;
  for (CUstream other : context.streams) {
    bool with_default = !handle || other == &context.default_stream;
    if (other != stream && with_default && other->blocking && stream->blocking) drain(context, other);
  }
  return stream;
}

void finish(CUstream handle) {
  drain(current(), open_stream(handle));
  current();
}

void* memory(CUdeviceptr address, size_t size) {
  require_device(address, size);
  return reinterpret_cast<void*>(address);
}

CUdeviceptr allocate_in(CUctx_st& context, size_t size) {
  counts.allocations++;
  return *context.allocations.insert(allocate(size)).first;
}

bool within(Dim d, Dim most) { return d.x && d.y && d.z && d.x <= most.x && d.y <= most.y && d.z <= most.z; }

int attribute(CUdevice_attribute which) {
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return warp_size;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return most_threads;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return most_blocks.x;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y: return most_blocks.y;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return most_blocks.z;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X: return most_block_size.x;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return most_block_size.y;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return most_block_size.z;
    default: throw make_fault(CUDA_ERROR_NOT_SUPPORTED, "device attribute %d is not emulated", which);
  }
}

}  // namespace

// Devices and contexts

CUresult cuInit(unsigned) {
  return guarded([] {
    if (const char* text = getenv("SPATIAL_EMULATOR_SEED")) seed(strtoull(text, nullptr, 10));
  });
}

CUresult cuDeviceGetCount(int* count) {
  return guarded([&] { *count = 1; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return guarded([&] {
    require(ordinal == 0, CUDA_ERROR_INVALID_DEVICE, "there is one device");
    *device = 0;
  });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  return guarded([&] { snprintf(name, size, "emulator on the CPU"); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  return guarded([&] { *value = attribute(which); });
}

CUresult cuCtxCreate(CUcontext* context, unsigned, CUdevice) {
  return guarded([&] { contexts.insert(*context = thread_context = unused_context = new CUctx_st); });
}

// The handle stays allocated, so that a stale one never names a newer context.
CUresult cuCtxDestroy(CUcontext context) {
  return guarded([&] {
    require(contexts.erase(context), CUDA_ERROR_INVALID_CONTEXT, "no such context");
    for (CUdeviceptr start : context->allocations) release(start);
    for (CUmodule module : context->modules) delete module;
    if (context == unused_context) unused_context = nullptr;
    *context = {};
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return guarded([&] {
    require(!context || contexts.count(context), CUDA_ERROR_INVALID_CONTEXT, "no such context");
    thread_context = context;
  });
}

CUresult cuCtxSynchronize() {
  return guarded([] {
    counts.waits++;
    drain_all(current());
    finish(nullptr);
  });
}

// Memory

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return guarded([&] {
    being_set_up();
    *total = device_capacity;
    *free = device_capacity - allocated_bytes();
  });
}

CUresult cuMemAlloc(CUdeviceptr* start, size_t size) {
  return guarded([&] { *start = allocate_in(current(), size); });
}

CUresult cuMemAllocManaged(CUdeviceptr* start, size_t size, unsigned) {
  return guarded([&] { *start = allocate_in(being_set_up(), size); });
}

CUresult cuMemFree(CUdeviceptr start) {
  return guarded([&] {
    CUctx_st& context = owner(&CUctx_st::allocations, start);
    counts.waits++;
    drain_all(context);
    context.allocations.erase(start);
    release(start);
  });
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
  return guarded([&] {
    finish(nullptr);
    memcpy(memory(to, size), from, size);
    counts.uploads++;
  });
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  return guarded([&] {
    finish(nullptr);
    memcpy(to, memory(from, size), size);
    counts.downloads++;
  });
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return guarded([&] {
    void *dst = memory(to, size), *src = memory(from, size);
    open_stream(nullptr)->work.push_back([=] { memmove(dst, src, size); });
    counts.device_copies++;
  });
}

// Modules and launches

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return guarded([&] {
    CUctx_st& context = being_set_up();
    auto entries = load_ptx(static_cast<const char*>(image));
    context.modules.insert(*module = new CUmod_st);
    for (auto& [name, kernel] : entries) context.functions.insert(&((*module)->functions[name] = {kernel}));
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return guarded([&] {
    CUctx_st& context = owner(&CUctx_st::modules, module);
    for (auto& entry : module->functions) context.functions.erase(&entry.second);
    context.modules.erase(module);
    delete module;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return guarded([&] {
    owner(&CUctx_st::modules, module);
    auto found = module->functions.find(name);
    if (found == module->functions.end()) throw make_fault(CUDA_ERROR_NOT_FOUND, "%s is not in the PTX", name);
    *function = &found->second;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream handle, void** arguments,
                        void**) {
  return guarded([&] {
    CUstream stream = open_stream(handle);
    require(current().functions.count(function), CUDA_ERROR_INVALID_HANDLE,
            "the function is not of the current context");
    const Kernel* kernel = function->kernel;
    auto words = read_arguments(*kernel, arguments);
    Dim grid{grid_x, grid_y, grid_z}, block{block_x, block_y, block_z};
    require(within(grid, most_blocks), CUDA_ERROR_INVALID_VALUE, "the grid is empty or too large");
    require(within(block, most_block_size) && block_x * block_y * block_z <= most_threads, CUDA_ERROR_INVALID_VALUE,
            "the block is empty or too large");
    require(shared_bytes <= most_shared_bytes, CUDA_ERROR_INVALID_VALUE, "too much shared memory");
    stream->work.push_back([=] { run(*kernel, grid, block, words.data()); });
    counts.launches++;
  });
}

// Streams and events

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return guarded([&] {
    *stream = *current().streams.insert(new CUstream_st{!(flags & CU_STREAM_NON_BLOCKING), {}}).first;
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return guarded([&] {
    counts.waits++;
    finish(stream);
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return guarded([&] {
    CUctx_st& context = owner(&CUctx_st::streams, stream);
    drain(context, stream);
    context.streams.erase(stream);
    delete stream;
  });
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  return guarded([&] { current(), *event = new CUevent_st; });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return guarded([&] {
    *event = {stream, false, {}};
    open_stream(stream)->work.push_back([=] { *event = {stream, true, std::chrono::steady_clock::now()}; });
  });
}

CUresult cuEventSynchronize(CUevent event) { return cuStreamSynchronize(event->stream); }

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return guarded([&] {
    require(start->happened && end->happened, CUDA_ERROR_NOT_READY, "an event has not happened yet");
    *milliseconds = std::chrono::duration<float, std::milli>(end->time - start->time).count();
  });
}

CUresult cuEventDestroy(CUevent event) {
  return guarded([&] {
    if (!event->happened) finish(event->stream);
    delete event;
  });
}

// What tests and the stand-in cuBLAS ask of the emulator itself

void emulator_read_counts(emulator_counts* out) {
  guarded([&] {
    *out = counts;
    out->live_bytes = allocated_bytes();
    for (CUcontext context : contexts) out->live_modules += context->modules.size();
  });
}

void emulator_read_fault(char* message, size_t size) {
  guarded([&] { snprintf(message, size, "%s", last_fault.c_str()); });
}

void emulator_seed(unsigned long long value) {
  guarded([&] { seed(value); });
}

void emulator_count_blas() {
  guarded([] { counts.blas_calls++; });
}

bool emulator_on_device(const void* address, size_t size) {
  return guarded([&] { require_device(reinterpret_cast<uintptr_t>(address), size); }) == CUDA_SUCCESS;
}
