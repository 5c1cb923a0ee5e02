// A guide is all that tells one sampler from another. All threads of a block make
// one together, for one item of the batch. It has:
//
//   source()            the item of the source that is read, or -1 for zeros
//   samples()           the number of samples of which each pixel is the mean
//   count(pixel)        how many are taken, since one may stand for several
//   sample(pixel, k)    one of those: a Point, whose weight says for how many it stands
//   locate(taps, point) its taps
//   backward(...)       takes the gradient of its coordinates to the guide's own array
//   flush(d_guide)      ends that, in all threads together
#pragma once

#include "plan.cuh"

constexpr float far_flow = 0x1p14f;

// far_displaced adds a flow so great that float would lose the pixel, which shows if the source repeats.
__device__ __noinline__ inline double far_displaced(double flow, double pixel, Axis<double, i64> axis) {
  return axis.position(flow + pixel, {1, 0});
}

// ByGrid looks coordinates up, in a grid or in a flow.
template <class F, int Rank>
struct ByGrid {
  using T = typename F::Real;
  using Pixel = typename F::Index[Rank];
  struct Point {
    T to[Rank];
    static constexpr T weight = 1;
  };

  const Frame& frame;
  i64 n;

  INLINE ByGrid(const Frame& frame, i64 n) : frame(frame), n(n) {}

  INLINE i64 source() const { return n; }
  INLINE double samples() const { return 1; }
  INLINE i64 count(const Pixel&) const { return 1; }

  INLINE Point sample(const Pixel& pixel, i64) const {
    Point p;
#pragma unroll
    for (int a = 0; a < Rank; a++) p.to[a] = F::load(frame.guide, frame.guide.element(n, a, pixel));
    if (frame.s.guide != Guide::flow) return p;
#pragma unroll
    for (int a = 0; a < Rank; a++) {
      const bool far = sizeof(T) == 4 && fabs(p.to[a]) >= far_flow;
      p.to[a] = far ? T(far_displaced(p.to[a], pixel[a], frame.source_axis(a))) : p.to[a] + pixel[a];
    }
    return p;
  }

  template <class Taps>
  INLINE void locate(Taps& taps, const Point& p) const {
    taps.locate(p.to, false, frame.s);
  }

  INLINE void backward(const Array& d_grid, const Pixel& pixel, const Point&, const T (&gradient)[Rank]) {
    bool adds = (d_grid.n == 0 && frame.out.batch > 1) || frame.s.continues;  // a shared grid was cleared
#pragma unroll
    for (int a = 0; a < Rank; a++) {
      const i64 offset = d_grid.element(n, a, pixel);
      adds ? F::add(d_grid, offset, gradient[a]) : F::store(d_grid, offset, gradient[a]);
    }
  }

  INLINE void flush(const Array&) {}
};

// ByMap computes coordinates.
template <class F, int Rank>
struct ByMap {
  using T = typename F::Real;
  using Pixel = typename F::Index[Rank];
  using Point = ::Point<T, Rank>;

  const Plan<T, Rank>& plan;
  const Sampling& s;
  i64 n;
  MapGradient<F, Rank> sum;

  INLINE ByMap(const Frame& frame, i64 n) : plan(block_plan<T, Rank>(frame, n)), s(frame.s), n(n) {}

  INLINE i64 source() const { return n; }
  INLINE double samples() const { return 1; }
  INLINE i64 count(const Pixel&) const { return 1; }

  INLINE Point sample(const Pixel& pixel, i64) const {
    T position[Rank];
#pragma unroll
    for (int a = 0; a < Rank; a++) position[a] = pixel[a];
    Point p;
    if (plan.map.apply(p, position)) return p;
    return exact_point(&plan, pixel[0], pixel[1], pixel[Rank - 1]);
  }

  template <class Taps>
  INLINE void locate(Taps& taps, const Point& p) const {
    taps.locate(p.landing, true, s);
  }
  INLINE void backward(const Array&, const Pixel&, const Point& p, const T (&gradient)[Rank]) {
    sum.add(plan.map, p, gradient);
  }
  INLINE void flush(const Array& d_guide) { sum.flush(plan.map, s.guide, d_guide, n); }
};

// SAMPLERS defines a family's kernels for each guide, width of taps and rank,
// with names such as warp_linear2_f32. Patches runs the warp kernels, and Displace those of grid_sample.
#define SAMPLERS(DEFINE, F) SAMPLERS_BY(DEFINE, grid_sample, ByGrid, F) SAMPLERS_BY(DEFINE, warp, ByMap, F)
#define SAMPLERS_BY(DEFINE, op, By, F) \
  DEFINE(op, linear2_##F, By, F, 2, 2) \
  DEFINE(op, linear3_##F, By, F, 3, 2) \
  DEFINE(op, cubic2_##F, By, F, 2, 4)  \
  DEFINE(op, cubic3_##F, By, F, 3, 4)
#define SAMPLERS_OF_RANK(DEFINE, op, By, F, Rank) \
  DEFINE(op, linear##Rank##_##F, By, F, Rank, 2) DEFINE(op, cubic##Rank##_##F, By, F, Rank, 4)
