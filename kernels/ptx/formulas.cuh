// The elementwise functions, by the names that internal/graph/op/array/functions.go gives them.
#pragma once

#include "common.cuh"

// pow is long, so all its uses share it.
template <class T>
__device__ __noinline__ T power(T a, T b) {
  return pow(a, b);
}

// A launch names its function by this hash, as formulaOf does in that package.
__device__ constexpr u32 formula(const char* name, u32 hash = 2166136261u) {
  return *name ? formula(name + 1, (hash ^ *name) * 16777619u) : hash >> 1;
}

#define UNARY_FORMULAS(DEFINE)             \
  DEFINE(abs, fabs(x))                     \
  DEFINE(sign, x > 0 ? 1 : x < 0 ? -1 : x) \
  DEFINE(ceil, ceil(x))                    \
  DEFINE(floor, floor(x))                  \
  DEFINE(sin, sin(x))                      \
  DEFINE(cos, cos(x))                      \
  DEFINE(exp, exp(x))                      \
  DEFINE(ln, log(x))                       \
  DEFINE(log2, log2(x))                    \
  DEFINE(neg, -x)                          \
  DEFINE(square, (x * x))                  \
  DEFINE(sqrt, sqrt(x))                    \
  DEFINE(inv, 1 / x)                       \
  DEFINE(invSqrt, 1 / sqrt(x))             \
  DEFINE(cube, (x * x * x))                \
  DEFINE(tanh, tanh(x))                    \
  DEFINE(sigmoid, 1 / (1 + exp(-x)))       \
  DEFINE(log1p, log1p(x))                  \
  DEFINE(expm1, expm1(x))                  \
  DEFINE(softplus, (x > 0 ? x : 0) + log1p(exp(-fabs(x))))

#define BINARY_FORMULAS(DEFINE)        \
  DEFINE(add, a + b)                   \
  DEFINE(sub, a - b)                   \
  DEFINE(mul, (a * b))                 \
  DEFINE(div, a / b)                   \
  DEFINE(pow, power(a, b))             \
  DEFINE(min, a < b || a != a ? a : b) \
  DEFINE(max, a > b || a != a ? a : b) \
  DEFINE(lt, a < b)                    \
  DEFINE(gt, a > b)                    \
  DEFINE(lte, a <= b)                  \
  DEFINE(gte, a >= b)                  \
  DEFINE(eq, a == b)                   \
  DEFINE(ne, a != b)
