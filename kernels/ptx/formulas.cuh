// The elementwise functions, by the names that internal/graph/op/array/functions.go gives them.
#pragma once

#include "common.cuh"

// A launch names its function by this hash, as formulaOf does in that package.
__device__ constexpr u32 formula(const char* name, u32 hash = 2166136261u) {
  return *name ? formula(name + 1, (hash ^ *name) * 16777619u) : hash >> 1;
}

// All threads take the same case.
template <class T>
INLINE T apply(u32 function, T a, T b) {
  switch (function) {
    case formula("abs"): return fabs(a);
    case formula("sign"): return a > 0 ? 1 : a < 0 ? -1 : a;
    case formula("neg"): return -a;
    case formula("floor"): return floor(a);
    case formula("sqrt"): return sqrt(a);
    case formula("sin"): return sin(a);
    case formula("cos"): return cos(a);
    case formula("exp"): return exp(a);
    case formula("expm1"): return expm1(a);
    case formula("ln"): return log(a);
    case formula("log2"): return log2(a);
    case formula("tanh"): return tanh(a);
    case formula("erf"): return erf(a);
    case formula("sigmoid"): return 1 / (1 + exp(-a));
    case formula("add"): return a + b;
    case formula("sub"): return a - b;
    case formula("mul"): return a * b;
    case formula("div"): return a / b;
    case formula("pow"): return pow(a, b);
    case formula("fmod"): return fmod(a, b);
    case formula("least"): return a < b || a != a ? a : b;
    case formula("greatest"): return a > b || a != a ? a : b;
    case formula("lt"): return a < b;
    case formula("lte"): return a <= b;
    case formula("eq"): return a == b;
    case formula("keep"): return a == 0 ? 0 : b;
    case formula("prelu"): return a < 0 ? a * b : a;
  }
  return NAN;
}
