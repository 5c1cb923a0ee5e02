// Locating for the fast samplers. What is common has a short way, which calls no function and gives
// the very positions and weights of Taps. The rest is left to the general guides and to Taps.
#pragma once

#include "guides.cuh"
#include "tile.cuh"

// A fast guide is a general one that also has find(point, x, pixel, floats). That gives a pixel's
// sample, and its position in the source's pixels, or else returns false.

template <int Rank>
struct FastGrid : ByGrid<f32, Rank> {
  static constexpr bool per_pixel = true;
  using typename ByGrid<f32, Rank>::Point;
  using ByGrid<f32, Rank>::frame;

  const float* item;

  INLINE FastGrid(const Frame& frame, u32 n)
      : ByGrid<f32, Rank>(frame, n), item(ahead(static_cast<const float*>(frame.guide.data), n * u64(frame.guide.n))) {}

  INLINE bool find(Point& p, float (&x)[Rank], const int (&pixel)[Rank], const Floats& f) const {
    const int offset = offset_of(frame.guide, pixel);
    const bool flows = frame.s.guide == Guide::flow;
    bool near = true;
#pragma unroll
    for (int a = 0; a < Rank; a++) {
      p.to[a] = __ldg(item + (offset + a * int(frame.guide.c)));
      x[a] = fmaf(p.to[a] + (flows ? pixel[a] : f.shift), f.scale[a], f.offset[a]);
      near &= fabsf(p.to[a]) < far_flow;
    }
    return near;
  }
};

template <int Rank>
struct FastMap : ByMap<f32, Rank> {
  static constexpr bool per_pixel = false;

  bool plain;  // the map is affine, and trusted everywhere

  INLINE FastMap(const Frame& frame, u32 n)
      : ByMap<f32, Rank>(frame, n), plain(!this->plan.map.divides && this->plan.map.least_divisor < 1) {}

  INLINE bool find(Point<float, Rank>& p, float (&x)[Rank], const int (&pixel)[Rank], const Floats&) const {
    float position[Rank];
#pragma unroll
    for (int a = 0; a < Rank; a++) position[a] = pixel[a];
    const auto& map = this->plan.map;
    const bool trusted = plain ? (map.apply(p, position, false), true) : map.apply(p, position, map.divides);
#pragma unroll
    for (int a = 0; a < Rank; a++) x[a] = p.landing[a];
    return trusted;
  }
};

// A Cell is Taps of width 2 with only what these kernels need. Bit a of a tap's number says
// which of the two pixels it takes along axis a.
template <int Rank>
struct Cell {
  static constexpr int taps = 1 << Rank;

  int index[Rank][2];  // -1 outside the source
  float weight[Rank][2];
  float slope[Rank];  // d position / d coordinate
  float outside = 0;  // the weight of Fill, or NaN with no position

  // locate takes the short way, if it can. Near an edge it ends with at_edge, which may also refuse.
  template <class By, class F>
  INLINE bool locate(const By& guide, typename By::Point& p, const int (&pixel)[Rank], const Sampling& s,
                     const Floats& f, F at_edge) {
    float x[Rank];
    const bool found = guide.find(p, x, pixel, f);
    bool interior = found || By::per_pixel;  // a far flow leads outside
#pragma unroll
    for (int a = 0; a < Rank; a++) slope[a] = f.scale[a];
    if (s.mode != Mode::bilinear) {
#pragma unroll
      for (int a = 0; a < Rank; a++) x[a] = snap(x[a], s.mode), slope[a] = 0;
    }
#pragma unroll
    for (int a = 0; a < Rank; a++) interior &= x[a] > 0 && x[a] < f.last[a];
    if (interior) {
#pragma unroll
      for (int a = 0; a < Rank; a++) weigh(a, x[a]), weight[a][0] = 1 - weight[a][1];  // the same, above 0
      return true;
    }
    bool padded = found;
#pragma unroll
    for (int a = 0; a < Rank; a++) padded &= pad(a, x[a], s, f);
    return padded && at_edge();
  }

  template <class By>
  INLINE void locate_generally(const By& guide, typename By::Point& p, const int (&pixel)[Rank]) {
    Taps<f32, Rank, 2> general;
    guide.locate(general, p = guide.sample(pixel, 0));
    outside = general.is_nan ? NAN : 0;
#pragma unroll
    for (int a = 0; a < Rank; a++) {
      slope[a] = general.slope[a][1];
#pragma unroll
      for (int k = 0; k < 2; k++)
        index[a][k] = general.is_nan ? -1 : general.index[a][k], weight[a][k] = general.weight[a][k];
    }
  }

  INLINE void weigh(int a, float x) {
    const float left = floorf(x);
    index[a][0] = int(left), index[a][1] = index[a][0] + 1;
    weight[a][0] = left + 1 - x, weight[a][1] = x - left;
  }

  // pad takes a position that is at most one copy of the source away from it, if that repeats.
  INLINE bool pad(int a, float x, const Sampling& s, const Floats& f) {
    const int length = kept(s.source[a]);  // or all that follows from it would hold registers throughout
    const float last = length - 1;
    if (!(fabsf(x) < 0x1p23f)) return false;
    switch (s.padding) {
      case Padding::zeros: weigh(a, x);
#pragma unroll
        for (int k = 0; k < 2; k++) index[a][k] = u32(index[a][k]) < u32(length) ? index[a][k] : -1;
        return true;
      case Padding::wrap: weigh(a, x);
#pragma unroll
        for (int k = 0; k < 2; k++) index[a][k] += index[a][k] < 0 ? length : index[a][k] >= length ? -length : 0;
        return x >= -length && x < length + last;
      case Padding::reflection:
        // Nearest rounds a half after it is mirrored.
        if (s.mode == Mode::nearest || !(x > -last && x < 2 * last)) return false;
        if (x < f.mirror || x > last - f.mirror)
          x = 2 * (x < f.mirror ? f.mirror : last - f.mirror) - x, slope[a] = -slope[a];
        break;
      case Padding::border: break;
    }
    if (!(x > 0 && x < last)) x = x > 0 ? last : 0, slope[a] = 0;
    weigh(a, x);
    index[a][1] = min(index[a][1], length - 1);
    return true;
  }

  // hide_outside gives the weight of the pixels outside the source to Fill, and makes them the first.
  INLINE void hide_outside() {
    float inside = 1;
#pragma unroll
    for (int a = 0; a < Rank; a++) {
      const bool partly = (index[a][0] | index[a][1]) < 0;
#pragma unroll
      for (int k = 0; k < 2; k++) {
        if (index[a][k] < 0) weight[a][k] = 0, index[a][k] = 0;
      }
      if (partly) inside *= weight[a][0] + weight[a][1];
    }
    outside += 1 - inside;
  }

  // pair moves the weights to two pixels that lie side by side along x. Across a seam it cannot.
  INLINE bool pair(int width) {
    auto& [i, j] = index[0];
    auto& [v, w] = weight[0];
    if (j == i + 1) return true;
    if (v != 0 && w != 0) return false;
    const int lone = v != 0 ? i : j;
    const float sum = v + w;
    i = min(lone, width - 2), v = lone == i ? sum : 0, w = sum - v;
    return true;
  }

  INLINE int offset(int tap, const Array& image) const {
    int pixel[Rank];
#pragma unroll
    for (int a = 0; a < Rank; a++) pixel[a] = index[a][tap >> a & 1];
    return offset_of(image, pixel);
  }

  INLINE bool is_inside(int tap) const {
    int any = 0;
#pragma unroll
    for (int a = 0; a < Rank; a++) any |= index[a][tap >> a & 1];
    return any >= 0;
  }

  INLINE float weight_of(int tap) const {
    float product = weight[0][tap & 1];
#pragma unroll
    for (int a = 1; a < Rank; a++) product *= weight[a][tap >> a & 1];
    return product;
  }
};
