// Products of batches of matrices, whose factors have any strides.
#include "multiply.cuh"

// The result is row-major. The batch lies along the grid's y.
template <class T>
INLINE void product(i64 batch, i64 rows, i64 columns, i64 inner, T* out, const Array& a, const Array& b) {
  for (i64 n = blockIdx.y; n < batch; n += gridDim.y) {
    multiply<T>(
        rows, columns, inner, [&](i64 i, i64 k) { return a.at<T>(n, i, k); },
        [&](i64 j) { return [&, j](i64 k) { return b.at<T>(n, k, j); }; },
        [&](i64 i, i64 j, T sum) { out[(n * rows + i) * columns + j] = sum; });
  }
}

#define PRODUCT(T, F)                                                                            \
  KERNEL(product_##F, i64 batch, i64 rows, i64 columns, i64 inner, T* out, ARRAY(a), ARRAY(b)) { \
    product(batch, rows, columns, inner, out, ARRAY_OF(a), ARRAY_OF(b));                         \
  }
PRODUCT(float, f32)
PRODUCT(double, f64)
