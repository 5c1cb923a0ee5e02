// Batch, group and layer norms, and dropout, as internal/cpu/norms has them. Sums are taken in
// double and in a fixed order, so every run gives the same bits.
#include "divisor.cuh"

// A Layout finds an element's channel and set. members is the channels of a group, or 0 in a batch norm.
template <class T>
struct Layout {
  i64 size, sets;
  Divisor channels, pixels, members;
  const T* moments;  // rows of centres, excesses, scales and variances

  struct Element {
    i64 channel, set;
    T scale, normalised;
  };

  INLINE Element at(const T* x, i64 i) const {
    i64 plane = pixels.quotient(i), item = plane;
    const i64 channel = channels.take(item), set = members.length ? members.quotient(plane) : channel;
    const T scale = moments[2 * sets + set];
    return {channel, set, scale, (x[i] - moments[set] - moments[sets + set]) * scale};
  }
};

#define LAYOUT(T) i64 size, i64 sets, DIVISOR(channels), DIVISOR(pixels), DIVISOR(members), const T* moments
#define LAYOUT_OF(T) \
  Layout<T> { size, sets, DIVISOR_OF(channels), DIVISOR_OF(pixels), DIVISOR_OF(members), moments }

// A Folding gives each target two sums; internal/graph/op/norm/launch.go makes one.
// The targets take turns, each with a run of its terms.
struct Folding {
  Divisor targets;
  i64 terms;
  Divisor run;
  i64 team, parts;
  double2* sums;  // (parts, targets)

  INLINE i64 offset(i64 target, i64 term) const {
    const i64 within = run.take(term);
    return (term * targets.length + target) * run.length + within;
  }

  // sum leaves Σa and Σab of the team's part, where factors(target, offset) gives a and b.
  template <class F>
  INLINE void sum(F factors) const {
    const i64 thread = i64(blockIdx.x) * block_threads + threadIdx.x, own = team == 1 ? thread : thread / warp_threads;
    i64 part = own;
    const i64 target = targets.take(part);
    if (part >= parts) return;
    const int member = team == 1 ? 0 : lane_id();
    double2 total = {};
#pragma unroll 2
    for (i64 term = part * team + member; term < terms; term += parts * team) {
      const double2 f = factors(target, offset(target, term));
      total.x += f.x, total.y += f.x * f.y;
    }
#pragma unroll 1
    for (int gap = team / 2; gap > 0; gap /= 2) {
      total.x += __shfl_down_sync(whole_warp, total.x, gap), total.y += __shfl_down_sync(whole_warp, total.y, gap);
    }
    if (member == 0) sums[own] = total;
  }

  template <class F>
  INLINE void for_each_total(F visit) const {
    for_each_index(targets.length, [&](i64 target) {
      double2 total = {};
#pragma unroll 4
      for (i64 part = 0; part < parts; part++) {
        const double2 more = sums[part * targets.length + target];
        total.x += more.x, total.y += more.y;
      }
      visit(target, total);
    });
  }
};

#define FOLDING DIVISOR(targets), i64 terms, DIVISOR(run), i64 team, i64 parts, double2* sums
#define FOLDING_OF \
  Folding { DIVISOR_OF(targets), terms, DIVISOR_OF(run), team, parts, sums }

// The sums go about each set's first element, which is near enough to its mean for double.
template <class T>
INLINE void norm_sums(const Folding& f, const T* x) {
  f.sum([&](i64 set, i64 i) {
    const double v = double(x[i]) - x[set * f.run.length];
    return double2{v, v};
  });
}

template <class T>
INLINE void norm_moments(const Folding& f, T* moments, const T* x, double epsilon) {
  f.for_each_total([&](i64 set, double2 total) {
    const double first = x[set * f.run.length], excess = total.x / f.terms, spread = total.y / f.terms - excess * excess;
    const double variance = spread < 0 ? 0 : spread;
    const T centre = first + excess;
    const i64 sets = f.targets.length;
    moments[set] = centre, moments[sets + set] = first - centre + excess;
    moments[2 * sets + set] = 1 / sqrt(variance + epsilon), moments[3 * sets + set] = variance;
  });
}

template <class T>
INLINE void norm_grad_sums(const Folding& f, const Layout<T>& l, const T* x, const T* weight, const T* d_y) {
  f.sum([&](i64, i64 i) {
    const auto e = l.at(x, i);
    return double2{weight ? d_y[i] * weight[e.channel] : d_y[i], e.normalised};
  });
}

// The totals take the place of the first part.
template <class T>
INLINE void norm_grad_totals(const Folding& f, T* d_weight, T* d_bias) {
  f.for_each_total([&](i64 target, double2 total) {
    f.sums[target] = total;
    if (d_weight) d_weight[target] = total.y;
    if (d_bias) d_bias[target] = total.x;
  });
}

// A batch norm's totals lack the weight.
template <class T>
INLINE void normalize_grad(const Layout<T>& l, T* d_x, const T* x, const T* weight, const T* d_y, const double2* totals,
                           T share) {
  for_each_index(l.size, [&](i64 i) {
    const auto e = l.at(x, i);
    const T w = weight[e.channel], line = (T(totals[e.set].x) + e.normalised * T(totals[e.set].y)) * share;
    d_x[i] = e.scale * (l.members.length ? w * d_y[i] - line : w * (d_y[i] - line));
  });
}

// draw returns the 24 random bits of an element.
INLINE u32 draw(u64 key, i64 i) {
  constexpr int piece = 1 << 12;
  u64 seed = key + u64(i / piece) * 0x9e3779b97f4a7c15;
  seed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9;
  seed = (seed ^ seed >> 27) * 0x94d049bb133111eb;
  seed ^= seed >> 31;
  u32 h = u32(i % piece) * 0x61c88647 + u32(seed);
  h = (h ^ h >> 16) * 0x21f0aaad + u32(seed >> 32);
  h = (h ^ h >> 15) * 0x735a2d97;
  return h >> 8;
}

#define NORMS(T, F)                                                                                                  \
  KERNEL(norm_sums_##F, FOLDING, const T* x) { norm_sums(FOLDING_OF, x); }                                           \
  KERNEL(norm_moments_##F, FOLDING, T* moments, const T* x, double epsilon) {                                        \
    norm_moments(FOLDING_OF, moments, x, epsilon);                                                                   \
  }                                                                                                                  \
  KERNEL(normalize_##F, LAYOUT(T), T* y, const T* x, const T* weight, const T* bias) {                               \
    for_each_index(size, [&](i64 i) {                                                                                \
      const auto e = LAYOUT_OF(T).at(x, i);                                                                          \
      y[i] = e.normalised * weight[e.channel] + bias[e.channel];                                                     \
    });                                                                                                              \
  }                                                                                                                  \
  KERNEL(norm_grad_sums_##F, FOLDING, LAYOUT(T), const T* x, const T* weight, const T* d_y) {                        \
    norm_grad_sums(FOLDING_OF, LAYOUT_OF(T), x, weight, d_y);                                                        \
  }                                                                                                                  \
  KERNEL(norm_grad_totals_##F, FOLDING, T* d_weight, T* d_bias) { norm_grad_totals(FOLDING_OF, d_weight, d_bias); }  \
  KERNEL(normalize_grad_##F, LAYOUT(T), T* d_x, const T* x, const T* weight, const T* d_y, const double2* totals,    \
         double share) {                                                                                             \
    normalize_grad(LAYOUT_OF(T), d_x, x, weight, d_y, totals, T(share));                                             \
  }                                                                                                                  \
  KERNEL(dropout_##F, i64 size, T* y, const T* x, const u64* key, i64 threshold, double factor) {                    \
    for_each_index(size, [&](i64 i) { y[i] = x[i] * (draw(*key, i) < threshold ? 0 : T(factor)); });                 \
  }
NORMS(float, f32)
NORMS(double, f64)
