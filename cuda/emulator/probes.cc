// What tests ask of the emulator itself.
#include <stdio.h>

#include <utility>

#include "driver.h"

using namespace emulator;

void emulator_start_profile(long most_blocks) {
  locked([&] { profile = new emulator_profile{most_blocks}; });
}

void emulator_end_profile(emulator_profile* out) {
  locked([&] { *out = *std::unique_ptr<emulator_profile>(std::exchange(profile, nullptr)); });
}

void emulator_read_counts(emulator_counts* out) {
  locked([&] {
    *out = counts;
    out->live_bytes = allocated_bytes();
    out->live_graphs = live_graphs();
    out->live_contexts = contexts.size();
    for (CUcontext context : contexts) {
      out->live_modules += context->modules.size();
      out->live_streams += context->streams.size() - context->thread_streams.size() - 1;  // and the legacy one
      out->live_events += context->events.size();
      for (auto [start, size] : context->pinned) out->live_pinned_bytes += size;
    }
  });
}

void emulator_read_fault(char* message, size_t size) {
  locked([&] { snprintf(message, size, "%s", last_fault.c_str()); });
}

void emulator_seed(unsigned long long value) {
  locked([&] { seed(value); });
}
