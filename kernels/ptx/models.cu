// The fused layers of package models, on row-major arrays.
#include "common.cuh"

// x and out are (rows, columns), and bias is (columns).
template <class T>
INLINE void bias_relu(const Extent& extent, T* out, const T* x, const T* bias, bool rectify) {
  for_each_cell(extent, [&](i64, i64 row, i64 column) {
    i64 i = row * extent.length[0] + column;
    T sum = x[i] + bias[column];
    out[i] = rectify && sum <= 0 ? 0 : sum;
  });
}

template <class T>
INLINE T through_relu(T gradient, T sum, bool rectify) {
  return gradient * (rectify && sum <= 0 ? 0 : 1);
}

template <class T>
INLINE void bias_relu_grad(const Extent& extent, T* d_x, const T* x, const T* bias, const T* d_out, bool rectify) {
  for_each_cell(extent, [&](i64, i64 row, i64 column) {
    i64 i = row * extent.length[0] + column;
    d_x[i] = through_relu(d_out[i], x[i] + bias[column], rectify);
  });
}

// A thread sums one column, so the order is fixed.
template <class T>
INLINE void bias_grad(i64 rows, i64 columns, T* d_bias, const T* x, const T* bias, const T* d_out, bool rectify) {
  i64 column = i64(blockIdx.x) * block_threads + threadIdx.x;
  if (column >= columns) return;
  T sum = 0;
  for (i64 i = column; i < rows * columns; i += columns) sum += through_relu(d_out[i], x[i] + bias[column], rectify);
  d_bias[column] = sum;
}

#define DENSE(T, F)                                                                                                  \
  KERNEL(bias_relu_##F, EXTENT, T* out, const T* x, const T* bias, i64 rectify) {                                    \
    bias_relu(EXTENT_OF, out, x, bias, rectify);                                                                     \
  }                                                                                                                  \
  KERNEL(bias_relu_grad_##F, EXTENT, T* d_x, const T* x, const T* bias, const T* d_out, i64 rectify) {               \
    bias_relu_grad(EXTENT_OF, d_x, x, bias, d_out, rectify);                                                         \
  }                                                                                                                  \
  KERNEL(bias_grad_##F, i64 rows, i64 columns, T* d_bias, const T* x, const T* bias, const T* d_out, i64 rectify) { \
    bias_grad(rows, columns, d_bias, x, bias, d_out, rectify);                                                       \
  }
DENSE(float, f32)
DENSE(double, f64)
