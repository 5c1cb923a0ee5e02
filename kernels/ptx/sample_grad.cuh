// The gradients of any sampler. Those that are added to
// atomically are cleared by an earlier launch.
#pragma once

#include "guides.cuh"

// A Run is neighbouring lanes that read the same pixels, as they do wherever a
// source is enlarged. It adds up its terms, so that one lane takes the atomic.
struct Run {
  bool leads;
  int after;    // lanes of the run that follow this one
  int count;    // of the runs in the warp
  int longest;  // a power of two that no run of the warp exceeds

  template <class Index, int Rank, int Width>
  INLINE explicit Run(const Index (&index)[Rank][Width]) : leads(lane_id() == 0) {
#pragma unroll
    for (int i = 0; i < Rank * Width; i++) {
      Index own = index[i / Width][i % Width];
      leads |= __shfl_up_sync(whole_warp, own, 1) != own;
    }
    u32 leaders = __ballot_sync(whole_warp, leads), later = leaders >> lane_id() >> 1;
    count = __popc(leaders);
    after = later ? __ffs(later) - 1 : warp_threads - 1 - lane_id();
    for (longest = 1; leaders != whole_warp; longest *= 2) leaders |= leaders << longest;
  }

  template <class T, int Count>
  INLINE void sum(T (&terms)[Count]) const {
#pragma unroll 1
    for (int gap = 1; gap < longest; gap *= 2) {
#pragma unroll
      for (int i = 0; i < Count; i++) {
        const T other = __shfl_down_sync(whole_warp, terms[i], gap);
        if (gap <= after) terms[i] += other;
      }
    }
  }
};

// scatter adds a sample's share to the gradient of item n of the source. The whole
// warp calls it. incoming(c) is the gradient of the sample in channel c.
template <class F, class Taps, class Incoming>
INLINE void scatter(const Array& d_src, i64 n, int channels, const Taps& taps, Incoming incoming) {
  const Run run(taps.index);
#pragma unroll 1
  for (int c = 0; c < channels; c++) {
    const auto g = taps.is_nan ? 0 : incoming(c);
    taps.each([&](const auto& tap) {
      typename F::Real term[] = {times(tap.weight, g)};
      run.sum(term);
      if (run.leads && tap.inside && term[0] != 0) F::add(d_src, d_src.element(n, c, tap.pixel), term[0]);
    });
  }
}

// coordinate_grad gives the gradient of a sample's coordinates.
template <class F, class T, int Rank, class Taps, class Incoming>
INLINE void coordinate_grad(T (&gradient)[Rank], const Array& src, i64 n, int channels, const Taps& taps,
                            const Sampling& s, Incoming incoming) {
#pragma unroll
  for (int a = 0; a < Rank; a++) gradient[a] = taps.is_nan ? T(NAN) : 0;
#pragma unroll 1
  for (int c = 0; c < channels; c++) {
    T slopes[Rank];
#pragma unroll
    for (int a = 0; a < Rank; a++) slopes[a] = s.fill_term(taps.outside_slope[a], c);
    taps.each([&](const auto& tap) {
      const T value = tap.inside ? F::load_pixel(src, src.element(n, c, tap.pixel)) : 0;
#pragma unroll
      for (int a = 0; a < Rank; a++) slopes[a] += times(tap.slope[a], value);
    });
    const T g = incoming(c);
#pragma unroll
    for (int a = 0; a < Rank; a++) gradient[a] += g * slopes[a];
  }
}

template <template <class, int> class By, class F, int Rank, int Width>
INLINE void sample_grad(const Array& d_src, const Array& d_guide, const Array& d_dst, const Array& src,
                        const Frame& frame) {
  using T = typename F::Real;
  using Index = typename F::Index;
  for_each_item(frame.out, [&](i64 n) {
    By<F, Rank> guide(frame, n);
    const i64 source = guide.source();
    if (source < 0) return;
    const T share = 1 / guide.samples();
    for_each_pixel<Rank, Index>(frame.out, [&](const Index(&pixel)[Rank], bool live) {
      const i64 samples = live ? guide.count(pixel) : 0;
      if (!live && !d_src.data) return;  // otherwise a lane without a sample stays for the warp's exchanges
      auto any_has = [&](i64 k) { return d_src.data ? __ballot_sync(whole_warp, k < samples) : k < samples; };
      for (i64 k = 0; k == 0 || (guide.samples() > 1 && any_has(k)); k++) {
        const bool active = k < samples;
        typename By<F, Rank>::Point point = {};
        if (active) point = guide.sample(pixel, k);
        auto incoming = [&](int c) {
          return active ? F::load(d_dst, d_dst.element(n, c, pixel)) * (share * point.weight) : 0;
        };
        Taps<F, Rank, Width> taps;
        guide.locate(taps, point);
        if (d_src.data) scatter<F>(d_src, source, frame.out.channels, taps, incoming);
        if (d_guide.data && active) {
          T gradient[Rank];
          coordinate_grad<F>(gradient, src, source, frame.out.channels, taps, frame.s, incoming);
          guide.backward(d_guide, pixel, point, gradient);
        }
      }
    });
    if (d_guide.data) guide.flush(d_guide);
  });
}

#define BACKWARD(op, variant, By, F, Rank, Width)                                                           \
  KERNEL(op##_grad_##variant, EXTENT, ARRAY(d_src), ARRAY(d_guide), ARRAY(d_dst), ARRAY(src), ARRAY(guide), \
         SAMPLING) {                                                                                        \
    sample_grad<By, F, Rank, Width>(ARRAY_OF(d_src), ARRAY_OF(d_guide), ARRAY_OF(d_dst), ARRAY_OF(src),     \
                                    {ARRAY_OF(guide), EXTENT_OF, SAMPLING_OF});                             \
  }
