// Making the Map of one item, once for a whole block.
#pragma once

#include "map.cuh"

// A Frame is all that a guide is made from.
struct Frame {
  Array guide;
  Extent out;
  Sampling s;

  INLINE Axis<double, i64> source_axis(int a) const { return {s.source[a], s.padding, s.align_corners}; }
};

// A Plan lies in shared memory. The functions that fill it, and those that take the
// slow way, are not inlined, to keep their registers and their code out of the kernels.
template <class T, int Rank>
struct Plan {
  Frame frame;
  Map<T, Rank> map;
  ExactMap<Rank> exact;
};

// fold takes the units of both the output and the source into the matrix, and finds
// where that can be trusted, as kernels/internal/sampler/pixelmap.go does.
template <class T, int Rank>
INLINE void fold(Plan<T, Rank>& plan) {
  const auto& f = plan.frame;
  const auto& exact = plan.exact;
  auto& map = plan.map;
  double unit = 1, divisor = 1, travel = 0, reach = 0;
#pragma unroll 1
  for (int r = exact.divides ? 2 : Rank - 1; r >= 0; r--) {
    const Units<double> in = r < Rank ? exact.source[r] : Units<double>{1, 0};
    auto entry = [&](int c) {
      return exact.matrix[r][c] * in.scale + in.centre * (exact.divides ? exact.matrix[2][c] : c == Rank);
    };
    double shift = entry(Rank), steps[Rank], length = 0;
#pragma unroll
    for (int c = 0; c < Rank; c++) {
      steps[c] = entry(c) / exact.units[c].scale;
      shift -= exact.units[c].centre * steps[c], length += fabs(steps[c]) * f.out.length[c];
    }
    if (r == Rank) {  // a homography may come at any scale, and a power of two changes no digit
      int exponent;
      divisor = frexp(length + fabs(shift), &exponent), unit = ldexp(1.0, -exponent);
    } else {
      const double period = f.source_axis(r).period();
      if (period > 0 && !exact.divides && fabs(shift) < 0x1p40) shift -= period * trunc(shift / period);
      travel += length * unit, reach += (length + fabs(shift)) * unit;
    }
#pragma unroll
    for (int c = 0; c <= Rank; c++) map.folded[r][c] = (c < Rank ? steps[c] : shift) * unit;
  }
  const double least = sizeof(T) == 8 ? divisor * 0x1p-20 : fmax(divisor / 64, sqrt(reach / Rank * divisor) / 256);
  map.least_divisor = travel <= 0x1p34 * divisor && reach <= DBL_MAX && divisor <= 1 ? least : INFINITY;
}

// read_map is the work of one thread.
template <class T, int Rank>
__device__ __noinline__ void read_map(Plan<T, Rank>* plan, i64 n) {
  const Frame& f = plan->frame;
  auto& map = plan->map;
  auto& exact = plan->exact;
  auto entry = [&](int y, int x) {
    return f64::load(f.guide, n * f.guide.n + y * f.guide.step[1] + x * f.guide.step[0]);
  };
  auto set = [&](int y, int x, double value) { map.matrix[y][x] = exact.matrix[y][x] = value; };
  const bool keypoint = Rank == 2 && f.s.guide == Guide::keypoints;
  map.divides = exact.divides = f.s.projective;
#pragma unroll
  for (int a = 0; a < Rank; a++) {
    double length = f.out.length[a], span = f.s.align_corners && length > 1 ? length - 1 : length;
    Units<double> units = {keypoint ? f.s.patch_scale : span / 2, (length - 1) / 2};
    if (f.s.pixels && !keypoint) units = {1, 0};
    exact.units[a] = units, map.units[a] = {T(units.scale), T(units.centre)};
    exact.source[a] = source_units<double>(f.s, a);
  }
#pragma unroll 1
  for (int i = 0; i < 3 * (Rank + 1); i++) {
    int y = i / (Rank + 1), x = i % (Rank + 1);
    set(y, x, f.guide.data && !keypoint && (y < Rank || f.s.projective) ? entry(y, x) : 0);
  }
  if (keypoint) {
    double size = entry(0, 2), sine, cosine;
    sincospi(entry(0, 3) / 180, &sine, &cosine);
    map.size = size, map.sine = sine, map.cosine = cosine;
    set(0, 0, size * cosine), set(0, 1, -size * sine), set(0, 2, entry(0, 0));
    set(1, 0, size * sine), set(1, 1, size * cosine), set(1, 2, entry(0, 1));
  }
  fold(*plan);
}

// block_plan makes the Plan of item n once, for all threads of the block.
template <class T, int Rank>
INLINE Plan<T, Rank>& block_plan(const Frame& f, i64 n) {
  __shared__ Plan<T, Rank> plan;
  if (n != blockIdx.z) __syncthreads();  // the last item's may still be in use
  if (thread_id() == 0) plan.frame = f, read_map(&plan, n);
  __syncthreads();
  return plan;
}

// exact_point maps a position the slow way, to a landing near enough for T.
template <class T, int Rank>
__device__ __noinline__ Point<T, Rank> exact_point(const Plan<T, Rank>* plan, double x, double y, double z) {
  double position[Rank] = {x, y};
  if (Rank == 3) position[Rank - 1] = z;
  const auto exact = plan->exact.apply(position);
  Point<T, Rank> p;
#pragma unroll
  for (int a = 0; a < Rank; a++) {
    p.landing[a] = plan->frame.source_axis(a).position(exact.landing[a], {1, 0});
    p.from[a] = exact.from[a], p.to[a] = exact.to[a];
  }
  p.from[Rank] = p.weight = 1, p.divisor = exact.divisor;
  return p;
}
