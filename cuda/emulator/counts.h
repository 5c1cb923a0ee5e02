// What tests can ask of the emulated driver. Package internal/testkit/emulator wraps it.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  long launches, blas_calls, uploads, downloads, device_copies, waits, allocations;  // since the start
  long live_bytes, live_modules;
} emulator_counts;

void emulator_read_counts(emulator_counts* counts);
void emulator_read_fault(char* message, size_t size);
void emulator_seed(unsigned long long seed);

#ifdef __cplusplus
}
#endif
