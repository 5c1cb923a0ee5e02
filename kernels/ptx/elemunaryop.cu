// The unary kernels that Gorgonia's CUDA machine calls by name but does not
// ship. They work in place.
#include "elementwise.cuh"

#define IN_PLACE(name, T, expression)  \
  KERNEL(name, T* values, i64 count) { \
    i64 i = element_id();              \
    if (i >= count) return;            \
    T x = values[i];                   \
    values[i] = expression;            \
  }

#define UNARY(name, expression) IN_PLACE(name##_f32, float, expression) IN_PLACE(name##_f64, double, expression)

UNARY(abs, fabs(x))
UNARY(sign, x > 0 ? 1 : x < 0 ? -1 : x)
UNARY(ceil, ceil(x))
UNARY(floor, floor(x))
UNARY(sin, sin(x))
UNARY(cos, cos(x))
UNARY(exp, exp(x))
UNARY(ln, log(x))
UNARY(log2, log2(x))
UNARY(neg, -x)
UNARY(square, x* x)
UNARY(sqrt, sqrt(x))
UNARY(inv, 1 / x)
UNARY(invSqrt, 1 / sqrt(x))
UNARY(cube, x* x* x)
UNARY(tanh, tanh(x))
UNARY(sigmoid, 1 / (1 + exp(-x)))
UNARY(log1p, log1p(x))
UNARY(expm1, expm1(x))
UNARY(softplus, (x > 0 ? x : 0) + log1p(exp(-fabs(x))))
