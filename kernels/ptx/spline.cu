// The grid of a thin-plate spline, and its gradient. Package internal/cpu/spline explains the terms.
//
// The terms cancel, so all arithmetic is in double. Coefficients are (items, terms, 2). Sums
// are taken in a fixed order, with no atomics.
#include "common.cuh"

// A thread finds each term once for so many items of the batch. internal/device has it too.
constexpr int group_items = 4;

struct Spline {
  i64 controls, width, pixels;
  double first_x, step_x, first_y, step_y;
  const double* places;  // of the controls, as x, y

  INLINE i64 terms() const { return controls + 3; }
  INLINE double x(i64 pixel) const { return first_x + pixel % width * step_x; }
  INLINE double y(i64 pixel) const { return first_y + pixel / width * step_y; }

  INLINE double term(i64 j, double x, double y) const {
    if (j >= controls) return j == controls ? 1 : j == controls + 1 ? x : y;
    const double dx = x - places[2 * j], dy = y - places[2 * j + 1], squared = dx * dx + dy * dy;
    return squared > 0 ? squared * log(squared) / 2 : 0;
  }
};
#define SPLINE                                                                                       \
  i64 controls, i64 width, i64 pixels, double first_x, double step_x, double first_y, double step_y, \
      const double *places
#define SPLINE_OF \
  Spline { controls, width, pixels, first_x, step_x, first_y, step_y, places }

// mix multiplies each item's pairs by a matrix with any strides: the solution, or its transpose.
// The input is the sum of several parts, which lie one after another.
template <class Out, class In>
INLINE void mix(i64 items, i64 rows, i64 columns, i64 parts, Out* out, const In* in, const double* matrix, i64 row_step,
                i64 column_step) {
  for_each_index(items * rows * 2, [&](i64 i) {
    const double* row = matrix + i / 2 % rows * row_step;
    double sum = 0;
#pragma unroll 1
    for (i64 part = 0; part < parts; part++) {
      const In* pairs = in + (part * items + i / 2 / rows) * columns * 2 + i % 2;
#pragma unroll 1
      for (i64 k = 0; k < columns; k++) sum += row[k * column_step] * pairs[2 * k];
    }
    out[i] = Out(sum);
  });
}

// Groups of items lie along the grid's y.
template <class T>
INLINE void spline_grid(const Spline& s, i64 items, T* grid, const double* coefficients) {
  for (i64 first = i64(blockIdx.y) * group_items; first < items; first += i64(gridDim.y) * group_items) {
    for_each_index(s.pixels, [&](i64 pixel) {
      const double x = s.x(pixel), y = s.y(pixel);
      double sums[2 * group_items] = {};
#pragma unroll 1
      for (i64 j = 0; j < s.terms(); j++) {
        const double term = s.term(j, x, y);
#pragma unroll
        for (int i = 0; i < 2 * group_items; i++)
          if (first + i / 2 < items) sums[i] += term * coefficients[((first + i / 2) * s.terms() + j) * 2 + i % 2];
      }
#pragma unroll
      for (int i = 0; i < 2 * group_items; i++)
        if (first + i / 2 < items) grid[((first + i / 2) * s.pixels + pixel) * 2 + i % 2] = T(sums[i]);
    });
  }
}

// A block sums one term over one part of the pixels. partial is (parts, items, terms, 2).
template <class T>
INLINE void spline_sums(const Spline& s, i64 items, double* partial, const T* d_grid) {
  const i64 j = blockIdx.x % s.terms(), part = blockIdx.x / s.terms(), parts = gridDim.x / s.terms();
  for (i64 first = i64(blockIdx.y) * group_items; first < items; first += i64(gridDim.y) * group_items) {
    double sums[2 * group_items] = {};
#pragma unroll 1
    for (i64 pixel = part * block_threads + threadIdx.x; pixel < s.pixels; pixel += parts * block_threads) {
      const double term = s.term(j, s.x(pixel), s.y(pixel));
#pragma unroll
      for (int i = 0; i < 2 * group_items; i++)
        if (first + i / 2 < items) sums[i] += term * d_grid[((first + i / 2) * s.pixels + pixel) * 2 + i % 2];
    }
    block_sums(sums);
#pragma unroll
    for (int i = 0; i < 2 * group_items; i++)
      if (threadIdx.x == 0 && first + i / 2 < items)
        partial[((part * items + first + i / 2) * s.terms() + j) * 2 + i % 2] = sums[i];
  }
}

#define SPLINES(T, F)                                                                                    \
  KERNEL(spline_coefficients_##F, i64 items, i64 controls, double* coefficients, const T* points,        \
         const double* solution) {                                                                       \
    mix(items, controls + 3, controls, 1, coefficients, points, solution, controls, 1);                  \
  }                                                                                                      \
  KERNEL(spline_grid_##F, SPLINE, i64 items, T* grid, const double* coefficients) {                      \
    spline_grid(SPLINE_OF, items, grid, coefficients);                                                   \
  }                                                                                                      \
  KERNEL(spline_sums_##F, SPLINE, i64 items, double* partial, const T* d_grid) {                         \
    spline_sums(SPLINE_OF, items, partial, d_grid);                                                      \
  }                                                                                                      \
  KERNEL(spline_points_grad_##F, i64 items, i64 controls, i64 parts, T* d_points, const double* partial, \
         const double* solution) {                                                                       \
    mix(items, controls, controls + 3, parts, d_points, partial, solution, 1, controls);                 \
  }
SPLINES(float, f32)
SPLINES(double, f64)
