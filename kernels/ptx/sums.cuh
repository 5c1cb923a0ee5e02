// Sums whose bits do not depend on the order of their terms. Queue.sum in package
// internal/device runs a kernel twice, with arrays of Sum in the place of its gradients.
// The first time each element notes its largest term. The second time it adds its
// terms as integers, in units that it has from that. So a kernel needs only to add
// by add_to, and to give the same terms both times.
#pragma once

#include "common.cuh"

// A Sum stands for an element of type T. It holds 2^32 terms.
template <class T>
struct Sum {
  static constexpr int part_bits = 31;
  static constexpr u32 plus_infinity = 1, minus_infinity = 2, no_number = plus_infinity | minus_infinity;

  u32 exponent;              // of the largest finite term, as a double has it
  u32 infinities;            // that have come
  u64 parts[sizeof(T) / 4];  // signed sums of the terms' first part_bits below that exponent, and of their next

  static INLINE u32 exponent_of(double term) { return max(u32(__double_as_longlong(term) >> 52) & 0x7ff, 1u); }

  INLINE void measure(double term) {
    if (isfinite(term)) {
      atomicMax(&exponent, exponent_of(term));
    } else {
      atomicOr(&infinities, term > 0 ? plus_infinity : term < 0 ? minus_infinity : no_number);
    }
  }

  INLINE void add(double term) {
    if (!isfinite(term)) return;
    const u32 own = exponent_of(term);
    const u64 digits = (__double_as_longlong(term) & ~0ull >> 1) - (u64(own - 1) << 52);  // with the leading 1
    const u64 size = digits << (2 * part_bits - 53) >> min(exponent - own, 63u);
    auto add_part = [&](int i, u64 part) {
      if (part) atomicAdd(&parts[i], term < 0 ? -part : part);
    };
    if constexpr (sizeof(T) == 4) {
      add_part(0, (size + (1 << (part_bits - 1))) >> part_bits);
    } else {
      add_part(0, size >> part_bits);
      add_part(1, size & ((1u << part_bits) - 1));
    }
  }

  INLINE T value() const {
    if (infinities) return infinities == plus_infinity ? INFINITY : infinities == minus_infinity ? -INFINITY : NAN;
    double total = i64(parts[0]);
    if constexpr (sizeof(T) == 8) total += double(i64(parts[1])) / (1u << part_bits);
    return ldexp(total, int(exponent) - 1023 - (part_bits - 1));
  }
};

INLINE bool holds_sums(const Array& a) { return int(a.type) >= int(Element::measured32); }

// add_to_sum is not inlined, to keep its code out of the kernels.
__device__ __noinline__ inline void add_to_sum(void* sums, int type, i64 offset, double term) {
  auto* narrow = static_cast<Sum<float>*>(sums) + offset;
  auto* wide = static_cast<Sum<double>*>(sums) + offset;
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(narrow) && __isGlobal(wide));
#endif
  if (term == 0) return;
  if (type == int(Element::measured32)) narrow->measure(term);
  if (type == int(Element::added32)) narrow->add(term);
  if (type == int(Element::measured64)) wide->measure(term);
  if (type == int(Element::added64)) wide->add(term);
}

// add_to adds a term to an element, of type T or Sum<T>, that other threads add to as well.
template <class T>
INLINE void add_to(const Array& a, i64 offset, T term) {
  if (holds_sums(a)) return add_to_sum(a.data, int(a.type), offset, term);
  atomicAdd(&a.at<T>(offset), term);
}
