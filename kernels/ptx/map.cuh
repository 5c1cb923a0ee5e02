// A Map takes output pixels to source coordinates by a matrix, which is theta or
// is made from a keypoint. kernels/ref/guide.go defines the rules.
#pragma once

#include "taps.cuh"

constexpr double degree = 3.14159265358979323846 / 180;

template <class T, int Rank>
struct Map {
  T matrix[3][Rank + 1];  // an image's last row is used only by a homography
  T folded[3][Rank + 1];  // the same from pixels to pixels, on which halves stay halves
  Units<T> units[Rank];   // of the output
  int samples[Rank];      // of an output pixel, along each axis
  bool divides;
  T size, sine, cosine;  // of a keypoint

  // A Point is where an output position lands in the source, in pixels. The
  // gradients and AffineGrid take its way through the matrix too.
  struct Point {
    T landing[Rank];
    T from[Rank + 1], to[Rank], divisor;
  };

  // project multiplies by m, and returns what it has divided by.
  INLINE T project(T (&to)[Rank], const T (&m)[3][Rank + 1], const T* from) const {
    auto row = [&](int r) {
      T sum = m[r][Rank];
#pragma unroll
      for (int c = Rank - 1; c >= 0; c--) sum += m[r][c] * from[c];
      return sum;
    };
#pragma unroll
    for (int a = 0; a < Rank; a++) to[a] = row(a);
    if (Rank == 3 || !divides) return 1;
    const T divisor = row(2);
    to[0] /= divisor, to[1] /= divisor;
    return divisor;
  }

  INLINE Point apply(const T (&position)[Rank]) const {
    Point p;
    project(p.landing, folded, position);
#pragma unroll
    for (int a = 0; a < Rank; a++) p.from[a] = units[a].from_pixels(position[a]);
    p.from[Rank] = 1;
    p.divisor = project(p.to, matrix, p.from);
    return p;
  }

  INLINE int sample_count() const { return samples[0] * samples[1] * (Rank == 3 ? samples[Rank - 1] : 1); }

  // sample maps the k-th of the positions that are spread evenly over a pixel.
  template <class Index>
  INLINE Point sample(const Index (&pixel)[Rank], int k) const {
    T position[Rank];
#pragma unroll
    for (int a = 0; a < Rank; a++) {
      position[a] = pixel[a];
      if (samples[a] == 1) continue;
      position[a] += (k % samples[a] + T(0.5)) / samples[a] - T(0.5);
      k /= samples[a];
    }
    return apply(position);
  }
};

// A Frame is all that a Map is made from.
struct Frame {
  Array guide;
  Extent out;
  Sampling s;
};

// A Plan lies in shared memory. The functions that fill it are not inlined, to
// keep their registers and their code out of the kernels.
template <class T, int Rank>
struct Plan {
  Frame frame;
  Map<T, Rank> map;
  Map<double, Rank> exact;  // to count samples as the CPU counts them
};

// fold takes the units of both the output and the source into the matrix, as
// kernels/transform.go does.
template <class T, int Rank>
INLINE void fold(Plan<T, Rank>& plan) {
  const auto& exact = plan.exact;
#pragma unroll 1
  for (int r = 0; r < 3; r++) {
    const Units<double> in = r < Rank ? source_units<double>(plan.frame.s, r) : Units<double>{1, 0};
    auto entry = [&](int c) {
      const double own = exact.matrix[r][c], last = exact.divides ? exact.matrix[2][c] : c == Rank;
      return (isinf(own) ? own : own * in.scale) + in.centre * last;
    };
    double shift = entry(Rank);
#pragma unroll 1
    for (int c = 0; c < Rank; c++) {
      const double step = entry(c) / exact.units[c].scale;
      shift -= times(exact.units[c].centre, step);
      plan.map.folded[r][c] = plan.exact.folded[r][c] = step;
    }
    plan.map.folded[r][Rank] = plan.exact.folded[r][Rank] = shift;
  }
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
    map.samples[a] = 1;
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

// count_samples is the work of one warp. It measures how many source pixels an
// output pixel spans along each axis, at the output's four corners. Lane
// 8 * axis + 2 * corner + edge maps one edge of one such pixel.
template <class T, int Rank>
__device__ __noinline__ void count_samples(Plan<T, Rank>* plan) {
  auto& [f, map, exact] = *plan;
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
  constexpr double most = Rank == 2 ? 16 : 8;
  int count = endless ? most : fmin(fmax(ceil(sqrt(squares) - 1.0 / 16), 1.0), most);
  count = max(count, __shfl_xor_sync(whole_warp, count, 2));
  count = max(count, __shfl_xor_sync(whole_warp, count, 4));
  if (lane % 8 == 0 && axis < Rank) map.samples[axis] = count;
}

// block_map makes the Map of item n once, for all threads of the block.
template <class T, int Rank>
INLINE const Map<T, Rank>& block_map(const Frame& f, i64 n) {
  __shared__ Plan<T, Rank> plan;
  if (n != blockIdx.z) __syncthreads();  // the last item's may still be in use
  if (thread_id() == 0) plan.frame = f, read_map(&plan, n);
  __syncthreads();
  if (f.s.antialias) {
    if (thread_id() < warp_threads) count_samples(&plan);
    __syncthreads();
  }
  return plan.map;
}

// A MapGradient adds up one thread's share in the gradient of a Map's matrix.
template <class F, int Rank>
struct MapGradient {
  using T = typename F::Real;
  static constexpr int columns = Rank + 1;
  T sums[3 * columns] = {};

  // add takes the gradient with respect to p.to.
  INLINE void add(const Map<T, Rank>& map, const typename Map<T, Rank>::Point& p, const T (&gradient)[Rank]) {
    T rows[3] = {gradient[0], gradient[1], Rank == 3 ? gradient[Rank - 1] : 0};
    if (Rank == 2 && map.divides) {
      rows[0] = times(rows[0], 1 / p.divisor), rows[1] = times(rows[1], 1 / p.divisor);
      rows[2] = -times(rows[0], p.to[0]) - times(rows[1], p.to[1]);
    }
#pragma unroll
    for (int i = 0; i < 3 * columns; i++) sums[i] += rows[i / columns] * p.from[i % columns];
  }

  // flush sums over the block, and then takes one atomic for each element of d_guide.
  INLINE void flush(const Map<T, Rank>& map, Guide guide, const Array& d_guide, i64 n) {
    block_sums(sums);
    if (thread_id() != 0) return;
    auto add_to = [&](int y, int x, T value) {
      F::add(d_guide, n * d_guide.n + y * d_guide.step[1] + x * d_guide.step[0], value);
    };
    if (Rank == 2 && guide == Guide::keypoints) {
      T along = sums[0] + sums[4], across = sums[3] - sums[1];
      add_to(0, 0, sums[2]);
      add_to(0, 1, sums[5]);
      add_to(0, 2, map.cosine * along + map.sine * across);
      add_to(0, 3, (map.cosine * across - map.sine * along) * map.size * T(degree));
      return;
    }
#pragma unroll
    for (int i = 0; i < 3 * columns; i++) {
      if (i / columns < Rank || map.divides) add_to(i / columns, i % columns, sums[i]);
    }
  }
};
