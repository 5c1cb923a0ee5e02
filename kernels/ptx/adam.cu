// A trainer's update, as internal/cpu/adam has it: the gradients' norm, and AdamW. One launch
// takes many arrays, which models/train/launch.go lists among its parameters.
#include "common.cuh"

constexpr i64 chunk = 8 * block_threads;  // elements of one block

// A Slot is one array. tag is a weight's group, or for the norm whether the array counts.
struct Slot {
  void* weight;
  const void* values;
  i64 count, tag;
};

#define EIGHT(M, a) M(a##0) M(a##1) M(a##2) M(a##3) M(a##4) M(a##5) M(a##6) M(a##7)
#define EACH_SLOT(M) EIGHT(M, a) EIGHT(M, b) EIGHT(M, c) EIGHT(M, d) EIGHT(M, e) EIGHT(M, f) EIGHT(M, g) EIGHT(M, h)
#define SLOT(s) , void *s##_weight, const void *s##_values, i64 s##_count, i64 s##_tag
#define TAKE(s) if (own.take({s##_weight, s##_values, s##_count, s##_tag})) goto found;
#define FIND(own) \
  Share own;      \
  EACH_SLOT(TAKE) \
  found:

// A Share is the block's chunk.
struct Share {
  Slot slot;
  i64 first = blockIdx.x * chunk, before = 0;  // elements of its own array, and of those before that

  INLINE bool take(const Slot& next) {
    slot = next;
    if (first < slot.count) return true;
    first -= (slot.count + chunk - 1) & -chunk, before += slot.count;
    return false;
  }

  template <class F>
  INLINE void for_each(F visit) const {
    const i64 end = min(slot.count, first + chunk);
#pragma unroll 2
    for (i64 i = first + threadIdx.x; i < end; i += block_threads) visit(i);
  }
};

// Squares are summed twice: as they are, and shrunk so far that they cannot overflow.
constexpr double shrink = 0x1p-600;

template <class T>
INLINE void squares(const Share& own, double2* parts) {
  double sums[2] = {};
  own.for_each([&](i64 i) {
    const double v = double(static_cast<const T*>(own.slot.values)[i]) * own.slot.tag, small = v * shrink;
    sums[0] += v * v, sums[1] += small * small;
  });
  block_sums(sums);
  if (threadIdx.x == 0) parts[blockIdx.x] = {sums[0], sums[1]};
}

// One block writes the loss and the norm.
template <class T>
INLINE void verdict(double* out, const T* loss, const double2* parts, i64 count) {
  double sums[2] = {};
  for_each_index(count, [&](i64 i) { sums[0] += parts[i].x, sums[1] += parts[i].y; });
  block_sums(sums);
  if (threadIdx.x > 0) return;
  out[0] = *loss;
  out[1] = !isfinite(sums[1]) ? NAN : isfinite(sums[0]) ? sqrt(sums[0]) : fmin(sqrt(sums[1]) / shrink, 0x1.fffffffffffffp1023);
}

// A GPU needs no flushing. settings has the limit of the norm, and then each group's Keep, Rate and
// Epsilon: in memory, so that a recorded launch serves every step.
template <class T>
INLINE void adam(const Share& own, T* moments, const double* settings, const double* verdict) {
  if (isnan(verdict[1])) return;
  const double* step = settings + 1 + 3 * own.slot.tag;
  const T clip = fmin(1.0, settings[0] / (verdict[1] + 1e-6)), keep = step[0], rate = step[1], epsilon = step[2];
  T *w = static_cast<T*>(own.slot.weight), *mean = moments + 2 * own.before, *square = mean + own.slot.count;
  own.for_each([&](i64 i) {
    const T g = clip * static_cast<const T*>(own.slot.values)[i];
    const T m = mean[i] + T(0.1) * (g - mean[i]), s = T(0.999) * square[i] + T(0.001) * (g * g);
    mean[i] = m, square[i] = s;
    w[i] = keep * w[i] - rate * (m / (sqrt(s) + epsilon));
  });
}

#define ADAM(T, F)                                                                               \
  KERNEL(squares_##F, double2* parts EACH_SLOT(SLOT)) { FIND(own) squares<T>(own, parts); }      \
  KERNEL(verdict_##F, double* out, const T* loss, const double2* parts, i64 count) {             \
    verdict(out, loss, parts, count);                                                            \
  }                                                                                              \
  KERNEL(adam_##F, T* moments, const double* settings, const double* verdict EACH_SLOT(SLOT)) {  \
    FIND(own) adam(own, moments, settings, verdict);                                             \
  }
ADAM(float, f32)
ADAM(double, f64)
