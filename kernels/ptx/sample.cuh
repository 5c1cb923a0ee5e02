// The forward pass of any sampler. A thread takes an output pixel in every channel.
#pragma once

#include "guides.cuh"

template <template <class, int> class By, class F, int Rank, int Width>
INLINE void sample(const Array& dst, const Array& src, const Frame& frame) {
  using T = typename F::Real;
  using Index = typename F::Index;
  constexpr int group = 4;  // channels that are averaged at a time, when a pixel has several samples
  __shared__ T sums[group][block_threads];
  const T fill = frame.s.fill;
  const int channels = frame.out.channels;

  for_each_item(frame.out, [&](i64 n) {
    const By<F, Rank> guide(frame, n);
    const int samples = guide.sample_count();
    for_each_pixel<Rank, Index>(frame.out, [&](const Index(&pixel)[Rank], bool live) {
      if (!live) return;
      for (int first = 0, count; first < channels; first += count) {
        count = samples > 1 ? min(channels - first, group) : channels;
        for (int k = 0; k < samples; k++) {
          Taps<F, Rank, Width> taps;
          guide.locate(taps, guide.sample(pixel, k));
#pragma unroll 1
          for (int c = first; c < first + count; c++) {
            T sum = taps.lost ? T(NAN) : k > 0 ? sums[c % group][thread_id()] : 0;
            taps.each([&](const auto& tap) {
              sum += times(tap.weight, tap.inside ? F::load(src, src.element(n, c, tap.pixel)) : fill);
            });
            if (k + 1 < samples) {
              sums[c % group][thread_id()] = sum;
            } else {
              F::store(dst, dst.element(n, c, pixel), samples > 1 ? sum / samples : sum);
            }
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
