// Walking an array of any rank by one index.
#pragma once

#include "divisor.cuh"

// Axes are up to four axes of an array, the fastest first. Unused ones have length 1.
struct Axes {
  static constexpr int most = 4;
  struct {
    Divisor by;
    i64 stride;
  } axis[most];

  INLINE i64 count() const { return axis[0].by.length * axis[1].by.length * axis[2].by.length * axis[3].by.length; }

  // offset gives the place of element i, dividing only while an axis is left.
  INLINE i64 offset(i64 i) const {
    i64 at = 0;
#pragma unroll
    for (int a = 0; a < most; a++) {
      if (a == most - 1 || i < axis[a].by.length) return at + i * axis[a].stride;
      at += axis[a].by.take(i) * axis[a].stride;
    }
    return at;
  }
};

#define AXIS(a) DIVISOR(a), i64 a##_stride
#define AXIS_OF(a) {DIVISOR_OF(a), a##_stride}
#define AXES(a) AXIS(a##_0), AXIS(a##_1), AXIS(a##_2), AXIS(a##_3)
#define AXES_OF(a)                                                   \
  Axes {                                                             \
    {                                                                \
      AXIS_OF(a##_0), AXIS_OF(a##_1), AXIS_OF(a##_2), AXIS_OF(a##_3) \
    }                                                                \
  }
