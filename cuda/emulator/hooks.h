// What a kernel compiled for the host calls in the emulated driver.
#pragma once

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)

namespace emulator {

struct Dim {
  unsigned x, y, z;
};

enum class Parameter { pointer, integer, real };

// A Body runs one thread of a kernel, given its parameters.
using Body = void (*)(const uint64_t* words);

void add_kernel(const char* name, const Parameter* parameters, size_t count, Body body);

[[gnu::const]] Dim thread_index();
[[gnu::const]] Dim block_index();
[[gnu::const]] Dim block_size();
[[gnu::const]] Dim grid_size();
[[gnu::const]] unsigned lane();

void barrier(int line);
uint64_t shuffle(unsigned mask, uint64_t value, unsigned from);
unsigned ballot(unsigned mask, bool vote);
void check_atomic(const void* address, size_t size);

}  // namespace emulator

#pragma GCC visibility pop
