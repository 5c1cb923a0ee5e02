// RoIAlign and its gradients. A block has one box at a time, and a thread one bin of a few
// channels, which share the finding of the samples.
#pragma once

#include "elements.cuh"
#include "lean.cuh"
#include "regions.cuh"

constexpr int thread_channels = 8;

// box_offset finds box k of an item, in (K,·) or (N,K,·).
INLINE i64 box_offset(const Array& boxes, const Pooling& p, i64 k, i64 item) {
  return p.per_item ? item * boxes.n + (k - item * p.per_item) * boxes.step[1] : k * boxes.n;
}

// for_each_box gives visit the block's boxes, each with its item and its region. An item
// outside the batch reads nothing.
template <class T, class K, class F>
INLINE void for_each_box(const Array& boxes, const Array& items, const Pooling& p, F visit) {
  for (i64 k = blockIdx.x; k < p.boxes; k += gridDim.x) {
    const i64 item = p.per_item ? k / p.per_item : items.at<i64>(k * items.n);
    T number[K::numbers];
    bool single = sizeof(T) == 4;
#pragma unroll
    for (int i = 0; i < K::numbers; i++) {
      number[i] = boxes.at<T>(box_offset(boxes, p, k, item) + i * boxes.step[0]);
      if (i < 2 * K::rank) single &= fabs(number[i] * p.scale) <= 1 << 14;
    }
    auto with = [&](auto region) {
      if (item < 0 || item >= p.batch) region.reads = region.is_nan = false;
      visit(k, item, region);
    };
    if constexpr (sizeof(T) == 4) {
      if (single) {
        with(Region<float, K>(number, p));
        continue;
      }
    }
    with(Region<double, K>(number, p));
  }
}

// for_each_bin gives the thread its bins of one box, each with its first channel and their count.
template <class K, class F>
INLINE void for_each_bin(const Pooling& p, F visit) {
  const i64 bins = p.bins(), groups = (p.channels + thread_channels - 1) / thread_channels;
#pragma unroll 1
  for (i64 i = i64(blockIdx.y) * block_threads + threadIdx.x; i < bins * groups; i += i64(gridDim.y) * block_threads) {
    i64 bin[K::rank], rest = i;
#pragma unroll
    for (int a = 0; a < K::rank; a++) {
      const i64 above = rest / p.out[a];
      bin[a] = rest - above * p.out[a], rest = above;
    }
    const i64 first = rest * thread_channels;
    visit(bin, first, int(min(p.channels - first, i64(thread_channels))));
  }
}

template <class F>
INLINE void for_channels(int count, F visit) {
#pragma unroll
  for (int c = 0; c < thread_channels; c++) {
    if (c < count) visit(c);
  }
}

// load_channels loads the first count of a thread's channels, and makes the others 0.
template <class T>
INLINE void load_channels(T (&values)[thread_channels], const T* from, i64 step, int count) {
#pragma unroll
  for (int c = 0; c < thread_channels; c++, from = ahead(from, step)) values[c] = c < count ? __ldg(from) : 0;
}

// shares_of gives the gradient of each sample of a bin, which is 0 past the last channel.
template <class T, int Rank>
INLINE void shares_of(T (&g)[thread_channels], const Array& d_dst, i64 k, const i64 (&bin)[Rank], i64 first, int count,
                      T share) {
  load_channels(g, &d_dst.at<T>(d_dst.element(k, first, bin)), d_dst.c, count);
  for_channels(thread_channels, [&](int c) { g[c] *= share; });
}

template <class T, class K>
INLINE void roi_align(const Array& dst, const Array& src, const Array& boxes, const Array& items, const Pooling& p) {
  for_each_box<T, K>(boxes, items, p, [&](i64 k, i64 item, const auto& region) {
    for_each_bin<K>(p, [&](const i64(&bin)[K::rank], i64 first, int channels) {
      T sum[thread_channels] = {};
      if (region.reads) {
        const T* plane = ahead(&src.at<T>(0), item * src.n + first * src.c);
        region.each_line(bin, p, [&](auto each_sample) {
          T line[thread_channels] = {};  // a sum of sums keeps its digits in a huge bin
          each_sample([&](const auto& position, const auto&) {
            Cell<T, K::rank>(position, p, src).each(src, [&](i64 at, T weight, const auto&) {
              if (weight == 0) return;
              T values[thread_channels];
              load_channels(values, plane + at, src.c, channels);
              for_channels(thread_channels, [&](int c) { line[c] += weight * values[c]; });
            });
          });
          for_channels(thread_channels, [&](int c) { sum[c] += line[c] * T(region.share); });
        });
      }
      T* to = &dst.at<T>(dst.element(k, first, bin));
      for_channels(channels, [&](int c) { *to = region.is_nan ? T(NAN) : sum[c], to = ahead(to, dst.c); });
    });
  });
}

// d_src has been cleared.
template <class T, class K>
INLINE void source_grad(const Array& d_src, const Array& d_dst, const Array& boxes, const Array& items,
                        const Pooling& p) {
  for_each_box<T, K>(boxes, items, p, [&](i64 k, i64 item, const auto& region) {
    if (!region.reads) return;
    for_each_bin<K>(p, [&](const i64(&bin)[K::rank], i64 first, int channels) {
      T g[thread_channels];
      shares_of(g, d_dst, k, bin, first, channels, T(region.share));
      const i64 plane = item * d_src.n + first * d_src.c;
      region.each_line(bin, p, [&](auto each_sample) {
        each_sample([&](const auto& position, const auto&) {
          Cell<T, K::rank>(position, p, d_src).each(d_src, [&](i64 at, T weight, const auto&) {
            if (weight == 0) return;
            if (at += plane; holds_sums(d_src)) {
              for_channels(channels, [&](int c) { add_to(d_src, at, weight * g[c]), at += d_src.c; });
            } else {
              T* to = &d_src.at<T>(at);
              for_channels(channels, [&](int c) { atomicAdd(to, weight * g[c]), to = ahead(to, d_src.c); });
            }
          });
        });
      });
    });
  });
}

// One block takes all of a box, so the order of its sums is fixed.
template <class T, class K>
INLINE void box_grad(const Array& d_boxes, const Array& d_dst, const Array& src, const Array& boxes, const Array& items,
                     const Pooling& p) {
  for_each_box<T, K>(boxes, items, p, [&](i64 k, i64 item, const auto& region) {
    T sum[K::numbers] = {};
    for_each_bin<K>(p, [&](const i64(&bin)[K::rank], i64 first, int channels) {
      if (!region.reads) return;
      T g[thread_channels];
      shares_of(g, d_dst, k, bin, first, channels, T(region.share));
      const T* plane = ahead(&src.at<T>(0), item * src.n + first * src.c);
      region.each_line(bin, p, [&](auto each_sample) {
        T line[K::numbers] = {};
        each_sample([&](const auto& position, const auto& sample) {
          T d[K::rank] = {};  // the gradient of the position
          Cell<T, K::rank>(position, p, src).each(src, [&](i64 at, T, const T(&slope)[K::rank]) {
            T values[thread_channels], dot = 0;
            load_channels(values, plane + at, src.c, channels);
            for_channels(thread_channels, [&](int c) { dot += g[c] * values[c]; });
#pragma unroll
            for (int a = 0; a < K::rank; a++) d[a] += times(slope[a], dot);
          });
#pragma unroll
          for (int a = 0; a < K::rank; a++) {
            const T t = region.side[a].fraction(bin[a], p.out[a], sample[a]), sin = region.sin, cos = region.cos;
            const T along = !K::rotated ? d[a] : a == 0 ? d[0] * cos + d[1] * sin : d[1] * cos - d[0] * sin;
            line[a] += p.corners ? d[a] * (1 - t) : d[a];
            line[K::rank + a] += along * (p.centred ? t - T(0.5) : t);
          }
          if constexpr (K::rotated) {
            line[4] += d[1] * T(position[0] - region.centre[0]) - d[0] * T(position[1] - region.centre[1]);
          }
        });
#pragma unroll
        for (int i = 0; i < K::numbers; i++) sum[i] += line[i];
      });
    });
    block_sums(sum);
    constexpr double degree = 3.14159265358979323846 / 180;
#pragma unroll
    for (int i = 0; i < K::numbers; i++) {
      const T gradient = region.is_nan ? T(NAN) : T(sum[i] * (i < 2 * K::rank ? p.scale : degree));
      if (thread_id() == 0) d_boxes.at<T>(box_offset(d_boxes, p, k, item) + i * d_boxes.step[0]) = gradient;
    }
  });
}

using upright = Kind<2, false>;
using rotated = Kind<2, true>;
using volume = Kind<3, false>;

#define ROI_ALIGN(K, T, type)                                                                                        \
  KERNEL(roi_align_##K##_##type, ARRAY(dst), ARRAY(src), ARRAY(boxes), ARRAY(items), POOLING) {                      \
    roi_align<T, K>(ARRAY_OF(dst), ARRAY_OF(src), ARRAY_OF(boxes), ARRAY_OF(items), POOLING_OF);                     \
  }                                                                                                                  \
  KERNEL(roi_align_source_grad_##K##_##type, ARRAY(d_src), ARRAY(d_dst), ARRAY(boxes), ARRAY(items), POOLING) {      \
    source_grad<T, K>(ARRAY_OF(d_src), ARRAY_OF(d_dst), ARRAY_OF(boxes), ARRAY_OF(items), POOLING_OF);               \
  }                                                                                                                  \
  KERNEL(roi_align_box_grad_##K##_##type, ARRAY(d_boxes), ARRAY(d_dst), ARRAY(src), ARRAY(boxes), ARRAY(items),      \
         POOLING) {                                                                                                  \
    box_grad<T, K>(ARRAY_OF(d_boxes), ARRAY_OF(d_dst), ARRAY_OF(src), ARRAY_OF(boxes), ARRAY_OF(items), POOLING_OF); \
  }
#define ROI_ALIGNS(T, type) ROI_ALIGN(upright, T, type) ROI_ALIGN(rotated, T, type) ROI_ALIGN(volume, T, type)
