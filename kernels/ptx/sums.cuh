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
  static constexpr bool wide = sizeof(T) == 8;
  static constexpr int part_bits = 31, fraction_bits = wide ? 52 : 23, bias = wide ? 1023 : 127;
  static constexpr u32 plus_infinity = 1, minus_infinity = 2, no_number = plus_infinity | minus_infinity;

  u32 exponent;              // of the largest finite term, with its bias
  u32 infinities;            // that have come
  u64 parts[sizeof(T) / 4];  // signed sums of the terms' first part_bits below that exponent, and of their next

  static INLINE u32 bits_of(float term) { return __float_as_int(fabsf(term)); }
  static INLINE u64 bits_of(double term) { return __double_as_longlong(fabs(term)); }
  static INLINE u32 exponent_of(T term) { return max(u32(bits_of(term) >> fraction_bits), 1u); }

  INLINE void measure(T term) {
    if (isfinite(term)) {
      atomicMax(&exponent, exponent_of(term));
    } else {
      atomicOr(&infinities, term > 0 ? plus_infinity : term < 0 ? minus_infinity : no_number);
    }
  }

  INLINE void add(T term) {
    if (!isfinite(term)) return;
    using Bits = decltype(bits_of(term));
    constexpr int kept_bits = wide ? 2 * part_bits : part_bits + 1;  // one more, to round by
    const u32 own = exponent_of(term), below = exponent - own;
    if (below >= kept_bits) return;
    const Bits digits = bits_of(term) - (Bits(own - 1) << fraction_bits);  // with the leading 1
    const Bits size = digits << (kept_bits - 1 - fraction_bits) >> below;
    auto add_part = [&](int i, u64 part) { atomicAdd(&parts[i], term < 0 ? -part : part); };
    if constexpr (wide) {
      add_part(0, size >> part_bits);
      add_part(1, size & ((1u << part_bits) - 1));
    } else {
      add_part(0, (size + 1) / 2);
    }
  }

  INLINE T value() const {
    if (infinities) return infinities == plus_infinity ? INFINITY : infinities == minus_infinity ? -INFINITY : NAN;
    double total = i64(parts[0]);
    if constexpr (wide) total += double(i64(parts[1])) / (1u << part_bits);
    return ldexp(total, int(exponent) - bias - (part_bits - 1));
  }
};

INLINE bool holds_sums(const Array& a) { return int(a.type) >= int(Element::measured32); }

// add_to_sum is not inlined, to keep its code out of the kernels.
template <class T>
__device__ __noinline__ void add_to_sum(Sum<T>* sum, bool measures, T term) {
  __builtin_assume(__isGlobal(sum));
  if (term != 0) measures ? sum->measure(term) : sum->add(term);
}

// add_to adds a term to an element, of type T or Sum<T>, that other threads add to as well.
template <class T>
INLINE void add_to(const Array& a, i64 offset, T term) {
  if (holds_sums(a)) return add_to_sum(&a.at<Sum<T>>(offset), int(a.type) < int(Element::added32), term);
  atomicAdd(&a.at<T>(offset), term);
}
