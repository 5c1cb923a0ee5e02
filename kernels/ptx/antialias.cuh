// Warp and Patches with Antialias. They have kernels of their own, which keeps the
// registers of the others few. kernels/ref/antialias.go defines the rules.
#pragma once

#include "sample.cuh"
#include "sample_grad.cuh"

// A pixel of more samples than this takes the slow way, which skips those outside.
constexpr int most_plain_samples = 1024;

// Samples say how each pixel of an item is sampled. They lie in shared memory.
template <int Rank>
struct Samples {
  int along[Rank];
  double total;
  // Moving along an axis changes nothing before low or after high, in output pixels,
  // so one sample can stand for all that lie there.
  double low[Rank], high[Rank];

  // A Range is the samples of a pixel, along one axis, that lie between low and high.
  // One more stands for those before it, if there are any, and one for those after.
  struct Range {
    int from, to, all;
    INLINE int count() const { return (from > 0) + (to - from) + (to < all); }
  };

  INLINE Range range(int axis, double pixel) const {
    if (total <= most_plain_samples) return {0, along[axis], along[axis]};
    const double n = along[axis];
    auto before = [&](double x) { return int(fmin(fmax(ceil((x - pixel + 0.5) * n - 0.5), 0.0), n)); };
    return {before(low[axis]), before(high[axis]), along[axis]};
  }
};

// is_unturned reports whether the map is affine, and takes each axis of the output
// along an axis of the source that no other takes.
template <int Rank>
INLINE bool is_unturned(const ExactMap<Rank>& exact) {
  u32 rows = 0, columns = 0;
#pragma unroll 1
  for (int i = 0; i < 3 * Rank; i++) {
    const int r = i / Rank, c = i % Rank;
    if (exact.matrix[r][c] == 0) continue;
    if (r == Rank || rows >> r & 1 || columns >> c & 1) return false;
    rows |= 1 << r, columns |= 1 << c;
  }
  return true;
}

// find_source sets the box of the output beyond which no tap of an unturned map lies in the source.
template <int Rank>
INLINE void find_source(Samples<Rank>& samples, const ExactMap<Rank>& exact, const Sampling& s) {
  const double zero[Rank] = {};
  const auto origin = exact.apply(zero);
#pragma unroll 1
  for (int c = 0; c < Rank; c++) {
    double unit[Rank];
#pragma unroll
    for (int a = 0; a < Rank; a++) unit[a] = a == c;
    const auto next = exact.apply(unit);
#pragma unroll
    for (int r = 0; r < Rank; r++) {
      const double start = origin.landing[r], step = next.landing[r] - start;
      if (!(fabs(step) > 0)) continue;
      const double from = (-margin - start) / step, to = (s.source[r] + margin - start) / step;
      samples.low[c] = fmin(from, to), samples.high[c] = fmax(from, to);
    }
  }
}

// count_samples is the work of one warp, and follows kernels/ref/antialias.go. It
// measures how many source pixels an output pixel spans along each axis, at the
// output's four corners. Lane 8 * axis + 2 * corner + edge maps one edge of one such pixel.
template <class T, int Rank>
__device__ __noinline__ void count_samples(Samples<Rank>* samples, const Plan<T, Rank>* plan) {
  const auto& [f, map, exact] = *plan;
  const int lane = lane_id(), axis = lane / 8;
  double position[Rank], squares = 0;
#pragma unroll
  for (int a = 0; a < Rank; a++) {
    position[a] = a < 2 && (lane >> (a + 1) & 1) ? f.out.length[a] - 1 : 0;
    if (a == axis) position[a] += lane % 2 - 0.5;
  }
  const auto point = exact.apply(position);
  bool endless = false;  // which counts even beside a NaN
#pragma unroll
  for (int a = 0; a < Rank; a++) {
    double gap = __shfl_xor_sync(whole_warp, point.landing[a], 1) - point.landing[a];
    squares += gap * gap, endless |= isinf(gap);
  }
  double count = endless ? INFINITY : fmax(ceil(sqrt(squares) - 1.0 / 16), 1.0);
  count = fmax(count, __shfl_xor_sync(whole_warp, count, 2));
  count = fmax(count, __shfl_xor_sync(whole_warp, count, 4));
  double wanted[Rank], longest = 1, all = 1, resized = 1, in = 1, out = 1;
#pragma unroll
  for (int a = 0; a < Rank; a++) {
    wanted[a] = __shfl_sync(whole_warp, count, 8 * a);
    longest = fmax(longest, wanted[a]), all *= wanted[a];
    resized *= fmax(double(f.s.source[a]) / f.out.length[a], 1.0);
    in *= f.s.source[a], out *= f.out.length[a];
  }
  if (lane != 0) return;
#pragma unroll
  for (int a = 0; a < Rank; a++) samples->low[a] = -INFINITY, samples->high[a] = INFINITY;
  double affordable = fmax(8 * resized, Rank == 2 ? 256.0 : 512.0);
  if (longest > 0x1p30) {
    affordable = 0;
  } else if (is_unturned(exact) && f.source_axis(0).period() == 0) {
    find_source(*samples, exact, f.s), affordable = INFINITY;
  } else if (is_unturned(exact)) {
    affordable = fmax(affordable, fmin(8 * in, 0x1p24 / out));
  }
  samples->total = 1;
#pragma unroll
  for (int a = 0; a < Rank; a++) {
    samples->along[a] = all <= affordable ? wanted[a] : fmin(wanted[a], Rank == 2 ? 16.0 : 8.0);
    samples->total *= samples->along[a];
  }
}

// exact_sample maps, the slow way, the k-th of the samples that a pixel's ranges count.
template <class T, int Rank>
__device__ __noinline__ Point<T, Rank> exact_sample(const Samples<Rank>* samples, const Plan<T, Rank>* plan, double x,
                                                    double y, double z, i64 k) {
  double position[3] = {x, y, z}, weight = 1;
#pragma unroll
  for (int a = 0; a < Rank; a++) {
    const auto r = samples->range(a, position[a]);
    double number = r.from + k % r.count() - (r.from > 0);
    k /= r.count();
    if (number < r.from) number = (r.from - 1) / 2.0, weight *= r.from;
    if (number >= r.to) number = (r.to + (r.all - 1.0)) / 2, weight *= r.all - r.to;
    position[a] += (number + 0.5) / r.all - 0.5;
  }
  auto p = exact_point(plan, position[0], position[1], position[2]);
  p.weight = weight;
  return p;
}

// ByMeans is ByMap with samples spread evenly over each pixel.
template <class F, int Rank>
struct ByMeans : ByMap<F, Rank> {
  using T = typename F::Real;
  using Pixel = typename F::Index[Rank];

  const Samples<Rank>& spread;

  INLINE ByMeans(const Frame& frame, i64 n) : ByMap<F, Rank>(frame, n), spread(block_samples(this->plan)) {}

  static INLINE const Samples<Rank>& block_samples(const Plan<T, Rank>& plan) {
    __shared__ Samples<Rank> samples;
    if (thread_id() < warp_threads) count_samples(&samples, &plan);
    __syncthreads();
    return samples;
  }

  INLINE double samples() const { return spread.total; }

  INLINE i64 count(const Pixel& pixel) const {
    i64 count = 1;
#pragma unroll
    for (int a = 0; a < Rank; a++) count *= spread.range(a, pixel[a]).count();
    return count;
  }

  INLINE Point<T, Rank> sample(const Pixel& pixel, i64 k) const {
    if (spread.total <= most_plain_samples) {
      T position[Rank];
      int rest = k;
#pragma unroll
      for (int a = 0; a < Rank; a++) {
        const int n = spread.along[a];
        position[a] = pixel[a] + ((rest % n + T(0.5)) / n - T(0.5)), rest /= n;
      }
      Point<T, Rank> p;
      if (this->plan.map.apply(p, position)) return p;
    }
    return exact_sample(&spread, &this->plan, pixel[0], pixel[1], pixel[Rank - 1], k);
  }
};
