// Positions in a batch of volumes, for the pools and the convolution. An image has a depth of 1.
#pragma once

#include "divisor.cuh"

// A Triple is lengths, or a position.
struct Triple {
  int z, y, x;

  INLINE int count() const { return z * y * x; }
  INLINE int index(Triple p) const { return (p.z * y + p.y) * x + p.x; }
  INLINE bool holds(Triple p) const { return (u32(p.z) < u32(z)) & (u32(p.y) < u32(y)) & (u32(p.x) < u32(x)); }
};

INLINE Triple operator+(Triple a, Triple b) { return {a.z + b.z, a.y + b.y, a.x + b.x}; }
INLINE Triple operator-(Triple a, Triple b) { return {a.z - b.z, a.y - b.y, a.x - b.x}; }
INLINE Triple operator*(Triple a, Triple b) { return {a.z * b.z, a.y * b.y, a.x * b.x}; }

// Lengths are a Triple to divide by.
struct Lengths : Triple {
  Divisor by_z, by_y, by_x;

  // split gives the position of element i in a row of such volumes, and leaves in i its volume.
  template <class Index>
  INLINE Triple split(Index& i) const {
    Triple p;
    p.x = by_x.take(i);
    p.y = by_y.take(i);
    p.z = by_z.take(i);
    return p;
  }
};

// The position is not negative.
INLINE Triple operator/(Triple p, const Lengths& by) {
  return {by.by_z.quotient(p.z), by.by_y.quotient(p.y), by.by_x.quotient(p.x)};
}

#define TRIPLE(a) i64 a##_z, i64 a##_y, i64 a##_x
#define TRIPLE_OF(a) \
  Triple { int(a##_z), int(a##_y), int(a##_x) }
#define LENGTHS(a) DIVISOR(a##_z), DIVISOR(a##_y), DIVISOR(a##_x)
#define LENGTHS_OF(a) \
  Lengths { TRIPLE_OF(a), DIVISOR_OF(a##_z), DIVISOR_OF(a##_y), DIVISOR_OF(a##_x) }
