// The three families of sampling kernels, which between them take every mix of
// element types. Testing an array's type is a branch that all threads take alike.
#pragma once

#include "sums.cuh"

template <class T>
INLINE u8 to_byte(T value) {
  return u8(rint(fmin(fmax(value, T(0)), T(255))));  // fmax drops a NaN
}

// widen gives the value of an element of 16 bits.
INLINE float widen(Element type, u16 bits) {
  float half;
  asm("cvt.f32.f16 %0, %1;" : "=f"(half) : "h"(bits));
  return type == Element::float16 ? half : type == Element::int16 ? int(short(bits)) : int(bits);
}

// narrow rounds a value to an element of 16 bits.
INLINE u16 narrow(Element type, double value) {
  constexpr u16 half_nan = 0x7e00;
  u16 half;
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(half) : "d"(value));
  if (type == Element::float16) return half;
  if (isnan(value)) return type == Element::float16_bits ? half_nan : 0;
  const int low = type == Element::int16 ? -0x8000 : 0;
  return min(max(__double2int_rn(value), low), low + 0xffff);
}

template <class R, class I, bool Bytes>
struct Family {
  using Real = R;
  using Index = I;
  static constexpr bool doubles = sizeof(R) == 8;

  static INLINE Real load(const Array& a, i64 offset) {
    if (Bytes && a.type == Element::uint8) return a.at<u8>(offset);
    if (doubles && a.type == Element::float64) return a.at<double>(offset);
    return a.at<float>(offset);
  }

  static INLINE void store(const Array& a, i64 offset, Real value) {
    if (Bytes && a.type == Element::uint8) {
      a.at<u8>(offset) = to_byte(value);
    } else if (doubles && a.type == Element::float64) {
      a.at<double>(offset) = value;
    } else {
      a.at<float>(offset) = value;
    }
  }

  // Only a source and a result may have 16 bits, so the other arrays are spared the test.
  static INLINE Real load_pixel(const Array& a, i64 offset) {
    if constexpr (doubles) {
      if (a.type >= Element::uint16) return widen(a.type, a.at<u16>(offset));
    }
    return load(a, offset);
  }

  static INLINE void store_pixel(const Array& a, i64 offset, Real value) {
    if constexpr (doubles) {
      if (a.type >= Element::uint16) return void(a.at<u16>(offset) = narrow(a.type, value));
    }
    store(a, offset, value);
  }

  static INLINE void add(const Array& a, i64 offset, Real value) {
    if (doubles && (a.type == Element::float64 || a.type == Element::measured64 || a.type == Element::added64)) {
      add_to(a, offset, double(value));
    } else {
      add_to(a, offset, float(value));
    }
  }
};

using f32 = Family<float, int, false>;  // float32 alone, on short axes
using mix = Family<float, int, true>;   // float32 and uint8, on short axes
using f64 = Family<double, i64, true>;  // everything else

// times multiplies, except that a weight of 0 hides even NaN and infinity.
template <class T>
INLINE T times(T weight, T value) {
  return weight == 0 ? 0 : weight * value;
}
