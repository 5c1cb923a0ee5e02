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

UNARY_FORMULAS(UNARY)
