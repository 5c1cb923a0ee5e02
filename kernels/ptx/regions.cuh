// Where the samples of RoIAlign lie, with the very roundings of kernels/ref/roialign.go.
#pragma once

#include "common.cuh"

// The options and sizes of a call. A box is a position and a size, or with corners two positions.
struct Pooling {
  i64 boxes, per_item, batch, channels, in[3], out[3];
  bool corners, centred, unaligned;
  double scale;
  i64 samples;

  INLINE i64 bins() const { return out[0] * out[1] * out[2]; }
};

#define POOLING                                                                                                    \
  i64 count, i64 per_item, i64 batch, i64 channels, i64 in_x, i64 in_y, i64 in_z, i64 out_x, i64 out_y, i64 out_z, \
      i64 corners, i64 centred, i64 unaligned, double scale, i64 samples
#define POOLING_OF                                                                                           \
  Pooling {                                                                                                  \
    count, per_item, batch, channels, {in_x, in_y, in_z}, {out_x, out_y, out_z}, corners != 0, centred != 0, \
        unaligned != 0, scale, samples                                                                       \
  }

// Neither nvcc nor ptxas fuses these into a multiply-add.
INLINE float add_rn(float a, float b) { return __fadd_rn(a, b); }
INLINE double add_rn(double a, double b) { return __dadd_rn(a, b); }
INLINE float mul_rn(float a, float b) { return __fmul_rn(a, b); }
INLINE double mul_rn(double a, double b) { return __dmul_rn(a, b); }

// A SampleRun is the samples of a bin from first to last.
struct SampleRun {
  i64 first, last;

  // within narrows it to those whose origin + i*step may be from low to high, with some to spare.
  INLINE SampleRun within(double origin, double step, double low, double high) const {
    if (last - first < 8) return *this;
    if (step == 0) return origin < low - 1 || origin > high + 1 ? SampleRun{0, -1} : *this;
    const double a = (low - 1 - origin) / step, b = (high + 1 - origin) / step;
    const double from = fmax(double(first), floor(fmin(a, b)) - 1), to = fmin(double(last), fmax(a, b) + 1);
    return from <= to ? SampleRun{i64(from), i64(to)} : SampleRun{0, -1};
  }
};

// A Side is one axis of a box, in the source's pixels.
template <class R>
struct Side {
  R start, bin;
  i64 samples;
  bool lengthened;

  INLINE R bin_start(i64 i) const { return add_rn(start, mul_rn(R(i), bin)); }
  INLINE R sample(R from, i64 i) const { return add_rn(from, mul_rn(add_rn(R(i), R(0.5)), bin) / R(samples)); }
  INLINE double step() const { return double(bin) / samples; }
  INLINE SampleRun all() const { return {0, samples - 1}; }
  // How far a sample moves as the side grows from its start.
  INLINE R fraction(i64 in_bin, i64 bins, i64 i) const {
    return lengthened ? 0 : (R(in_bin) + (R(i) + R(0.5)) / R(samples)) / R(bins);
  }
};

// A Kind is upright boxes on images or in volumes, or rotated boxes.
template <int Rank, bool Rotated>
struct Kind {
  static constexpr int rank = Rank, numbers = 2 * Rank + Rotated;
  static constexpr bool rotated = Rotated;
};

// A Region is a box whose positions are computed in R.
template <class R, class K>
struct Region {
  Side<R> side[K::rank];
  R centre[2] = {}, sin = 0, cos = 1;  // the sides of a rotated box are relative to its centre
  bool is_nan = false, reads = true;
  double share = 1;  // of a sample in its bin

  template <class T>
  INLINE Region(const T (&number)[K::numbers], const Pooling& p) {
    if constexpr (K::rotated) {
      double s, c;
      sincospi(fmod(double(number[4]), 360.0) / 180, &s, &c);
      sin = s, cos = c, is_nan = s != s;
    }
#pragma unroll
    for (int a = 0; a < K::rank; a++) {
      const R shift = p.unaligned ? 0 : 0.5, first = number[a], second = number[K::rank + a];
      R start = add_rn(mul_rn(first, R(p.scale)), -shift), size = mul_rn(second, R(p.scale)), middle = 0;
      if constexpr (K::rotated) {
        middle = centre[a] = start, start = mul_rn(size, R(-0.5));
      } else if (p.corners) {
        size = add_rn(add_rn(size, -shift), -start);
      } else if (p.centred) {
        start = add_rn(start, mul_rn(size, R(-0.5)));
      }
      const bool lengthened = p.unaligned && size < 1;
      if (lengthened) size = 1;
      const R bin = size / R(p.out[a]);
      const double samples = p.samples ? double(p.samples) : ceil(double(bin));
      constexpr double most_samples = 1LL << 50;
      is_nan |= first != first || second != second;
      reads &= isfinite(fabs(middle) + fabs(start) + fabs(size)) && samples >= 1 && samples * p.out[a] <= most_samples;
      side[a] = {start, bin, reads ? i64(samples) : 0, lengthened};
      share /= samples;
    }
    reads &= !is_nan;
  }

  // each_line gives visit the lines of samples, along the first side, of a bin. It gets a
  // function that in turn gives its argument each sample's position and its number along each side.
  template <class F>
  INLINE void each_line(const i64 (&bin)[K::rank], const Pooling& p, F visit) const {
    R from[K::rank];
    SampleRun run[3] = {};
#pragma unroll
    for (int a = 0; a < K::rank; a++) {
      from[a] = side[a].bin_start(bin[a]), run[a] = side[a].all();
      if (!K::rotated && side[a].samples > 8) run[a] = run[a].within(from[a], side[a].step(), -1, p.in[a]);
    }
    if (K::rotated && side[1].samples > 8) {
      const double middle = (0.5 * p.in[1] - centre[1]) * cos - (0.5 * p.in[0] - centre[0]) * sin;
      const double reach = (0.5 * p.in[1] + 2) * fabs(cos) + (0.5 * p.in[0] + 2) * fabs(sin);
      run[1] = run[1].within(from[1], side[1].step(), middle - reach, middle + reach);
    }
    if (run[0].first > run[0].last) return;
#pragma unroll 1
    for (i64 k = run[2].first; k <= run[2].last; k++) {
#pragma unroll 1
      for (i64 j = run[1].first; j <= run[1].last; j++) {
        const R v = side[1].sample(from[1], j), v_sin = mul_rn(v, sin), v_cos = mul_rn(v, cos);
        R position[K::rank] = {0, v};
        i64 sample[K::rank] = {0, j};
        if constexpr (K::rank == 3) position[2] = side[2].sample(from[2], k), sample[2] = k;
        SampleRun line = run[0];
        if (K::rotated && side[0].samples > 8) {
          const double left = from[0], step = side[0].step();
          line = line.within(centre[0] + left * cos - v_sin, step * cos, -1, p.in[0])
                     .within(centre[1] + left * sin + v_cos, step * sin, -1, p.in[1]);
        }
        visit([&](auto visit_sample) {
#pragma unroll 1
          for (sample[0] = line.first; sample[0] <= line.last; sample[0]++) {
            const R u = position[0] = side[0].sample(from[0], sample[0]);
            if constexpr (K::rotated) {
              position[0] = add_rn(add_rn(mul_rn(u, cos), -v_sin), centre[0]);
              position[1] = add_rn(add_rn(mul_rn(u, sin), v_cos), centre[1]);
            }
            bool inside = true;
#pragma unroll
            for (int a = 0; a < K::rank; a++) inside &= position[a] >= -1 && position[a] <= R(p.in[a]);
            if (inside) visit_sample(position, sample);
          }
        });
      }
    }
  }
};

// A Cell is the pixels round a sample that is inside. A pixel past the edge has no weight and no slope.
template <class T, int Rank>
struct Cell {
  i64 offset = 0;
  T next[Rank];  // the weight of the second pixel
  bool sloped[Rank];

  template <class R>
  INLINE Cell(const R (&position)[Rank], const Pooling& p, const Array& source) {
#pragma unroll
    for (int a = 0; a < Rank; a++) {
      const R x = position[a], low = floor(x);
      sloped[a] = x > 0 && i64(low) < p.in[a] - 1;
      next[a] = sloped[a] ? x - low : 0;
      offset += (sloped[a] ? i64(low) : x > 0 ? p.in[a] - 1 : 0) * source.step[a];
    }
  }

  // each gives visit the offset of each pixel in the source, its weight, and that weight's slope along each axis.
  // The loop stays a loop, as its body is long.
  template <class F>
  INLINE void each(const Array& source, F visit) const {
#pragma unroll 1
    for (int corner = 0; corner < 1 << Rank; corner++) {
      i64 at = offset;
      T weight = 1, slope[Rank];
      bool inside = true;
#pragma unroll
      for (int a = 0; a < Rank; a++) {
        const bool second = corner >> a & 1;
        const T along = second ? next[a] : 1 - next[a];
        if (second) at += source.step[a], inside &= sloped[a];
        slope[a] = !sloped[a] ? 0 : second ? weight : -weight;
#pragma unroll
        for (int b = 0; b < a; b++) slope[b] *= along;
        weight *= along;
      }
      if (inside) visit(at, weight, slope);
    }
  }
};
