// The smoothness penalty of a row-major field, and its gradient. A neighbour that is
// missing is the element itself, as on the CPU.
#include "common.cuh"

struct Field {
  i64 count, length[3];
  double weight[3];  // of a squared step along each axis

  // each_axis gives the weight and the neighbours of element i along x, y and z.
  template <class Visit>
  INLINE void each_axis(i64 i, Visit visit) const {
    i64 rest = i, stride = 1;
#pragma unroll
    for (int a = 0; a < 3; a++) {
      const i64 own = rest % length[a];
      visit(weight[a], own > 0 ? i - stride : i, own + 1 < length[a] ? i + stride : i);
      rest /= length[a], stride *= length[a];
    }
  }
};

// penalty leaves each block's part in sums, to be added in a fixed order.
template <class T>
INLINE void penalty(double* sums, const T* __restrict__ x, const Field& field) {
  double sum[1] = {};
  for_each_index(field.count, [&](i64 i) {
    T terms = 0;
    field.each_axis(i, [&](T weight, i64, i64 after) { terms += weight * (x[after] - x[i]) * (x[after] - x[i]); });
    sum[0] += terms;
  });
  block_sums(sum);
  if (thread_id() == 0) sums[blockIdx.x] = sum[0];
}

template <class T>
INLINE void gradient(T* __restrict__ d_x, const T* __restrict__ x, T d_penalty, const Field& field) {
  for_each_index(field.count, [&](i64 i) {
    T sum = 0;
    field.each_axis(i,
                    [&](T weight, i64 before, i64 after) { sum += weight * (x[i] - x[before] + (x[i] - x[after])); });
    d_x[i] = 2 * d_penalty * sum;
  });
}

#define FIELD i64 count, i64 width, i64 height, i64 depth, double across, double down, double back
#define FIELD_OF (Field{count, {width, height, depth}, {across, down, back}})

#define SMOOTHNESS(T, F)                                                                  \
  KERNEL(smoothness_##F, double* sums, const T* x, FIELD) { penalty(sums, x, FIELD_OF); } \
  KERNEL(smoothness_grad_##F, T* d_x, const T* x, const T* d_penalty, FIELD) { gradient(d_x, x, *d_penalty, FIELD_OF); }
SMOOTHNESS(float, f32)
SMOOTHNESS(double, f64)
