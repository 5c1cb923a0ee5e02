// The launches of nms.cu that compare boxes.
#pragma once

#include "nms.cuh"

// A Tile is boxes in shared memory, one from each thread.
template <class Shape>
struct Tile {
  Shape shapes[tile];
  i64 labels[tile];

  template <class T>
  INLINE void put(const Work<T>& w, const Input& in, u32 i) {
    shapes[threadIdx.x] = shape_of<Shape>(w, in, i, w.entries[i].id), labels[threadIdx.x] = w.labels[i];
  }
};

// Several blocks share out the kept boxes, and this one takes a part.
template <class Shape, class T>
INLINE void prune(const Work<T>& w, const Input& in, Tile<Shape>& winners, u32 start, u32 part, u32 parts, T threshold,
                  bool count_rivals) {
  if (w.finished(start + w.first)) return;
  const u32 share = max((w.kept + parts - 1) / parts, u32(word));
  const u32 begin = part * share, end = min(begin + share, w.kept);
  if (begin >= end) return;
  const u32 i = start + w.first + threadIdx.x, own = min(i, w.count - 1);
  const Shape shape = shape_of<Shape>(w, in, own, w.entries[own].id);
  const i64 label = w.labels[own];
  bool dropped = false;
  u32 rivals = 0;
  for (u32 first = begin; first < end; first += tile) {
    const u32 count = min(end - first, u32(tile));
    if (threadIdx.x < count) winners.put(w, in, w.winners[first + threadIdx.x]);
    __syncthreads();
    for (u32 k = 0; k < count && !dropped; k++) {
      if (winners.labels[k] != label) continue;
      rivals++;
      dropped = shape.iou(winners.shapes[k]) > threshold;
    }
    __syncthreads();
  }
  if (i >= w.count) return;
  if (dropped) {
    atomicOr(&w.rivals[i], gone);
  } else if (count_rivals && rivals) {
    atomicAdd(&w.rivals[i], rivals);
  }
}

// compare gives a block a square of the mask, with a side of 64 or 128: some candidates against
// some earlier ones. Only the squares up to the diagonal are launched, two rows of them for each y.
// Bits that concern a candidate which is gone may hold anything, as may those from the diagonal on.
template <class Shape, class T>
INLINE void compare(const Work<T>& w, const Input& in, Tile<Shape>& boxes, u32 start, u32 y, u32 squares, u32 side,
                    T threshold) {
  using Piece = unsigned short;
  constexpr u32 piece = 8 * sizeof(Piece);
  __shared__ u32 present[tile / word];
  const u32 t = threadIdx.x, x = w.first / tile;
  const u32 later = (x <= y ? y : squares - 1 - y) * side, earlier = (x <= y ? x : x - y - 1) * side;
  if (w.finished(start + later)) return;
  if (t < 2 * side) {  // boxes takes the earlier ones, and then the later
    const u32 i = start + (t < side ? earlier + t : later + t - side);
    const bool is_present = w.is_present(i);
    if (is_present) boxes.put(w, in, i);
    const u32 lanes = __ballot_sync(whole_warp, is_present);
    if (lane_id() == 0) present[t / word] = lanes;
  }
  __syncthreads();
  const u32 own = side + (t & (side - 1)), row = later + own - side, columns = side * side / tile;
  if (!(present[own / word] >> own % word & 1)) return;
  const Shape shape = boxes.shapes[own];
  const i64 label = boxes.labels[own];
  for (u32 first = (t & ~(side - 1)) * side / tile, end = first + columns; first < end && earlier + first < row;
       first += piece) {
    u32 bits = 0;
    for (u32 left = Piece(present[first / word] >> first % word); left; left &= left - 1) {
      const u32 bit = __ffs(left) - 1;
      if (boxes.labels[first + bit] == label && shape.iou(boxes.shapes[first + bit]) > threshold) bits |= 1u << bit;
    }
    const u32 column = earlier + first;
    reinterpret_cast<Piece*>(&w.bits(row, column / Bits::count))[column % Bits::count / piece] = bits;
  }
}
