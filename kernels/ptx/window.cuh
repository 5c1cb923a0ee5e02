// A filter or a pool that moves over a batch of volumes: Geometry in ops/nn/internal/window.
#pragma once

#include "common.cuh"

// A Triple is lengths, or a position.
struct Triple {
  int z, y, x;

  INLINE int count() const { return z * y * x; }
  INLINE int index(Triple p) const { return (p.z * y + p.y) * x + p.x; }
  INLINE bool holds(Triple p) const { return u32(p.z) < u32(z) && u32(p.y) < u32(y) && u32(p.x) < u32(x); }

  // split gives the position of element i in a row of such volumes, and leaves in i its volume.
  template <class Index>
  INLINE Triple split(Index& i) const {
    Triple p = {};
    p.x = take(i, x);
    p.y = take(i, y);
    p.z = take(i, z);
    return p;
  }

  template <class Index>
  static INLINE int take(Index& i, int length) {
    if (length == 1) return 0;
    int remainder = i % length;
    i /= length;
    return remainder;
  }
};

INLINE Triple operator+(Triple a, Triple b) { return {a.z + b.z, a.y + b.y, a.x + b.x}; }
INLINE Triple operator-(Triple a, Triple b) { return {a.z - b.z, a.y - b.y, a.x - b.x}; }
INLINE Triple operator*(Triple a, Triple b) { return {a.z * b.z, a.y * b.y, a.x * b.x}; }
INLINE Triple operator/(Triple a, Triple b) { return {a.z / b.z, a.y / b.y, a.x / b.x}; }

struct Geometry {
  int items, inputs, outputs;
  Triple in, out, size, stride, pad;

  // corner is where the window of an output position starts in the input.
  INLINE Triple corner(Triple position) const { return position * stride - pad; }
};

#define TRIPLE(a) i64 a##_z, i64 a##_y, i64 a##_x
#define TRIPLE_OF(a) \
  Triple { int(a##_z), int(a##_y), int(a##_x) }
#define GEOMETRY i64 items, i64 inputs, i64 outputs, TRIPLE(in), TRIPLE(out), TRIPLE(size), TRIPLE(stride), TRIPLE(pad)
#define GEOMETRY_OF                                                                                           \
  Geometry {                                                                                                  \
    int(items), int(inputs), int(outputs), TRIPLE_OF(in), TRIPLE_OF(out), TRIPLE_OF(size), TRIPLE_OF(stride), \
        TRIPLE_OF(pad)                                                                                        \
  }
