// The one formula of a bias and an activation, which the convolution applies too.
#pragma once

#include "elements.cuh"

// activated multiplies what is negative by a slope. A slope of 0 is a ReLU.
template <class T>
INLINE T activated(T x, const T* bias, i64 channel, T slope) {
  if (bias) x += bias[channel];
  return x < 0 ? times(slope, x) : x;
}

// The values are those of Activation in package internal/device.
enum class Activation { none, sigmoid, silu, hard_swish, gelu };

// A full division is a call, which takes registers. This is within 2 units in the last place.
INLINE float quick_inverse(float x) { return __fdividef(1, x); }
INLINE double quick_inverse(double x) { return 1 / x; }

template <class T>
INLINE T curved(Activation activation, T x) {
  if (activation == Activation::gelu) return x * T(0.5) * (erf(x * T(0.70710678118654752)) + 1);
  if (activation == Activation::hard_swish) return x * fmin(fmax(x * T(1.0 / 6) + T(0.5), T(0)), T(1));
  return (activation == Activation::silu ? x : 1) * quick_inverse(1 + exp(-x));
}
