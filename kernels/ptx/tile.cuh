// What the fast samplers share. They take the common calls: Bilinear and the nearest modes, in
// float32, with a finite Fill, on arrays whose items 32 bits can span. internal/device/fast.go
// picks them and lays out their blocks.
#pragma once

#include "lean.cuh"

// These parameters hold two numbers each, which load together.
INLINE int low(i64 pair) { return int(pair); }
INLINE int high(i64 pair) { return int(pair >> 32); }

constexpr int channel_group = 4;  // a part starts at a multiple, so channel c has Fill c % 4

// A Tile is a block's share of a launch: some rows of one item, blockDim.x wide, in one part of the channels.
// The low bits of blockIdx.x number the parts, or else threadIdx.z does.
struct Tile {
  u32 item, first_channel;
  int x, first_row, end_row, channels;

  // A batch too long for gridDim.z goes on along y, and each block then has all rows.
  INLINE Tile(const Extent& out, i64 rows, i64 steps, i64 parts, int part_in_block)
      : item(blockIdx.z + blockIdx.y * high(steps)),
        first_channel(((blockIdx.x & ~(~0u << low(parts))) + part_in_block) * high(parts)),
        x((blockIdx.x >> low(parts)) * blockDim.x + threadIdx.x),
        first_row(blockIdx.y * low(steps)),
        end_row(kept(min(first_row + low(rows), high(rows)))),
        channels(kept(max(min(high(parts), int(out.channels) - int(first_channel)), 0))) {}

  // each gives the thread its pixels, and their rows' numbers. With Together all threads get as many,
  // so that they can exchange values, and live is false for a pixel past the edge.
  template <int Rank, bool Together, class F>
  INLINE void each(const Extent& out, F visit) const {
    const bool in_row = x < int(out.length[0]);
    if (!Together && !in_row) return;
    const int end = Together ? end_row + threadIdx.y : end_row;
#pragma unroll 1
    for (int row = first_row + threadIdx.y; row < end; row += blockDim.y) {
      int pixel[Rank] = {x, row};
      if constexpr (Rank == 3) pixel[2] = u32(row) / u32(out.length[1]), pixel[1] -= pixel[2] * int(out.length[1]);
      visit(pixel, row, !Together || (in_row && row < end_row));
    }
  }

  // offset finds the first channel in an array.
  INLINE i64 offset(const Array& a) const { return item * u64(a.n) + first_channel * u32(a.c); }

  template <class E>
  INLINE E* plane(const Array& a) const {
    return ahead(static_cast<E*>(a.data), offset(a));
  }
};

// A block's rows, and all; the first row and the item that blockIdx.y adds; the bits of a part's number, and its
// channels.
#define TILE i64 tile_rows, i64 tile_steps, i64 tile_parts
#define TILE_OF(part_in_block) Tile(EXTENT_OF, tile_rows, tile_steps, tile_parts, part_in_block)

// Floats are what each thread would otherwise have to convert from the Sampling.
struct Floats {
  float scale[3], shift, offset[3];  // pixel = (coordinate + shift) * scale + offset
  float mirror;                      // where Reflection turns, before the first pixel
  float fills[channel_group], last[3];

  INLINE float fill(int c) const { return c == 0 ? fills[0] : c == 1 ? fills[1] : c == 2 ? fills[2] : fills[3]; }
};

#define FLOATS \
  i64 floats_0, i64 floats_1, i64 floats_2, i64 floats_3, i64 floats_4, i64 floats_5, i64 floats_6, i64 floats_7
#define TWO_FLOATS(i) __int_as_float(low(floats_##i)), __int_as_float(high(floats_##i))
#define FLOATS_OF                                                                                                  \
  (Floats{TWO_FLOATS(0), TWO_FLOATS(1), TWO_FLOATS(2), TWO_FLOATS(3), TWO_FLOATS(4), TWO_FLOATS(5), TWO_FLOATS(6), \
          __int_as_float(low(floats_7))})

template <int Rank>
INLINE int offset_of(const Array& a, const int (&pixel)[Rank]) {
  u32 offset = 0;  // which may wrap for a pixel that is not used
#pragma unroll
  for (int axis = 0; axis < Rank; axis++) offset += u32(pixel[axis]) * u32(a.step[axis]);
  return offset;
}
