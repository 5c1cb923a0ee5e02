// Ways to hold the compiler to few registers and short address arithmetic.
#pragma once

#include "common.cuh"

// A lean kernel takes so few registers that a multiprocessor holds this many of its blocks.
#ifdef __CUDACC__
#define LEAN_KERNEL(blocks, name, ...) KERNEL(__launch_bounds__(block_threads, blocks) name, __VA_ARGS__)
#else
#define LEAN_KERNEL(blocks, name, ...) KERNEL(name, __VA_ARGS__)
#endif

// kept hides from the compiler how a value was computed. That would otherwise compute it
// anew at each use, and an address in 64 bits, to save a register.
INLINE int kept(int value) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(value));
#endif
  return value;
}

// ahead is p + count, kept likewise.
template <class E, class Count>
INLINE E* ahead(E* p, Count count) {
#ifdef __CUDA_ARCH__
  size_t address = __cvta_generic_to_global(p + count);
  asm volatile("" : "+l"(address));
  return static_cast<E*>(__cvta_global_to_generic(address));
#else
  return p + count;
#endif
}
