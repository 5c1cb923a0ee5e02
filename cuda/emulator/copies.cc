// Allocations, copies and memsets, which block the host no more than NVIDIA's
// "API synchronization behavior" promises.
#include <string.h>
#include <sys/mman.h>

#include <algorithm>

#include "driver.h"

using namespace emulator;

namespace {

// A task asks again when it runs, since a graph can outlive its memory.
char* on_device(CUdeviceptr address, size_t size) {
  require_device(address, size);
  return reinterpret_cast<char*>(address);
}

bool is_pinned(const void* pointer, size_t size) {
  auto address = reinterpret_cast<uintptr_t>(pointer);
  auto& pinned = current().pinned;
  auto after = pinned.upper_bound(address);
  if (after == pinned.begin()) return false;
  Span span{std::prev(after)->first, std::prev(after)->second};
  if (!span.holds(address, 1)) return false;
  require(span.holds(address, size), CUDA_ERROR_INVALID_VALUE, "the copy runs past the end of pinned memory");
  return true;
}

// host_copy makes a task that touches the host's memory only when it runs.
Task host_copy(Task::Kind kind, void* to, const void* from, size_t size) {
  const void *host = kind == Task::upload ? from : to, *device = kind == Task::upload ? to : from;
  bool pinned = is_pinned(host, size);
  return {kind, size, [=] {
            require_device(reinterpret_cast<uintptr_t>(device), size);
            require(!pinned || is_pinned(host, size), CUDA_ERROR_ILLEGAL_ADDRESS, "the pinned memory has been freed");
            memcpy(to, from, size);
          }};
}

// staged_upload reads pageable memory now, and writes the device when the task runs.
Task staged_upload(CUdeviceptr to, const void* from, size_t size) {
  auto staged = std::make_shared<std::string>(static_cast<const char*>(from), size);
  return {Task::upload, size, [=] { memcpy(on_device(to, size), staged->data(), size); }};
}

CUstream open_for_blocking_copy(const char* call) {
  CUstream stream = open_stream(nullptr);
  forbid_in_capture(call);
  finish(stream);
  return stream;
}

template <class T>
CUresult fill(CUdeviceptr to, T value, size_t count, CUstream handle) {
  return guarded([&] {
    CUstream stream = open_stream(handle);
    if (count == 0) return;
    require(to % sizeof(T) == 0 && count <= SIZE_MAX / sizeof(T), CUDA_ERROR_INVALID_VALUE,
            "the memset is misaligned or too long");
    size_t size = count * sizeof(T);
    require_device(to, size);
    submit(stream, {Task::memset, size, [=] { std::fill_n(reinterpret_cast<T*>(on_device(to, size)), count, value); }});
  });
}

CUdeviceptr allocate_in(CUctx_st& context, size_t size) {
  forbid_in_capture("cuMemAlloc");
  counts.allocations++;
  return *context.allocations.insert(allocate(size)).first;
}

// Freeing waits for all the work of the context.
void wait_to_free(CUctx_st& context, const char* call) {
  forbid_in_capture(call);
  counts.waits++;
  drain_all(context);
  current();
}

}  // namespace

void emulator::release_memory(CUctx_st& context) {
  for (CUdeviceptr start : context.allocations) release(start);
  for (auto [start, size] : context.pinned) munmap(reinterpret_cast<void*>(start), size);
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return guarded([&] {
    current();
    *total = device_capacity();
    *free = *total - std::min(*total, allocated_bytes());
  });
}

CUresult cuMemAlloc(CUdeviceptr* start, size_t size) {
  return guarded([&] { *start = allocate_in(current(), size); });
}

CUresult cuMemAllocManaged(CUdeviceptr* start, size_t size, unsigned) {
  return guarded([&] { current().managed.insert(*start = allocate_in(current(), size)); });
}

CUresult cuMemFree(CUdeviceptr start) {
  return guarded([&] {
    CUctx_st& context = current();
    require(context.allocations.count(start), CUDA_ERROR_INVALID_VALUE, "not an allocation of the current context");
    wait_to_free(context, "cuMemFree");
    context.allocations.erase(start);
    context.managed.erase(start);
    release(start);
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* size, CUdeviceptr address) {
  return guarded([&] {
    Span span = allocation_near(address);
    require(current().allocations.count(span.start) && span.holds(address, 1), CUDA_ERROR_NOT_FOUND,
            "the address is in no allocation of the current context");
    if (start) *start = span.start;
    if (size) *size = span.size;
  });
}

CUresult cuMemHostAlloc(void** start, size_t size, unsigned) {
  return guarded([&] {
    CUctx_st& context = current();
    forbid_in_capture("cuMemHostAlloc");
    require(size > 0, CUDA_ERROR_INVALID_VALUE, "an allocation of 0 bytes");
    void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(mapped != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY, "the host has no room for the pinned memory");
    *start = memset(mapped, 0x7e, size);  // huge as any type, like fresh device memory
    context.pinned[reinterpret_cast<uintptr_t>(mapped)] = size;
    counts.allocations++;
  });
}

CUresult cuMemAllocHost(void** start, size_t size) { return cuMemHostAlloc(start, size, 0); }

CUresult cuMemFreeHost(void* start) {
  return guarded([&] {
    CUctx_st& context = current();
    auto found = context.pinned.find(reinterpret_cast<uintptr_t>(start));
    require(found != context.pinned.end(), CUDA_ERROR_INVALID_VALUE, "not pinned memory of the current context");
    wait_to_free(context, "cuMemFreeHost");
    munmap(start, found->second);
    context.pinned.erase(found);
  });
}

// From pageable memory this returns once the data is staged. A stream that does
// not wait for the legacy one can then still see the old values.
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) {
  return guarded([&] {
    CUstream stream = open_for_blocking_copy("cuMemcpyHtoD");
    if (size == 0) return;
    char* target = on_device(to, size);
    if (!is_pinned(from, size) && !current().managed.count(allocation_near(to).start)) {
      return submit(stream, staged_upload(to, from, size));
    }
    submit(stream, host_copy(Task::upload, target, from, size));
    finish(stream);
  });
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  return guarded([&] {
    CUstream stream = open_for_blocking_copy("cuMemcpyDtoH");
    if (size == 0) return;
    submit(stream, host_copy(Task::download, to, on_device(from, size), size));
    finish(stream);
  });
}

// From pageable memory this only "might be synchronous", so here it is not.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream handle) {
  return guarded([&] {
    CUstream stream = open_stream(handle);
    if (size == 0) return;
    submit(stream, host_copy(Task::upload, on_device(to, size), from, size));
  });
}

// To pageable memory this returns only when the copy is done.
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream handle) {
  return guarded([&] {
    CUstream stream = open_stream(handle);
    if (size == 0) return;
    submit(stream, host_copy(Task::download, to, on_device(from, size), size));
    if (stream->capture || is_pinned(to, size)) return;
    counts.waits++;
    finish(stream);
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream handle) {
  return guarded([&] {
    CUstream stream = open_stream(handle);
    if (size == 0) return;
    require_device(to, size), require_device(from, size);
    submit(stream, {Task::device_copy, size, [=] { memmove(on_device(to, size), on_device(from, size), size); }});
  });
}

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return cuMemcpyDtoDAsync(to, from, size, nullptr);
}

// Gorgonia calls this between device addresses only.
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) { return cuMemcpyDtoD(to, from, size); }

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return fill(to, value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return fill(to, value, count, stream);
}
