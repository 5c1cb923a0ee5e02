// The IoU of rotated boxes and the weight of soft NMS. They follow internal/cpu/iou
// step by step, which explains them, and give the same bits.
#pragma once

#include "common.cuh"

// Neither nvcc nor ptxas fuses these into a multiply-add.
INLINE float plus(float a, float b) { return __fadd_rn(a, b); }
INLINE double plus(double a, double b) { return __dadd_rn(a, b); }
INLINE float product(float a, float b) { return __fmul_rn(a, b); }
INLINE double product(double a, double b) { return __dmul_rn(a, b); }

namespace unfused {

// A Real is a double whose every operation is rounded by itself.
struct Real {
  double value;

  Real() = default;
  INLINE Real(double value) : value(value) {}
};

INLINE Real operator-(Real a) { return -a.value; }
INLINE Real operator+(Real a, Real b) { return plus(a.value, b.value); }
INLINE Real operator-(Real a, Real b) { return plus(a.value, -b.value); }
INLINE Real operator*(Real a, Real b) { return product(a.value, b.value); }
INLINE Real operator/(Real a, Real b) { return a.value / b.value; }
INLINE bool operator==(Real a, Real b) { return a.value == b.value; }
INLINE bool operator!=(Real a, Real b) { return a.value != b.value; }
INLINE bool operator<(Real a, Real b) { return a.value < b.value; }
INLINE bool operator>=(Real a, Real b) { return a.value >= b.value; }
INLINE Real magnitude(Real a) { return fabs(a.value); }
INLINE Real lesser(Real a, Real b) { return fmin(a.value, b.value); }
INLINE Real greater(Real a, Real b) { return fmax(a.value, b.value); }
INLINE Real clamp(Real x, Real half) { return lesser(greater(x, -half), half); }

template <int N>
constexpr double factorial = N * factorial<N - 1>;
template <>
constexpr double factorial<0> = 1;

template <int First, int Last, int Step>
INLINE Real series(Real x) {
  constexpr double coefficient = 1 / factorial<First>;
  if constexpr (First == Last) {
    return coefficient;
  } else {
    return series<First + Step, Last, Step>(x) * x + coefficient;
  }
}

INLINE double gaussian(Real iou, Real sigma) {
  constexpr double log2e = 0x1.71547652b82fep0, ln2_high = 0x1.62e42fp-1, ln2_low = 0x1.df473de6af279p-26;
  const Real x = -iou * iou / sigma;
  if (x < -708.0) return 0;
  const Real k = floor((x * log2e + 0.5).value);
  const u64 bits = u64(i64(k.value) + 1023) << 52;
  double power;
  memcpy(&power, &bits, sizeof power);
  return (series<0, 13, 1>(x - k * ln2_high - k * ln2_low) * power).value;
}

// modulo_half_turn is fmod(degrees, 180) by subtractions, which are all exact.
INLINE Real modulo_half_turn(Real degrees) {
  Real rest = magnitude(degrees), step = 180.0;
  while (rest * 0.5 >= step) step = step * 2.0;
  for (; step >= 180.0; step = step * 0.5) {
    if (rest >= step) rest = rest - step;
  }
  return degrees < 0.0 ? -rest : rest;
}

struct Rotated {
  Real left, top, right, bottom, area;
  Real x, y, half_width, half_height, sin, cos;

  static INLINE Rotated of(Real x, Real y, Real width, Real height, Real degrees) {
    constexpr double radians = 0x1.1df46a2529d39p-6;
    Real w = magnitude(width) * 0.5, h = magnitude(height) * 0.5;
    if (!(w < 0x1p499 && h < 0x1p499) || !isfinite(degrees.value)) return {};
    degrees = modulo_half_turn(degrees);
    while (degrees >= 45.0 || degrees < -45.0) {
      const Real other = w;
      degrees = degrees + (degrees < 0.0 ? 90.0 : -90.0), w = h, h = other;
    }
    const Real t = degrees * radians, sin = t * series<1, 17, 2>(-t * t), cos = series<0, 18, 2>(-t * t);
    const Real across = reach(x, w * cos + h * magnitude(sin)), down = reach(y, h * cos + w * magnitude(sin));
    const Rotated r = {x - across, y - down, x + across, y + down, (w + w) * (h + h), x, y, w, h, sin, cos};
    return r.area != 0.0 && isfinite((r.right - r.left + (r.bottom - r.top)).value) ? r : Rotated{};
  }

  static INLINE Real reach(Real centre, Real exact) { return exact + (magnitude(centre) + exact) * 0x1p-48; }

  INLINE double iou(const Rotated& o) const {
    const Real width = lesser(right, o.right) - greater(left, o.left);
    const Real height = lesser(bottom, o.bottom) - greater(top, o.top);
    if (0.0 >= width || 0.0 >= height) return 0;
    const bool swap = o.before(*this);
    const Rotated first = swap ? o : *this, second = swap ? *this : o;
    const Real inter = lesser(lesser(first.intersect(second), first.area), width * height);
    return 0.0 >= inter ? 0 : (inter / (area + o.area - inter)).value;
  }

  INLINE bool before(const Rotated& o) const {
    if (area != o.area) return area < o.area;
    if (x != o.x) return x < o.x;
    if (y != o.y) return y < o.y;
    return sin != o.sin ? sin < o.sin : half_width < o.half_width;
  }

  INLINE Real intersect(const Rotated& o) const {
    const Real w = half_width, h = half_height;
    const Real cx = (o.x - x) * cos + (o.y - y) * sin, cy = (o.y - y) * cos + (x - o.x) * sin;
    const Real s = cos * o.sin + -sin * o.cos, c = cos * o.cos + sin * o.sin;
    if (s == 0.0) return shared(w, cx, o.half_width) * shared(h, cy, o.half_height);
    const Real ux = c * o.half_width, uy = s * o.half_width, vx = -s * o.half_height, vy = c * o.half_height;
    if (magnitude(cx) >= w + magnitude(ux) + magnitude(vx) || magnitude(cy) >= h + magnitude(uy) + magnitude(vy) ||
        magnitude(cx * c + cy * s) >= o.half_width + (w * c + h * magnitude(s)) ||
        magnitude(cy * c + -cx * s) >= o.half_height + (h * c + w * magnitude(s)))
      return 0.0;
    const Real x0 = cx + ux + vx, y0 = cy + uy + vy, x1 = cx - ux + vx, y1 = cy - uy + vy;
    const Real x2 = cx - ux - vx, y2 = cy - uy - vy, x3 = cx + ux - vx, y3 = cy + uy - vy;
    return sweep(x0, y0, x1, y1) + sweep(x1, y1, x2, y2) + sweep(x2, y2, x3, y3) + sweep(x3, y3, x0, y0);
  }

  static INLINE Real shared(Real half, Real centre, Real reach) {
    return clamp(centre + reach, half) - clamp(centre - reach, half);
  }

  INLINE Real sweep(Real x0, Real y0, Real x1, Real y1) const {
    const Real from = clamp(y0, half_height), to = clamp(y1, half_height);
    if (from == to) return 0.0;
    const Real start = x0 + (from - y0) / (y1 - y0) * (x1 - x0), end = x1 + (to - y1) / (y1 - y0) * (x1 - x0);
    const Real first = clamp(start, half_width), last = clamp(end, half_width);
    if (first == last) return (to - from) * first;
    const Real sum = (first - start) * first + (end - last) * last + (last - first) * (last + first) * 0.5;
    return (to - from) * (sum / (end - start));
  }
};

}  // namespace unfused
