// Gorgonia's elementwise ops as our own machine runs them, and the step of AdamW.
// All threads take the same case of each switch.
#include "formulas.cuh"

#define NAME(name, expression) name,
enum class Unary { UNARY_FORMULAS(NAME) };
enum class Binary { BINARY_FORMULAS(NAME) };

template <class T>
INLINE T apply(Unary function, T x) {
#define UNARY_CASE(name, expression) \
  case Unary::name: return expression;
  switch (function) { UNARY_FORMULAS(UNARY_CASE) }
  return NAN;
}

template <class T>
INLINE T apply(Binary function, T a, T b) {
#define BINARY_CASE(name, expression) \
  case Binary::name: return expression;
  switch (function) { BINARY_FORMULAS(BINARY_CASE) }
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
    for_each_index(count, [&](i64 i) { out[i] = apply(Unary(function), x[i]); });                          \
  }                                                                                                        \
  KERNEL(binary_##F, i64 count, i64 function, T* out, const T* a, i64 a_step, const T* b, i64 b_step) {    \
    for_each_index(count, [&](i64 i) { out[i] = apply(Binary(function), a[i * a_step], b[i * b_step]); }); \
  }                                                                                                        \
  KERNEL(adam_##F, i64 count, T* w, T* mean, T* square, const T* g, const double* step, const T* loss) {   \
    adam(count, w, mean, square, g, step, loss);                                                           \
  }
ARITHMETIC(float, f32)
ARITHMETIC(double, f64)
