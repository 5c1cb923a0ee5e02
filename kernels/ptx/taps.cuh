// Locating: from a coordinate to the pixels that it reads, and their weights.
// kernels/ref/taps.go defines the rules.
#pragma once

#include <float.h>

#include "elements.cuh"

// internal/device/sample.go lists the values in the same order, and refuses others.
// A switch on one names every case, and a test finds a missing one.
enum class Mode { bilinear, nearest, bicubic, nearest_half_up };
enum class Padding { zeros, border, reflection, wrap };
enum class Guide { grid, theta, keypoints, flow };

struct Sampling {
  Guide guide;
  bool projective;
  Mode mode;
  Padding padding;
  bool align_corners, pixels;
  // A launch has a Fill for each of 4 channels, and any more share the last. One with more
  // values than that is repeated, and then adds to the gradient that the others have left.
  bool has_fill, continues;
  double fills[4];
  double patch_scale;  // output pixels in a keypoint's size
  i64 source[3];       // lengths along x, y and z

  // fill_term returns a channel's Fill times a weight, of which 0 hides it.
  template <class T>
  INLINE T fill_term(T weight, int c) const {
    if (weight == 0) return 0;
    return weight * T(c == 0 ? fills[0] : c == 1 ? fills[1] : c == 2 ? fills[2] : fills[3]);
  }
};

#define SAMPLING                                                                                                     \
  i64 guide_kind, i64 projective, i64 mode, i64 padding, i64 align_corners, i64 pixels, i64 has_fill, i64 continues, \
      double fill_0, double fill_1, double fill_2, double fill_3, double patch_scale, i64 source_x, i64 source_y,    \
      i64 source_z
#define SAMPLING_OF                           \
  (Sampling{Guide(guide_kind),                \
            projective != 0,                  \
            Mode(mode),                       \
            Padding(padding),                 \
            align_corners != 0,               \
            pixels != 0,                      \
            has_fill != 0,                    \
            continues != 0,                   \
            {fill_0, fill_1, fill_2, fill_3}, \
            patch_scale,                      \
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

// far_to_pixels keeps a finite coordinate finite, though even double can overflow.
INLINE double far_to_pixels(double x, Units<double> units) {
  return isfinite(x) ? fmin(fmax(__dadd_rn(__dmul_rn(x, units.scale), units.centre), -DBL_MAX), DBL_MAX) : x;
}

// whole_turns_off brings a finite x within a whole number of 0, by multiples of that and
// without rounding. It takes far fewer registers than fmod, whose sign it may not have.
INLINE double whole_turns_off(double x, double period) {
#pragma unroll 1
  while (fabs(x) >= period) x = fma(-trunc(x / period), period, x);
  return x;
}

// No tap of a position further than this from the source lies in it.
constexpr int margin = 4;

INLINE bool is_nearest(Mode mode) { return mode == Mode::nearest || mode == Mode::nearest_half_up; }

// snap moves a position to the pixel that a nearest mode takes.
template <class T>
INLINE T snap(T x, Mode mode) {
  switch (mode) {
    case Mode::nearest: return rint(x);
    case Mode::nearest_half_up: return floor(x) + (x - floor(x) >= T(0.5));
    case Mode::bilinear:
    case Mode::bicubic: break;
  }
  return x;
}

// An Axis is one axis of the source, with its padding.
template <class T, class Index>
struct Axis {
  Index length;
  Padding padding;
  bool align_corners;

  // period is 0 if the padding is the same however far out. Wrap takes two turns,
  // so that even pixels stay even.
  INLINE Index period() const {
    switch (padding) {
      case Padding::zeros:
      case Padding::border: break;
      case Padding::reflection: return align_corners ? max(2 * length - 2, Index(1)) : 2 * length;
      case Padding::wrap: return 2 * length;
    }
    return 0;
  }

  // position returns a small position that reads the same as the coordinate, or NaN.
  INLINE T position(T coordinate, Units<T> units) const {
    T x = units.to_pixels(coordinate);
    if (period() == 0) return x < -margin ? -margin : x > length + margin ? length + margin : x;
    if (fabs(x) < period()) return x;
    if (!isfinite(coordinate)) return T(NAN);
    // float has too few digits for this.
    return whole_turns_off(far_to_pixels(coordinate, {units.scale, units.centre}), period());
  }

  // fold moves x into the source under Border and Reflection, and returns its slope.
  INLINE T fold(T& x) const {
    T slope = 1, last = length - 1;
    switch (padding) {
      case Padding::zeros:
      case Padding::wrap: return 1;
      case Padding::border: break;
      case Padding::reflection:
        const T low = align_corners ? 0 : T(-0.5), high = last - low;
        for (; length > 1 && (x < low || x > high); slope = -slope) x = 2 * (x < low ? low : high) - x;
    }
    if (x > 0 && x < last) return slope;
    x = x > 0 ? last : 0;
    return 0;
  }

  // index returns the pixel that a tap reads, or -1 for Fill.
  INLINE Index index(Index i) const {
    if (i >= 0 && i < length) return i;
    Index turn = length;
    switch (padding) {
      case Padding::zeros: return -1;
      case Padding::border: return i < 0 ? 0 : length - 1;
      case Padding::reflection: turn = period();
      case Padding::wrap: break;
    }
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
                                                          Mode mode) {
  Spot<T, Index, Width> spot = {axis.position(coordinate, units), 1, {}};
  if (isnan(spot.x)) return spot;
  if (mode == Mode::nearest_half_up) spot.x = snap(spot.x, mode);  // before it is padded
  if (Width == 2) spot.slope = axis.fold(spot.x), spot.x = snap(spot.x, mode);
#pragma unroll
  for (int k = 0; k < Width; k++) spot.index[k] = axis.index(Index(floor(spot.x)) + 1 - Width / 2 + k);
  // Where all taps are one pixel, their slopes cancel but for a rounding, which a horizon would magnify.
  if (Width == 4 && axis.period() == 0 && spot.index[1] >= 0 && (spot.x < -1 || spot.x >= axis.length)) spot.slope = 0;
  return spot;
}

template <int Width, class T, class Index>
INLINE Spot<T, Index, Width> find_spot(T coordinate, Units<T> units, Axis<T, Index> axis, Mode mode) {
  T x = units.finite_to_pixels(coordinate);
  Spot<T, Index, Width> spot = {Width == 2 ? snap(x, mode) : x, 1, {}};
  if (!(spot.x > Width / 2 - 1 && spot.x < axis.length - Width / 2))
    return padded_spot<Width>(coordinate, units, axis, mode);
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

  bool is_nan;  // the position
  Index index[Rank][Width];
  T weight[Rank][Width];
  T slope[Rank][Width];            // d weight / d coordinate
  T outside, outside_slope[Rank];  // the weight of Fill: that of all taps outside the source

  // With in_pixels the coordinates are converted already. The slopes are still in the caller's units.
  INLINE void locate(const T (&coordinates)[Rank], bool in_pixels, const Sampling& s) {
    const bool nearest = Width == 2 && is_nearest(s.mode);
    is_nan = false;
#pragma unroll
    for (int a = 0; a < Rank; a++) {
      const Units<T> units = source_units<T>(s, a);
      auto spot = find_spot<Width>(coordinates[a], in_pixels ? Units<T>{1, 0} : units,
                                   Axis<T, Index>{Index(s.source[a]), s.padding, s.align_corners}, s.mode);
      if (isnan(spot.x)) is_nan = true, spot.x = 0;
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
    weigh_fill(s.has_fill);
  }

  // weigh_fill takes the outside as one tap, so that an infinite Fill does not meet
  // itself with both signs.
  INLINE void weigh_fill(bool needed) {
    outside = 0;
#pragma unroll
    for (int a = 0; a < Rank; a++) outside_slope[a] = 0;
    if (!needed) return;
    T inside = 1, inside_slope[Rank];
#pragma unroll
    for (int a = 0; a < Rank; a++) {
      T sum = 1, sum_slope = 0;
      if (index[a][0] < 0 || index[a][Width - 1] < 0) {
        sum = 0;
#pragma unroll
        for (int k = 0; k < Width; k++) {
          if (index[a][k] >= 0) sum += weight[a][k], sum_slope += slope[a][k];
        }
      }
      inside_slope[a] = inside * sum_slope;
#pragma unroll
      for (int b = 0; b < a; b++) inside_slope[b] *= sum;
      inside *= sum;
    }
    outside = 1 - inside;
#pragma unroll
    for (int a = 0; a < Rank; a++) outside_slope[a] = -inside_slope[a];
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
