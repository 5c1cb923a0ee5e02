// The forward pass of any sampler. A thread takes an output pixel in every channel.
#pragma once

#include "guides.cuh"

template <template <class, int> class By, class F, int Rank, int Width>
INLINE void sample(const Array& dst, const Array& src, const Frame& frame) {
  using T = typename F::Real;
  using Index = typename F::Index;
  constexpr int group = 4;  // channels that are averaged at a time, when a pixel has several samples
  __shared__ double sums[group][block_threads];  // of what may be millions of terms
  const int channels = frame.out.channels;

  for_each_item(frame.out, [&](i64 n) {
    const By<F, Rank> guide(frame, n);
    const i64 source = guide.source();
    const bool averages = guide.samples() > 1;
    for_each_pixel<Rank, Index>(frame.out, [&](const Index(&pixel)[Rank], bool live) {
      if (!live) return;
      const i64 samples = guide.count(pixel);
      for (int first = 0, count; first < channels; first += count) {
        count = averages ? min(channels - first, group) : channels;
        for (i64 k = 0; k < samples; k++) {
          const auto point = guide.sample(pixel, k);
          Taps<F, Rank, Width> taps;
          guide.locate(taps, point);
#pragma unroll 1
          for (int c = first; c < first + count; c++) {
            T value = 0;
            if (source >= 0) {
              value = taps.is_nan ? T(NAN) : frame.s.fill_term(taps.outside, c);
              taps.each([&](const auto& tap) {
                value += times(tap.weight, tap.inside ? F::load_pixel(src, src.element(source, c, tap.pixel)) : 0);
              });
            }
            if (averages) {
              double& sum = sums[c % group][thread_id()];
              sum = (k > 0 ? sum : 0) + double(point.weight) * value;
              if (k + 1 < samples) continue;
              value = sum / guide.samples();
            }
            F::store_pixel(dst, dst.element(n, c, pixel), value);
          }
        }
      }
    });
  });
}

#define FORWARD(op, variant, By, F, Rank, Width)                                                         \
  KERNEL(op##_##variant, EXTENT, ARRAY(dst), ARRAY(src), ARRAY(guide), SAMPLING) {                       \
    sample<By, F, Rank, Width>(ARRAY_OF(dst), ARRAY_OF(src), {ARRAY_OF(guide), EXTENT_OF, SAMPLING_OF}); \
  }
