// What tests can ask of the emulated driver. Package internal/testkit/emulator wraps it,
// and repeats this struct field for field.
#pragma once

#include <stddef.h>

extern "C" {

struct emulator_counts {
  // Since the start.
  long launches, blas_calls, graph_launches, uploads, downloads, device_copies, memsets, waits, allocations;
  long uploaded_bytes, downloaded_bytes;
  // Now.
  long live_bytes, live_modules, live_pinned_bytes, live_streams, live_events, live_graphs, live_contexts;
};

void emulator_read_counts(emulator_counts* counts);
void emulator_read_fault(char* message, size_t size);
void emulator_seed(unsigned long long seed);
}
