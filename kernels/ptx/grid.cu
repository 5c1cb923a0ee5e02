// AffineGrid and its gradient.
#include "guides.cuh"

template <class F, int Rank>
INLINE void affine_grid(const Array& grid, const Frame& frame) {
  using Index = typename F::Index;
  const bool in_source = frame.s.source[0] > 0;  // for WarpPositions
  for_each_item(frame.out, [&](i64 n) {
    const ByMap<F, Rank> theta(frame, n);
    for_each_pixel<Rank, Index>(frame.out, [&](const Index(&pixel)[Rank], bool live) {
      if (!live) return;
      auto point = theta.sample(pixel, 0);
#pragma unroll
      for (int a = 0; a < Rank; a++)
        F::store(grid, grid.element(n, a, pixel), in_source ? point.landing[a] : point.to[a]);
    });
  });
}

template <class F, int Rank>
INLINE void affine_grid_grad(const Array& d_theta, const Array& d_grid, const Frame& frame) {
  using Index = typename F::Index;
  const Frame gradients{d_grid, frame.out, frame.s};
  for_each_item(frame.out, [&](i64 n) {
    ByMap<F, Rank> theta(frame, n);
    for_each_pixel<Rank, Index>(frame.out, [&](const Index(&pixel)[Rank], bool live) {
      if (live)
        theta.backward(d_theta, pixel, theta.sample(pixel, 0), ByGrid<F, Rank>(gradients, n).sample(pixel, 0).to);
    });
    theta.flush(d_theta);
  });
}

// An affine gradient does not depend on theta, which may then be null.
#define GRIDS(F, Rank)                                                                                         \
  KERNEL(affine_grid_##Rank##_##F, EXTENT, ARRAY(grid), ARRAY(theta), SAMPLING) {                              \
    affine_grid<F, Rank>(ARRAY_OF(grid), {ARRAY_OF(theta), EXTENT_OF, SAMPLING_OF});                           \
  }                                                                                                            \
  KERNEL(affine_grid_grad_##Rank##_##F, EXTENT, ARRAY(d_theta), ARRAY(d_grid), ARRAY(theta), SAMPLING) {       \
    affine_grid_grad<F, Rank>(ARRAY_OF(d_theta), ARRAY_OF(d_grid), {ARRAY_OF(theta), EXTENT_OF, SAMPLING_OF}); \
  }
GRIDS(f32, 2)
GRIDS(f32, 3)
GRIDS(f64, 2)
GRIDS(f64, 3)
