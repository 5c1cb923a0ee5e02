// Ways to hold the compiler to few registers and short address arithmetic.
#pragma once

#include "common.cuh"

// A lean kernel takes so few registers that a multiprocessor holds this many of its blocks.
#define LEAN_KERNEL(blocks, name, ...) KERNEL(__launch_bounds__(block_threads, blocks) name, __VA_ARGS__)

// kept hides from the compiler how a value was computed. That would otherwise compute it
// anew at each use, and an address in 64 bits, to save a register.
INLINE int kept(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

// ahead is p + count, kept likewise.
template <class E, class Count>
INLINE E* ahead(E* p, Count count) {
  size_t address = __cvta_generic_to_global(p + count);
  asm volatile("" : "+l"(address));
  return static_cast<E*>(__cvta_global_to_generic(address));
}
