// The part of a cross-entropy that follows the softmax p, as internal/cpu/entropy has it.
// A label that is no class reads nothing: the host refuses it.
#include "divisor.cuh"

template <class T>
INLINE T loss(const T* logits, const T* p, i64 classes, i64 pixels, i64 label) {
  const T near = 0 - log(p[label * pixels]);
  if (!(near > 40)) return near;
  i64 best = 0;
#pragma unroll 1
  for (i64 at = 0; at < classes * pixels; at += pixels) best = p[at] > p[best] ? at : best;
  return logits[best] - logits[label * pixels] - log(p[best]);
}

#define ENTROPY(T, F)                                                                                              \
  KERNEL(labelled_##F, i64 count, i64 ignored, T* out, const i64* labels) {                                        \
    for_each_index(count, [&](i64 i) { out[i] = labels[i] != ignored; });                                          \
  }                                                                                                                \
  KERNEL(losses_##F, i64 count, DIVISOR(classes), DIVISOR(pixels), i64 ignored, T* out, const T* logits,           \
         const T* p, const i64* labels) {                                                                          \
    for_each_index(count, [&](i64 i) {                                                                             \
      const i64 label = labels[i], at = i + DIVISOR_OF(pixels).quotient(i) * (classes - 1) * pixels;               \
      out[i] = label == ignored || u64(label) >= classes ? 0 : loss(logits + at, p + at, classes, pixels, label);  \
    });                                                                                                            \
  }                                                                                                                \
  KERNEL(losses_grad_##F, i64 count, DIVISOR(classes), DIVISOR(pixels), i64 ignored, T* out, const T* p,           \
         const i64* labels, const T* d) {                                                                          \
    for_each_index(count, [&](i64 i) {                                                                             \
      i64 item = i;                                                                                                \
      const i64 pixel = DIVISOR_OF(pixels).take(item), c = DIVISOR_OF(classes).take(item);                         \
      const i64 label = labels[item * pixels + pixel];                                                             \
      out[i] = label == ignored ? 0 : ((p[i] < T(4e-18) ? 0 : p[i]) - (c == label)) * d[item * pixels + pixel];    \
    });                                                                                                            \
  }
ENTROPY(float, f32)
ENTROPY(double, f64)
