// Walking an array of any rank by one index.
#pragma once

#include "common.cuh"

// Axes are up to four axes of an array, the fastest first. Unused ones have length 1.
struct Axes {
  static constexpr int most = 4;
  i64 length[most], stride[most];

  INLINE i64 count() const { return length[0] * length[1] * length[2] * length[3]; }

  // offset gives the place of element i, dividing only while an axis is left.
  INLINE i64 offset(i64 i) const {
    i64 at = 0;
#pragma unroll
    for (int axis = 0; axis < most; axis++) {
      if (axis == most - 1 || i < length[axis]) return at + i * stride[axis];
      i64 rest = i / length[axis];
      at += (i - rest * length[axis]) * stride[axis];
      i = rest;
    }
    return at;
  }
};

#define AXES(a) i64 a##_n0, i64 a##_n1, i64 a##_n2, i64 a##_n3, i64 a##_s0, i64 a##_s1, i64 a##_s2, i64 a##_s3
#define AXES_OF(a)                                                       \
  Axes {                                                                 \
    {a##_n0, a##_n1, a##_n2, a##_n3}, { a##_s0, a##_s1, a##_s2, a##_s3 } \
  }
