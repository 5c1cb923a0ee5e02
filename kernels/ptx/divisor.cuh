// Dividing by a length that the host knows. A GPU has no instruction for it, and takes
// about 20 others; this takes 3.
#pragma once

#include "common.cuh"

// internal/device/divisor.go makes a Divisor.
struct Divisor {
  i64 length;
  u64 inverse;  // a factor in the low word, and a shift in the high

  // quotient takes a number from 0 on.
  INLINE int quotient(int n) const { return __umulhi(2 * u32(n), u32(inverse)) >> u32(inverse >> 32); }
  INLINE i64 quotient(i64 n) const { return n >> 31 == 0 ? quotient(int(n)) : n / length; }

  // take returns the remainder, and leaves the quotient in n.
  template <class Index>
  INLINE Index take(Index& n) const {
    const Index whole = n;
    n = quotient(n);
    return whole - n * Index(length);
  }
};

#define DIVISOR(a) i64 a, u64 a##_inverse
#define DIVISOR_OF(a) \
  Divisor { a, a##_inverse }
