// The elementwise functions, and the step of AdamW.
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

// The formula is that of Adam in package internal/cpu/linalg, but a GPU needs no flushing. step
// holds Keep, Rate and Epsilon: in memory, so that a recorded launch serves every step.
template <class T>
INLINE void adam(i64 count, T* w, T* mean, T* square, const T* g, const double* step, const T* loss) {
  if (!isfinite(*loss)) return;
  const T keep = step[0], rate = step[1], epsilon = step[2];
  for_each_index(count, [&](i64 i) {
    const T m = mean[i] + T(0.1) * (g[i] - mean[i]), s = T(0.999) * square[i] + T(0.001) * (g[i] * g[i]);
    mean[i] = m, square[i] = s;
    w[i] = keep * w[i] - rate * (m / (sqrt(s) + epsilon));
  });
}

// An operand's step is 1, or 0 if it is a scalar.
#define ARITHMETIC(T, F)                                                                                   \
  KERNEL(unary_##F, i64 count, i64 function, T* out, const T* x) {                                         \
    for_each_index(count, [&](i64 i) { out[i] = apply(u32(function), x[i]); });                            \
  }                                                                                                        \
  KERNEL(binary_##F, i64 count, i64 function, T* out, const T* a, i64 a_step, const T* b, i64 b_step) {    \
    for_each_index(count, [&](i64 i) { out[i] = apply(u32(function), a[i * a_step], b[i * b_step]); });    \
  }                                                                                                        \
  KERNEL(adam_##F, i64 count, T* w, T* mean, T* square, const T* g, const double* step, const T* loss) {   \
    adam(count, w, mean, square, g, step, loss);                                                           \
  }
ARITHMETIC(float, f32)
ARITHMETIC(double, f64)
