// Dividing by a length that the host knows. A GPU has no instruction for it, and takes
// about 20 others; this takes 3.
#pragma once

#include "common.cuh"

// A Divisor is Divisor in package internal/device.
struct Divisor {
  i64 length;
  u64 inverse;  // 2^63 / length + 1

  // quotient takes a number from 0 on.
  INLINE int quotient(int n) const {
    const u32 twice = 2 * u32(n);
    return (u64(twice) * u32(inverse >> 32) + (u64(twice) * u32(inverse) >> 32)) >> 32;
  }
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
