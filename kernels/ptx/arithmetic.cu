// The elementwise functions.
// All threads take the same case of each switch.
#include "formulas.cuh"

#define CASE(name, expression) \
  case formula(#name): return expression;

template <class T>
INLINE T apply(u32 function, T x) {
  switch (function) { UNARY_FORMULAS(CASE) }
  return NAN;
}

template <class T>
INLINE T apply(u32 function, T a, T b) {
  switch (function) { BINARY_FORMULAS(CASE) }
  return NAN;
}

// An operand's step is 1, or 0 if it is a scalar.
#define ARITHMETIC(T, F)                                                                                   \
  KERNEL(unary_##F, i64 count, i64 function, T* out, const T* x) {                                         \
    for_each_index(count, [&](i64 i) { out[i] = apply(u32(function), x[i]); });                            \
  }                                                                                                        \
  KERNEL(binary_##F, i64 count, i64 function, T* out, const T* a, i64 a_step, const T* b, i64 b_step) {    \
    for_each_index(count, [&](i64 i) { out[i] = apply(u32(function), a[i * a_step], b[i * b_step]); });    \
  }
ARITHMETIC(float, f32)
ARITHMETIC(double, f64)
