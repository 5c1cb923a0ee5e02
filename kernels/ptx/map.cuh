// A Map takes output pixels to source coordinates by a matrix, which is theta or
// is made from a keypoint. kernels/ref/warp.go and patches.go define the rules.
#pragma once

#include "taps.cuh"

constexpr double degree = 3.14159265358979323846 / 180;

// A Point is where a sample lands in the source, in pixels. The gradients and
// AffineGrid take its way through the matrix too.
template <class T, int Rank>
struct Point {
  T landing[Rank];
  T from[Rank + 1], to[Rank], divisor;
  T weight;  // how many of its pixel's samples it stands for
};

template <class T, int Rank>
struct Map {
  T matrix[3][Rank + 1];              // an image's last row is used only by a homography
  alignas(16) T folded[3][Rank + 1];  // the same from pixels to pixels, on which halves stay halves
  Units<T> units[Rank];               // of the output
  bool divides;
  T least_divisor;       // of the folded matrix at which T is accurate enough; may be infinite
  T size, sine, cosine;  // of a keypoint

  // project multiplies by m, and returns what it has divided by.
  INLINE T project(T (&to)[Rank], const T (&m)[3][Rank + 1], const T* from, bool projective) const {
    auto row = [&](int r) {
      T sum = m[r][Rank];
#pragma unroll
      for (int c = Rank - 1; c >= 0; c--) sum += m[r][c] * from[c];
      return sum;
    };
#pragma unroll
    for (int a = 0; a < Rank; a++) to[a] = row(a);
    if (Rank == 3 || !projective) return 1;
    const T divisor = row(2);
    to[0] /= divisor, to[1] /= divisor;
    return divisor;
  }

  // apply maps a position, and reports whether the result can be trusted.
  INLINE bool apply(Point<T, Rank>& p, const T (&position)[Rank]) const { return apply(p, position, divides); }

  INLINE bool apply(Point<T, Rank>& p, const T (&position)[Rank], bool projective) const {
#pragma unroll
    for (int a = 0; a < Rank; a++) p.from[a] = units[a].from_pixels(position[a]);
    p.from[Rank] = p.weight = 1;
    p.divisor = project(p.to, matrix, p.from, projective);
    return fabs(project(p.landing, folded, position, projective)) > least_divisor;
  }
};

// An ExactMap is the slow way, for what a Map cannot do: horizons, and entries that
// are huge or not finite. It rounds as the reference does.
template <int Rank>
struct ExactMap {
  double matrix[3][Rank + 1];
  Units<double> units[Rank], source[Rank];
  bool divides;

  INLINE Point<double, Rank> apply(const double (&position)[Rank]) const {
    Point<double, Rank> p;
#pragma unroll
    for (int a = 0; a < Rank; a++) p.from[a] = units[a].from_pixels(position[a]);
    auto row = [&](int r) {
      double sum = 0;
#pragma unroll
      for (int c = 0; c < Rank; c++) sum = __dadd_rn(sum, __dmul_rn(matrix[r][c], p.from[c]));
      return sum + matrix[r][Rank];
    };
    p.from[Rank] = p.weight = p.divisor = 1;
#pragma unroll
    for (int a = 0; a < Rank; a++) p.to[a] = row(a);
    if (Rank == 2 && divides) {
      p.divisor = row(2);
      const bool on_horizon = p.divisor == 0 && (p.to[0] != 0 || p.to[1] != 0);
#pragma unroll
      for (int a = 0; a < 2; a++) p.to[a] = on_horizon ? (p.to[a] == 0 ? 1 : p.to[a]) * INFINITY : p.to[a] / p.divisor;
    }
#pragma unroll
    for (int a = 0; a < Rank; a++) p.landing[a] = far_to_pixels(p.to[a], source[a]);
    return p;
  }
};

// A MapGradient adds up one thread's share in the gradient of a Map's matrix.
template <class F, int Rank>
struct MapGradient {
  using T = typename F::Real;
  static constexpr int columns = Rank + 1;
  T sums[3 * columns] = {};

  // add takes the gradient with respect to p.to.
  INLINE void add(const Map<T, Rank>& map, const Point<T, Rank>& p, const T (&gradient)[Rank]) {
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
    auto add_at = [&](int y, int x, T value) {
      F::add(d_guide, n * d_guide.n + y * d_guide.step[1] + x * d_guide.step[0], value);
    };
    if (Rank == 2 && guide == Guide::keypoints) {
      T along = sums[0] + sums[4], across = sums[3] - sums[1];
      add_at(0, 0, sums[2]);
      add_at(0, 1, sums[5]);
      add_at(0, 2, map.cosine * along + map.sine * across);
      add_at(0, 3, (map.cosine * across - map.sine * along) * map.size * T(degree));
      return;
    }
#pragma unroll
    for (int i = 0; i < 3 * columns; i++) {
      if (i / columns < Rank || map.divides) add_at(i / columns, i % columns, sums[i]);
    }
  }
};
