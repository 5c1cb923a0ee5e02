// Sums and maxima over any axes. Terms are combined in double and
// in a fixed order, so every run gives the same bits.
#include "axes.cuh"

// The values are those of Fold in package internal/device.
enum class Fold { sum, max };

INLINE double combine(Fold fold, double a, double b) {
  if (fold != Fold::max) return a + b;
  return a > b || a != a ? a : b;  // NaN wins
}

// A block folds `across` results at once, and gives each block_threads / across threads.
// Neighbouring threads take neighbouring addresses: along the results if those are
// adjacent in x, and else along the terms. The grid's y cuts the terms into parts, each
// of which gets its own row of out.
template <class Out, class T>
INLINE void fold_axes(Fold fold, Out* out, const T* x, const Axes& kept, const Axes& folded, int across,
                      double divisor) {
  __shared__ double partial[block_threads];
  const int along = block_threads / across, gap = kept.axis[0].stride == 1 ? across : 1;
  const int own = gap == 1 ? threadIdx.x / along : threadIdx.x % across, turn = threadIdx.x / gap % along;
  const i64 results = kept.count(), terms = folded.count();
  for (i64 first = i64(blockIdx.x) * across; first < results; first += i64(gridDim.x) * across) {
    const i64 result = first + own;
    double total = fold == Fold::max ? -INFINITY : 0;
    if (result < results) {
      const T* from = x + kept.offset(result);
      constexpr int together = 4;  // loads in flight
      const i64 step = i64(gridDim.y) * along;
#pragma unroll 1
      for (i64 k = i64(blockIdx.y) * along + turn; k < terms; k += together * step) {
        T values[together];
#pragma unroll
        for (int i = 0; i < together; i++) values[i] = k + i * step < terms ? from[folded.offset(k + i * step)] : 0;
#pragma unroll
        for (int i = 0; i < together; i++) {
          if (k + i * step < terms) total = combine(fold, total, values[i]);
        }
      }
    }
    for (int half = along / 2; half > 0; half /= 2) {
      if (turn >= half && turn < 2 * half) partial[threadIdx.x] = total;
      __syncthreads();
      if (turn < half) total = combine(fold, total, partial[threadIdx.x + half * gap]);
    }
    if (turn == 0 && result < results) out[blockIdx.y * results + result] = total / divisor;
    __syncthreads();
  }
}

#define FOLD(name, Out, T)                                                                                            \
  KERNEL(name, i64 fold, Out* out, const T* x, AXES(kept), AXES(folded), i64 across, double divisor) { \
    fold_axes(Fold(fold), out, x, AXES_OF(kept), AXES_OF(folded), across, divisor);                             \
  }
FOLD(fold_f32_f32, float, float)
FOLD(fold_f32_f64, double, float)
FOLD(fold_f64_f32, float, double)
FOLD(fold_f64_f64, double, double)
