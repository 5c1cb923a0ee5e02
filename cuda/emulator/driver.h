// The state behind the driver API's handles.
//
// Work put on a stream runs as late as CUDA allows: when the host waits for it.
// A program that forgets to wait reads stale memory here, every time.
//
// A destroyed handle stays allocated, so that a stale one never names a newer object.
#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <thread>

#include "emulator.h"

namespace emulator {

// A Task is one piece of a stream's work, or one node of a graph.
struct Task {
  enum Kind { launch, upload, download, device_copy, memset, ordering } kind;
  size_t bytes;
  std::function<void()> run;
  std::weak_ptr<void> module = {};  // of a launch
};

// A Capture collects the tasks of the stream that began it and of those that have joined.
struct Capture {
  CUstream origin;
  CUstreamCaptureMode mode;
  std::thread::id thread;
  std::vector<Task> tasks;
  bool invalidated = false, ended = false;
};

// A Mark is one recording of an event.
struct Mark {
  CUstream stream;
  bool reached = false;
  std::chrono::steady_clock::time_point time;
  std::shared_ptr<Capture> capture;  // if it was recorded in one
  std::set<size_t> follows;          // the tasks of that capture that come before it
};

}  // namespace emulator

struct CUstream_st {
  CUcontext context;
  bool blocking;  // is ordered with the legacy stream
  std::list<std::function<void()>> work = {};
  std::shared_ptr<emulator::Capture> capture = {};
  std::set<size_t> follows = {};  // the tasks of the capture that come before its next
};

struct CUevent_st {
  bool timed;
  std::shared_ptr<emulator::Mark> mark = {};  // null until it is recorded
};

struct CUfunc_st {
  std::string name;
  emulator::Module* ptx;
  std::weak_ptr<void> module;
};

struct CUmod_st {
  std::map<std::string, CUfunc_st> functions;
};

struct CUctx_st {
  CUstream legacy_stream = nullptr;
  std::map<std::thread::id, CUstream> thread_streams;
  std::set<CUstream> streams;  // those too
  std::set<CUevent> events;
  std::map<CUmodule, std::shared_ptr<CUmod_st>> modules;
  std::set<CUfunction> functions;
  std::set<CUdeviceptr> allocations, managed;
  std::map<uintptr_t, size_t> pinned;
  emulator::Fault fault;                       // a failed kernel spoils its context for good
  long long failing_launch = 0, launched = 0;  // for SPATIAL_EMULATOR_FAIL_LAUNCH
};

namespace emulator {

// devices.cc

extern std::mutex lock;
extern bool initialised;
extern emulator_counts counts;
extern std::string last_fault;

constexpr Dim most_blocks{0x7fffffff, 65535, 65535}, most_block_size{1024, 1024, 64};

int driver_version();
int capability();
void require_ordinal(CUdevice);
CUresult report(const Fault&);

inline void require(bool condition, CUresult code, const char* otherwise) {
  if (!condition) throw Fault{code, otherwise};
}

// locked runs the body of a call, and turns the Fault that it throws into a result.
template <class F>
CUresult locked(F body) {
  std::lock_guard<std::mutex> held(lock);
  try {
    body();
    return CUDA_SUCCESS;
  } catch (const Fault& fault) {
    return report(fault);
  }
}

// guarded is locked, for the calls that need cuInit.
template <class F>
CUresult guarded(F body) {
  return locked([&] {
    require(initialised, CUDA_ERROR_NOT_INITIALIZED, "cuInit has not been called");
    body();
  });
}

// contexts.cc

extern std::set<CUcontext> contexts;  // that are alive

// current returns this thread's context, if it has one that is alive and sound.
CUctx_st& current();
// enter_runtime returns the context that a library on CUDA's runtime API would work in: the
// thread's, or else the primary one, which it retains and makes current. The real runtime
// never releases that. Here leave_runtime does, so that tests stay independent.
CUcontext enter_runtime();
void leave_runtime(CUcontext);

// streams.cc

CUstream add_stream(CUctx_st&, bool blocking);
// find_stream resolves a handle, the special ones included, in the current context.
CUstream find_stream(CUstream handle);
// open_stream also does the work of other streams that must precede this one's next.
CUstream open_stream(CUstream handle);
// submit puts a task on an open stream, or into its capture.
void submit(CUstream, Task);
void tally(const Task&);
// finish does an open stream's work, and throws if the context is spoiled.
void finish(CUstream);
void drain_all(CUctx_st&);

// graphs.cc

// invalidate spoils a capture, and throws.
[[noreturn]] void invalidate(Capture&, CUresult code, const std::string& why);
// forbid_in_capture refuses a call that CUDA counts as unsafe, where the modes of the captures say so.
void forbid_in_capture(const char* call);
void end_capture(CUstream);
size_t live_graphs();

// copies.cc

void release_memory(CUctx_st&);

}  // namespace emulator
