// The binary kernels that Gorgonia's CUDA machine calls by name but does not
// ship. In a name, v is a tensor and s a scalar. The result replaces the first
// operand, or the second where only that is a tensor.
#include "elementwise.cuh"

#define FORM(name, T, result, left, right, expression) \
  KERNEL(name, T* first, T* second, i64 count) {       \
    i64 i = element_id();                              \
    if (i >= count) return;                            \
    T a = first[left], b = second[right];              \
    result[i] = expression;                            \
  }

#define FORMS(name, T, F, expression)              \
  FORM(name##_vv_##F, T, first, i, i, expression)  \
  FORM(name##_vs_##F, T, first, i, 0, expression)  \
  FORM(name##_sv_##F, T, second, 0, i, expression) \
  FORM(name##_ss_##F, T, first, 0, 0, expression)

#define BINARY(name, expression) FORMS(name, float, f32, expression) FORMS(name, double, f64, expression)

BINARY_FORMULAS(BINARY)
