// Stream capture, and the replay of what it collects. A graph's tasks run in the
// order in which they were captured, which is one that its edges allow.
#include <algorithm>
#include <utility>

#include "driver.h"

struct CUgraph_st {
  CUstream legacy_stream;  // names the context, and tells the primary one from itself after a reset
  std::vector<emulator::Task> tasks;
};

struct CUgraphExec_st : CUgraph_st {};

namespace emulator {
namespace {

std::set<std::shared_ptr<Capture>> captures;  // that have not ended
std::set<CUgraph> graphs;
std::set<CUgraphExec> executables;
thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

void require_mode(CUstreamCaptureMode mode) {
  require(unsigned(mode) <= CU_STREAM_CAPTURE_MODE_RELAXED, CUDA_ERROR_INVALID_VALUE, "unknown mode of capture");
}

// The rule is that of cuThreadExchangeStreamCaptureMode.
bool restricts_this_thread(const Capture& capture) {
  if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture.mode == CU_STREAM_CAPTURE_MODE_RELAXED) return false;
  return capture.thread == std::this_thread::get_id() ||
         (thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

}  // namespace

void invalidate(Capture& capture, CUresult code, const std::string& why) {
  capture.invalidated = true;
  throw Fault{code, why};
}

// NVIDIA does not list the unsafe calls. We count all that allocate, free, load or wait.
void forbid_in_capture(const char* call) {
  bool forbidden = false;
  for (auto& capture : captures) {
    if (restricts_this_thread(*capture)) forbidden = capture->invalidated = true;
  }
  if (forbidden) throw make_fault(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "%s is forbidden during a capture", call);
}

void end_capture(CUstream stream) {
  auto capture = stream->capture;
  for (CUcontext context : contexts) {
    for (CUstream member : context->streams) {
      if (member->capture == capture) member->capture = nullptr, member->follows.clear();
    }
  }
  capture->ended = true;
  captures.erase(capture);
}

size_t live_graphs() { return graphs.size() + executables.size(); }

}  // namespace emulator

using namespace emulator;

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return guarded([&] { require_mode(*mode), std::swap(*mode, thread_mode); });
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return guarded([&] {
    require_mode(mode);
    CUstream stream = find_stream(handle);
    require(stream != current().legacy_stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
            "the legacy stream cannot be captured");
    require(!stream->capture, CUDA_ERROR_ILLEGAL_STATE, "the stream is capturing already");
    stream->capture = std::make_shared<Capture>(Capture{stream, mode, std::this_thread::get_id(), {}});
    captures.insert(stream->capture);
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  return guarded([&] {
    *graph = nullptr;
    CUstream stream = find_stream(handle);
    auto capture = stream->capture;
    require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE, "the stream is not capturing");
    if (capture->origin != stream) {
      invalidate(*capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture began on another stream");
    }
    bool joined = stream->follows.size() == capture->tasks.size();
    end_capture(stream);
    require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == std::this_thread::get_id(),
            CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "the capture began on another thread");
    require(!capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier call invalidated the capture");
    require(joined, CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a stream that joined the capture has not been waited for");
    graphs.insert(*graph = new CUgraph_st{current().legacy_stream, std::move(capture->tasks)});
  });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus* status) {
  return guarded([&] {
    CUstream stream = find_stream(handle);
    for (CUstream other : current().streams) {
      require(stream != current().legacy_stream || !other->blocking || !other->capture,
              CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream was used while a blocking stream captures");
    }
    *status = !stream->capture               ? CU_STREAM_CAPTURE_STATUS_NONE
              : stream->capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                             : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  return guarded([&] {
    current();
    require(graphs.count(graph), CUDA_ERROR_INVALID_VALUE, "no such graph");
    require(flags == 0, CUDA_ERROR_NOT_SUPPORTED, "the flags of cuGraphInstantiateWithFlags are not emulated");
    forbid_in_capture("cuGraphInstantiateWithFlags");
    executables.insert(*executable = new CUgraphExec_st{*graph});
  });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream handle) {
  return guarded([&] {
    CUstream stream = open_stream(handle);
    require(executables.count(executable), CUDA_ERROR_INVALID_VALUE, "no such executable graph");
    require(executable->legacy_stream == current().legacy_stream, CUDA_ERROR_INVALID_VALUE,
            "the graph is not of the current context");
    if (stream->capture) {
      invalidate(*stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "cuGraphLaunch on a capturing stream");
    }
    for (const Task& task : executable->tasks) {
      require(task.kind != Task::launch || !task.module.expired(), CUDA_ERROR_INVALID_HANDLE,
              "a kernel of the graph has been unloaded");
    }
    counts.graph_launches++;
    for (const Task& task : executable->tasks) submit(stream, task);
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return guarded([&] {
    forbid_in_capture("cuGraphExecDestroy");
    require(executables.erase(executable), CUDA_ERROR_INVALID_VALUE, "no such executable graph");
    executable->tasks = {};
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return guarded([&] {
    require(graphs.erase(graph), CUDA_ERROR_INVALID_VALUE, "no such graph");
    graph->tasks = {};
  });
}
