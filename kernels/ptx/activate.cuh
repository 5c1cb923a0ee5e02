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

template <class T>
__device__ __noinline__ T curved(Activation activation, T x) {
  if (activation == Activation::gelu) return x * T(0.5) * (erf(x * T(0.70710678118654752)) + 1);
  if (activation == Activation::hard_swish) return x * fmin(fmax(x * T(1.0 / 6) + T(0.5), T(0)), T(1));
  return (activation == Activation::silu ? x : 1) * (1 / (1 + exp(-x)));
}
