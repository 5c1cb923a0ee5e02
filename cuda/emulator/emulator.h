// A stand-in for libcuda.so.1 that executes PTX on the host, for tests.
//
// The driver API, whose state is in driver.h:
//
//   devices.cc   starting up, errors and the device's properties
//   contexts.cc  contexts, and each thread's stack of them
//   streams.cc   streams and events
//   graphs.cc    stream capture, and replay
//   copies.cc    allocations, copies and memsets
//   launches.cc  modules and launch limits
//   probes.cc    what tests ask of the emulator itself
//
// cublas.cc and cudnn.cc stand in for those libraries, as far as Gorgonia calls them.
//
// The device under it, declared here:
//
//   memory.cc      device memory
//   module.cc      the text of a module, and a launch's arguments
//   decode.cc      from a kernel's text to the instructions of ptx.h
//   threads.cc     blocks, warps, branches and barriers
//   arithmetic.cc  what each lane computes
//   exchanges.cc   shuffles and votes
//   access.cc      loads, stores and atomics, and the checks on their addresses
//   races.cc       the check that accesses to one place are ordered
//
// One lock guards all of it, so calls may come from any thread.
//
// These variables provoke faults. Each is read whenever it matters, so a test may set it for a while.
//
//   SPATIAL_EMULATOR_DEVICES=0      there is no GPU, and cuInit says so
//   SPATIAL_EMULATOR_VERSION=11080  the driver is that of CUDA 11.8, and refuses newer PTX
//   SPATIAL_EMULATOR_CAPABILITY=52  the device is sm_52, not sm_90, and refuses PTX for a newer one
//   SPATIAL_EMULATOR_MEMORY=bytes   the device has so much memory, up to the usual 16 GiB
//   SPATIAL_EMULATOR_FAIL_LAUNCH=n  the nth kernel that a context runs under this setting fails, and spoils it
//   SPATIAL_EMULATOR_BLAS_MS=n      cuBLAS takes n milliseconds to open
//   SPATIAL_EMULATOR_PTX=file       its kernels run in place of those that have their names
//
// SPATIAL_EMULATOR_SEED, which the first cuInit reads, sets the order of blocks and threads.
// SPATIAL_EMULATOR_LOG names a file, to which the name of each kernel that runs is added.
#pragma once

#include <cuda.h>

#include <map>
#include <string>
#include <vector>

#include "counts.h"

namespace emulator {

struct Dim {
  unsigned x, y, z;
};

// A Fault is a refused call or a failed kernel.
struct Fault {
  CUresult code = CUDA_SUCCESS;
  std::string message;
};

[[gnu::format(printf, 2, 3)]] Fault make_fault(CUresult code, const char* format, ...);

struct Span {
  uintptr_t start = 0, size = 0;
  bool holds(uintptr_t address, size_t bytes) const {
    return address - start <= size && bytes <= size - (address - start);
  }
};

// setting returns the number in SPATIAL_EMULATOR_<name>, if there is one.
long long setting(const char* name, long long otherwise);

// random draws the garbage and the order of threads, from the seed.
uint64_t random();
void seed(uint64_t);

// memory.cc

// map reserves zeros of the host's, anywhere if at is 0.
uintptr_t map(uintptr_t at, size_t size, int protection);
size_t device_capacity();
uintptr_t allocate(size_t size);
void release(uintptr_t start);
Span allocation_near(uintptr_t address);
void require_device(uintptr_t address, size_t size);
size_t allocated_bytes();
class History;
History& history_of(uintptr_t start);

// module.cc

struct Module;
struct Kernel;

Module& load_ptx(const char* ptx);
std::vector<std::string> kernel_names(const Module&);
const Kernel& find_kernel(Module&, const std::string& name);
std::vector<uint64_t> read_arguments(const Kernel&, Dim block, void* const* arguments);

// threads.cc

constexpr unsigned warp_size = 32, most_threads = 1024, most_shared_bytes = 48 << 10;

// run throws the first Fault that any thread meets.
void run(const Kernel&, Dim grid, Dim block, const uint64_t* arguments);

// While there is a profile, launches run only some of their blocks, and add to it.
extern emulator_profile* profile;

}  // namespace emulator
