// What tests can ask of the emulated driver. Package internal/testkit/emulator wraps it,
// and repeats these structs field for field.
#pragma once

#include <stddef.h>

extern "C" {

struct emulator_counts {
  // Since the start.
  long launches, graph_launches, uploads, downloads, device_copies, memsets, waits, allocations;
  long uploaded_bytes, downloaded_bytes;
  // Now.
  long live_bytes, live_modules, live_pinned_bytes, live_streams, live_events, live_graphs, live_contexts;
};

// The instructions are those of the PTX, and count once for a warp.
struct emulator_profile {
  long most_blocks;  // to run of each launch, from the middles of equal shares
  long blocks, instructions, multiply_adds, barriers;
  long longest_warp;
};

void emulator_start_profile(long most_blocks);
void emulator_end_profile(emulator_profile* profile);
void emulator_read_counts(emulator_counts* counts);
void emulator_read_fault(char* message, size_t size);
void emulator_seed(unsigned long long seed);
}
