// Starting up, errors, and the properties of the one device, which are an H100's.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <algorithm>

#include "driver.h"

namespace emulator {

std::mutex lock;
bool initialised;
emulator_counts counts;
std::string last_fault;

long long setting(const char* name, long long otherwise) {
  const char* text = getenv((std::string("SPATIAL_EMULATOR_") + name).c_str());
  return text && *text ? strtoull(text, nullptr, 10) : otherwise;
}

static uint64_t random_state = 1;

// The generator is SplitMix64.
uint64_t random() {
  uint64_t z = random_state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

void seed(uint64_t value) { random_state = value; }

Fault make_fault(CUresult code, const char* format, ...) {
  char message[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  return {code, message};
}

int driver_version() { return setting("VERSION", CUDA_VERSION); }
int capability() { return setting("CAPABILITY", 90); }

static int device_count() { return setting("DEVICES", 1) != 0; }

void require_ordinal(CUdevice device) {
  require(device == 0 && device_count(), CUDA_ERROR_INVALID_DEVICE, "there is no such device");
}

CUresult report(const Fault& fault) {
  if (fault.code == CUDA_ERROR_NOT_READY) return fault.code;  // an answer, not a fault
  if (fault.message != last_fault) fprintf(stderr, "emulated CUDA driver: %s\n", fault.message.c_str());
  last_fault = fault.message;
  return fault.code;
}

}  // namespace emulator

using namespace emulator;

namespace {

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
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return most_shared_bytes;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return capability() / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return capability() % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return 132;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING: return 1;
    default: throw make_fault(CUDA_ERROR_NOT_SUPPORTED, "device attribute %d is not emulated", which);
  }
}

struct Error {
  CUresult code;
  const char *name, *meaning;
};

#define NAMED(name) CUDA_ERROR_##name, "CUDA_ERROR_" #name
// Those that the emulator returns.
const Error errors[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    {NAMED(INVALID_VALUE), "invalid argument"},
    {NAMED(OUT_OF_MEMORY), "out of memory"},
    {NAMED(NOT_INITIALIZED), "the driver is not initialised"},
    {NAMED(NO_DEVICE), "no CUDA device was found"},
    {NAMED(INVALID_DEVICE), "no such device"},
    {NAMED(INVALID_CONTEXT), "invalid context"},
    {NAMED(INVALID_PTX), "the PTX does not compile"},
    {NAMED(UNSUPPORTED_PTX_VERSION), "the PTX is too new for the driver"},
    {NAMED(INVALID_HANDLE), "invalid handle"},
    {NAMED(ILLEGAL_STATE), "not possible in this state"},
    {NAMED(NOT_FOUND), "no such name"},
    {NAMED(NOT_READY), "the work is not done yet"},
    {NAMED(ILLEGAL_ADDRESS), "illegal memory access"},
    {NAMED(CONTEXT_IS_DESTROYED), "the context is destroyed"},
    {NAMED(MISALIGNED_ADDRESS), "misaligned address"},
    {NAMED(LAUNCH_FAILED), "a kernel failed"},
    {NAMED(NOT_SUPPORTED), "not supported"},
    {NAMED(STREAM_CAPTURE_UNSUPPORTED), "not permitted during a capture"},
    {NAMED(STREAM_CAPTURE_INVALIDATED), "an earlier error spoiled the capture"},
    {NAMED(STREAM_CAPTURE_MERGE), "two captures would merge"},
    {NAMED(STREAM_CAPTURE_UNMATCHED), "the capture began on another stream"},
    {NAMED(STREAM_CAPTURE_UNJOINED), "the capture has work that was not joined"},
    {NAMED(STREAM_CAPTURE_ISOLATION), "a capture would depend on work outside it"},
    {NAMED(STREAM_CAPTURE_IMPLICIT), "the legacy stream would depend on a capture"},
    {NAMED(CAPTURED_EVENT), "the event was recorded in a capture"},
    {NAMED(STREAM_CAPTURE_WRONG_THREAD), "the capture began on another thread"},
};

CUresult describe(CUresult code, const char* Error::* field, const char** text) {
  auto found = std::find_if(std::begin(errors), std::end(errors), [&](const Error& e) { return e.code == code; });
  *text = found == std::end(errors) ? nullptr : found->*field;
  return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

CUresult cuGetErrorName(CUresult code, const char** text) { return describe(code, &Error::name, text); }
CUresult cuGetErrorString(CUresult code, const char** text) { return describe(code, &Error::meaning, text); }

CUresult cuDriverGetVersion(int* version) {
  return locked([&] { *version = driver_version(); });
}

CUresult cuInit(unsigned flags) {
  return locked([&] {
    require(flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags of cuInit must be 0");
    require(device_count(), CUDA_ERROR_NO_DEVICE, "there is no device");
    if (long long value = setting("SEED", 0); value && !initialised) seed(value);
    initialised = true;
  });
}

CUresult cuDeviceGetCount(int* count) {
  return guarded([&] { *count = device_count(); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return guarded([&] { require_ordinal(ordinal), *device = ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return guarded([&] { require_ordinal(device), snprintf(name, size, "emulator on the CPU"); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  return guarded([&] { require_ordinal(device), *value = attribute(which); });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return guarded([&] { require_ordinal(device), *bytes = device_capacity(); });
}
