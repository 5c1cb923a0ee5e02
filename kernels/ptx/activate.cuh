// The one formula of a bias and an activation, which the convolution applies too.
#pragma once

#include "elements.cuh"

// activated multiplies what is negative by a slope. A slope of 0 is a ReLU.
template <class T>
INLINE T activated(T x, const T* bias, i64 channel, T slope) {
  if (bias) x += bias[channel];
  return x < 0 ? times(slope, x) : x;
}
