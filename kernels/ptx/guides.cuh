// The two ways in which a sampler finds its coordinates. Each serves one item of
// the batch, and takes the coordinates' gradients back to its own array.
#pragma once

#include "map.cuh"

// ByGrid looks coordinates up.
template <class F, int Rank>
struct ByGrid {
  using T = typename F::Real;
  using Pixel = typename F::Index[Rank];
  struct Point {
    T to[Rank];
  };

  const Frame& frame;
  i64 n;

  INLINE ByGrid(const Frame& frame, i64 n) : frame(frame), n(n) {}

  INLINE int sample_count() const { return 1; }

  INLINE Point sample(const Pixel& pixel, int) const {
    Point p;
#pragma unroll
    for (int a = 0; a < Rank; a++) p.to[a] = F::load(frame.guide, frame.guide.element(n, a, pixel));
    return p;
  }

  template <class Taps>
  INLINE void locate(Taps& taps, const Point& p) const {
    taps.locate(p.to, false, frame.s);
  }

  INLINE void backward(const Array& d_grid, const Pixel& pixel, const Point&, const T (&gradient)[Rank]) {
    bool shared = d_grid.n == 0 && frame.out.batch > 1;  // then it was cleared
#pragma unroll
    for (int a = 0; a < Rank; a++) {
      const i64 offset = d_grid.element(n, a, pixel);
      shared ? F::add(d_grid, offset, gradient[a]) : F::store(d_grid, offset, gradient[a]);
    }
  }

  INLINE void flush(const Array&) {}
};

// ByMap computes coordinates. All threads of a block make and flush it together.
template <class F, int Rank>
struct ByMap {
  using T = typename F::Real;
  using Pixel = typename F::Index[Rank];
  using Point = typename Map<T, Rank>::Point;

  const Map<T, Rank>& map;
  const Sampling& s;
  i64 n;
  MapGradient<F, Rank> sum;

  INLINE ByMap(const Frame& frame, i64 n) : map(block_map<T, Rank>(frame, n)), s(frame.s), n(n) {}

  INLINE int sample_count() const { return map.sample_count(); }
  INLINE Point sample(const Pixel& pixel, int k) const { return map.sample(pixel, k); }
  template <class Taps>
  INLINE void locate(Taps& taps, const Point& p) const {
    taps.locate(p.landing, true, s);
  }
  INLINE void backward(const Array&, const Pixel&, const Point& p, const T (&gradient)[Rank]) {
    sum.add(map, p, gradient);
  }
  INLINE void flush(const Array& d_guide) { sum.flush(map, s.guide, d_guide, n); }
};

// SAMPLERS defines a family's kernels for each guide, width of taps and rank,
// with names such as warp_linear2_f32. Patches runs the warp kernels.
#define SAMPLERS(DEFINE, F) SAMPLERS_BY(DEFINE, grid_sample, ByGrid, F) SAMPLERS_BY(DEFINE, warp, ByMap, F)
#define SAMPLERS_BY(DEFINE, op, By, F) \
  DEFINE(op, linear2_##F, By, F, 2, 2) \
  DEFINE(op, linear3_##F, By, F, 3, 2) \
  DEFINE(op, cubic2_##F, By, F, 2, 4)  \
  DEFINE(op, cubic3_##F, By, F, 3, 4)
