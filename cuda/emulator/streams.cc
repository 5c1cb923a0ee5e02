// Streams and events.
#include "driver.h"

namespace emulator {
namespace {

// step does a stream's next piece of work. A spoiled context does none.
void step(CUstream stream) {
  auto work = std::move(stream->work.front());
  stream->work.pop_front();
  try {
    if (!stream->context->fault.code) work();
  } catch (const Fault& fault) {
    stream->context->fault = fault;
  }
}

void drain(CUstream stream) {
  while (!stream->work.empty()) step(stream);
}

void reach(const Mark& mark) {
  while (!mark.reached && !mark.stream->work.empty()) step(mark.stream);
}

void require_valid(const Capture& capture) {
  require(!capture.invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier call invalidated the capture");
}

// observed opens a stream that the host is about to ask after.
CUstream observed(CUstream handle, const char* call) {
  CUstream stream = open_stream(handle);
  if (stream->capture) {
    invalidate(*stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, call + std::string(" on a capturing stream"));
  }
  forbid_in_capture(call);
  return stream;
}

CUevent find_event(CUevent event) {
  require(current().events.count(event), CUDA_ERROR_INVALID_HANDLE, "the event is not of the current context");
  return event;
}

// observed returns the latest recording of an event that the host is about to ask after, or null.
const Mark* observed(CUevent event, const char* call) {
  const Mark* mark = find_event(event)->mark.get();
  if (mark && mark->capture) {
    invalidate(*mark->capture, CUDA_ERROR_CAPTURED_EVENT, call + std::string(" on an event recorded in a capture"));
  }
  forbid_in_capture(call);
  return mark;
}

// A query moves the work on by one piece, so that a loop of them ends.
[[noreturn]] void not_ready(CUstream stream) {
  if (!stream->work.empty()) step(stream);
  throw Fault{CUDA_ERROR_NOT_READY, ""};
}

void join(CUstream stream, const Mark& mark) {
  require(!mark.capture->ended, CUDA_ERROR_INVALID_VALUE, "the event was recorded in a capture that has ended");
  require_valid(*mark.capture);
  if (stream == stream->context->legacy_stream) {
    invalidate(*mark.capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the legacy stream cannot join a capture");
  }
  if (stream->capture && stream->capture != mark.capture) {
    mark.capture->invalidated = true;
    invalidate(*stream->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE, "the event was recorded in another capture");
  }
  stream->capture = mark.capture;
  stream->follows.insert(mark.follows.begin(), mark.follows.end());
}

}  // namespace

CUstream add_stream(CUctx_st& context, bool blocking) {
  return *context.streams.insert(new CUstream_st{&context, blocking}).first;
}

CUstream find_stream(CUstream handle) {
  CUctx_st& context = current();
  if (!handle || handle == CU_STREAM_LEGACY) return context.legacy_stream;
  if (handle == CU_STREAM_PER_THREAD) {
    CUstream& own = context.thread_streams[std::this_thread::get_id()];
    return own ? own : own = add_stream(context, true);
  }
  require(context.streams.count(handle), CUDA_ERROR_INVALID_HANDLE, "the stream is not of the current context");
  return handle;
}

CUstream open_stream(CUstream handle) {
  CUstream stream = find_stream(handle), legacy = stream->context->legacy_stream;
  if (stream->capture) {
    require_valid(*stream->capture);
  } else if (stream == legacy) {
    for (CUstream other : stream->context->streams) {
      if (other == legacy || !other->blocking) continue;
      if (other->capture) {
        invalidate(*other->capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                   "the legacy stream was used while a blocking stream captures");
      }
      drain(other);
    }
  } else if (stream->blocking) {
    drain(legacy);
  }
  return stream;
}

void submit(CUstream stream, Task task) {
  if (stream->capture) {
    stream->follows.insert(stream->capture->tasks.size());
    stream->capture->tasks.push_back(std::move(task));
    return;
  }
  tally(task);
  stream->work.push_back(std::move(task.run));
}

void tally(const Task& task) {
  switch (task.kind) {
    case Task::launch: counts.launches++; break;
    case Task::upload: counts.uploads++, counts.uploaded_bytes += task.bytes; break;
    case Task::download: counts.downloads++, counts.downloaded_bytes += task.bytes; break;
    case Task::device_copy: counts.device_copies++; break;
    case Task::memset: counts.memsets++; break;
    case Task::ordering: break;
  }
}

void finish(CUstream stream) {
  drain(stream);
  if (stream->context->fault.code) throw stream->context->fault;
}

void drain_all(CUctx_st& context) {
  for (CUstream stream : context.streams) drain(stream);
}

}  // namespace emulator

using namespace emulator;

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return guarded([&] {
    require(flags <= CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE, "unknown flags for a stream");
    *stream = add_stream(current(), flags == CU_STREAM_DEFAULT);
  });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return guarded([&] {
    CUstream stream = observed(handle, "cuStreamSynchronize");
    counts.waits++;
    finish(stream);
  });
}

CUresult cuStreamQuery(CUstream handle) {
  return guarded([&] {
    CUstream stream = observed(handle, "cuStreamQuery");
    if (!stream->work.empty()) not_ready(stream);
    finish(stream);
  });
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags) {
  return guarded([&] {
    require(flags == 0, CUDA_ERROR_NOT_SUPPORTED, "the flags of cuStreamWaitEvent are not emulated");
    CUstream stream = open_stream(handle);
    bool known = false;  // the event may be of another context
    for (CUcontext context : contexts) known |= context->events.count(event);
    require(known, CUDA_ERROR_INVALID_HANDLE, "no such event");
    auto mark = event->mark;
    if (!mark) return;
    if (mark->capture) return join(stream, *mark);
    if (stream->capture) {
      invalidate(*stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "the event was recorded outside the capture");
    }
    submit(stream, {Task::ordering, 0, [=] { reach(*mark); }});
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return guarded([&] {
    require(current().streams.count(stream), CUDA_ERROR_INVALID_HANDLE, "the stream is not of the current context");
    if (stream->capture) end_capture(stream);
    drain(stream);
    stream->context->streams.erase(stream);
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return guarded([&] { *event = *current().events.insert(new CUevent_st{!(flags & CU_EVENT_DISABLE_TIMING)}).first; });
}

CUresult cuEventRecord(CUevent event, CUstream handle) {
  return guarded([&] {
    find_event(event);
    CUstream stream = open_stream(handle);
    auto mark = event->mark = std::make_shared<Mark>(Mark{stream, false, {}, stream->capture, stream->follows});
    if (stream->capture) return;
    submit(stream, {Task::ordering, 0, [=] { mark->reached = true, mark->time = std::chrono::steady_clock::now(); }});
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return guarded([&] {
    const Mark* mark = observed(event, "cuEventSynchronize");
    counts.waits++;
    if (mark) reach(*mark);
    current();
  });
}

CUresult cuEventQuery(CUevent event) {
  return guarded([&] {
    const Mark* mark = observed(event, "cuEventQuery");
    if (mark && !mark->reached) not_ready(mark->stream);
  });
}

// CUDA 12.8 gave this function a second name, and programs ask for either.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return guarded([&] {
    const Mark *from = observed(start, "cuEventElapsedTime"), *to = observed(end, "cuEventElapsedTime");
    require(from && to && start->timed && end->timed, CUDA_ERROR_INVALID_HANDLE,
            "an event has not been recorded, or keeps no time");
    require(from->reached && to->reached, CUDA_ERROR_NOT_READY, "");
    *milliseconds = std::chrono::duration<float, std::milli>(to->time - from->time).count();
  });
}

extern "C" CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime(milliseconds, start, end);
}

CUresult cuEventDestroy(CUevent event) {
  return guarded([&] {
    current().events.erase(find_event(event));
    event->mark = nullptr;
  });
}
