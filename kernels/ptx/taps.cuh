// Locating: from a coordinate to the pixels that it reads, and their weights.
// kernels/ref/taps.go defines the rules.
#pragma once

#include <float.h>

#include "elements.cuh"

// The values are those of packages kernels and internal/check.
enum class Mode { bilinear, nearest, bicubic };
enum class Padding { zeros, border, reflection, wrap };
enum class Guide { grid, theta, keypoints };

struct Sampling {
  Guide guide;
  bool projective;
  Mode mode;
  Padding padding;
  bool align_corners, pixels, antialias;
  double fill;
  double patch_scale;  // output pixels in a keypoint's size
  i64 source[3];       // lengths along x, y and z
};

#define SAMPLING                                                                                                    \
  i64 guide_kind, i64 projective, i64 mode, i64 padding, i64 align_corners, i64 pixels, i64 antialias, double fill, \
      double patch_scale, i64 source_x, i64 source_y, i64 source_z
#define SAMPLING_OF             \
  (Sampling{Guide(guide_kind),  \
            projective != 0,    \
            Mode(mode),         \
            Padding(padding),   \
            align_corners != 0, \
            pixels != 0,        \
            antialias != 0,     \
            fill,               \
            patch_scale,        \
            {source_x, source_y, source_z}})

// A Units relates pixels to the caller's coordinates along one axis:
// pixel = coordinate * scale + centre.
template <class T>
struct Units {
  T scale, centre;
  T shift;  // 1 to measure from the coordinate -1, which rounds as the CPU and PyTorch do

  INLINE T finite_to_pixels(T x) const { return fma(x + shift, scale, centre - shift * scale); }
  INLINE T to_pixels(T x) const { return isinf(x) ? x : finite_to_pixels(x); }  // the scale may be 0
  INLINE T from_pixels(T x) const { return (x - centre) / scale; }
};

template <class T>
INLINE Units<T> source_units(const Sampling& s, int axis) {
  if (s.pixels) return {1, 0};
  T n = s.source[axis];
  return {(s.align_corners ? n - 1 : n) / 2, (n - 1) / 2, 1};
}

// An Axis is one axis of the source, with its padding.
template <class T, class Index>
struct Axis {
  Index length;
  Padding padding;
  bool align_corners;

  // Wrap takes two turns, so that even pixels stay even.
  INLINE Index period() const {
    return padding == Padding::reflection && align_corners ? max(2 * length - 2, Index(1)) : 2 * length;
  }

  // position returns a small position that reads the same as the coordinate, or NaN.
  INLINE T position(T coordinate, Units<T> units) const {
    T x = units.to_pixels(coordinate);
    if (padding == Padding::zeros || padding == Padding::border) return x < -4 ? -4 : x > length + 4 ? length + 4 : x;
    if (fabs(x) < period()) return x;
    if (!isfinite(coordinate)) return T(NAN);
    // float has too few digits for this, and even double can overflow.
    double far = Units<double>{units.scale, units.centre}.to_pixels(coordinate);
    return fmod(fmin(fmax(far, -DBL_MAX), DBL_MAX), double(period()));
  }

  // fold moves x into the source under Border and Reflection, and returns its slope.
  INLINE T fold(T& x) const {
    if (padding == Padding::zeros || padding == Padding::wrap) return 1;
    T slope = 1, last = length - 1;
    if (padding == Padding::reflection && length > 1) {
      T low = align_corners ? 0 : T(-0.5), high = last - low;
      for (; x < low || x > high; slope = -slope) x = 2 * (x < low ? low : high) - x;
    }
    if (x > 0 && x < last) return slope;
    x = x > 0 ? last : 0;
    return 0;
  }

  // index returns the pixel that a tap reads, or -1 for Fill.
  INLINE Index index(Index i) const {
    if (i >= 0 && i < length) return i;
    if (padding == Padding::zeros) return -1;
    if (padding == Padding::border) return i < 0 ? 0 : length - 1;
    Index turn = padding == Padding::wrap ? length : period();
#pragma unroll 1
    while (i < 0 || i >= turn) i += i < 0 ? turn : -turn;
    return i < length ? i : turn - i - !align_corners;
  }
};

// A Spot is a position along one axis, and the Width pixels round it.
template <class T, class Index, int Width>
struct Spot {
  T x, slope;  // x is NaN if the coordinate is no position
  Index index[Width];
};

// padded_spot is for positions near or past an edge. Most never come here, so
// all kernels share one copy.
template <int Width, class T, class Index>
__device__ __noinline__ Spot<T, Index, Width> padded_spot(T coordinate, Units<T> units, Axis<T, Index> axis,
                                                          bool nearest) {
  Spot<T, Index, Width> spot = {axis.position(coordinate, units), 1, {}};
  if (isnan(spot.x)) return spot;
  if (Width == 2) spot.slope = axis.fold(spot.x);
  if (nearest) spot.x = rint(spot.x);
#pragma unroll
  for (int k = 0; k < Width; k++) spot.index[k] = axis.index(Index(floor(spot.x)) + 1 - Width / 2 + k);
  return spot;
}

template <int Width, class T, class Index>
INLINE Spot<T, Index, Width> find_spot(T coordinate, Units<T> units, Axis<T, Index> axis, bool nearest) {
  T x = units.finite_to_pixels(coordinate);
  Spot<T, Index, Width> spot = {nearest ? rint(x) : x, 1, {}};
  if (!(spot.x > Width / 2 - 1 && spot.x < axis.length - Width / 2))
    return padded_spot<Width>(coordinate, units, axis, nearest);
#pragma unroll
  for (int k = 0; k < Width; k++) spot.index[k] = Index(spot.x) + 1 - Width / 2 + k;
  return spot;
}

// cubic gives Keys' weights for a position t past the second of four pixels.
template <class T>
INLINE void cubic(T t, T (&weight)[4], T (&slope)[4]) {
  constexpr T a = -0.75;
  T u = 1 - t;
  weight[0] = a * t * u * u, slope[0] = a * u * (1 - 3 * t);
  weight[1] = ((a + 2) * t - (a + 3)) * t * t + 1, slope[1] = (3 * (a + 2) * t - 2 * (a + 3)) * t;
  weight[2] = ((a + 2) * u - (a + 3)) * u * u + 1, slope[2] = (2 * (a + 3) - 3 * (a + 2) * u) * u;
  weight[3] = a * u * t * t, slope[3] = a * t * (3 * u - 1);
}

// Taps are what one position reads: Width pixels along each axis. Nearest is a
// Width of 2 whose second weight is 0.
template <class F, int Rank, int Width>
struct Taps {
  using T = typename F::Real;
  using Index = typename F::Index;

  bool lost;  // the position is NaN
  Index index[Rank][Width];
  T weight[Rank][Width];
  T slope[Rank][Width];  // d weight / d coordinate

  // With in_pixels the coordinates are converted already. The slopes are still in the caller's units.
  INLINE void locate(const T (&coordinates)[Rank], bool in_pixels, const Sampling& s) {
    const bool nearest = Width == 2 && s.mode == Mode::nearest;
    lost = false;
#pragma unroll
    for (int a = 0; a < Rank; a++) {
      const Units<T> units = source_units<T>(s, a);
      auto spot = find_spot<Width>(coordinates[a], in_pixels ? Units<T>{1, 0} : units,
                                   Axis<T, Index>{Index(s.source[a]), s.padding, s.align_corners}, nearest);
      if (isnan(spot.x)) lost = true, spot.x = 0;
      T left = floor(spot.x);
      if constexpr (Width == 2) {
        weight[a][0] = left + 1 - spot.x, slope[a][0] = -1;
        weight[a][1] = spot.x - left, slope[a][1] = 1;
      } else {
        cubic(spot.x - left, weight[a], slope[a]);
      }
#pragma unroll
      for (int k = 0; k < Width; k++)
        index[a][k] = spot.index[k], slope[a][k] *= nearest ? 0 : spot.slope * units.scale;
    }
  }

  struct Tap {
    Index pixel[Rank];
    bool inside;
    T weight, slope[Rank];
  };

  // Bilinear taps stay in registers. Bicubic has too many to write out in full.
  template <class Visit>
  INLINE void each(Visit visit) const {
    constexpr int rows = Rank == 2 ? Width : Width * Width;
#pragma unroll(Width == 2 ? rows : 1)
    for (int row = 0; row < rows; row++) {
#pragma unroll
      for (int column = 0; column < Width; column++) visit(tap({column, row % Width, row / Width}));
    }
  }

  INLINE Tap tap(const int (&k)[3]) const {
    Tap t;
    t.inside = true, t.weight = 1;
#pragma unroll
    for (int a = 0; a < Rank; a++) {
      t.pixel[a] = index[a][k[a]];
      t.inside &= t.pixel[a] >= 0;
      t.slope[a] = t.weight * slope[a][k[a]];
#pragma unroll
      for (int b = 0; b < a; b++) t.slope[b] *= weight[a][k[a]];
      t.weight *= weight[a][k[a]];
    }
    return t;
  }
};
