// The matrix product, tiled through shared memory, under G.Mul and the convolution.
#pragma once

#include "common.cuh"

// multiply gives the block a square of the product, and each thread 4 by 4
// elements of that. internal/device has the square's side too.
//
// left takes a row and a term. right takes a column and gives a function of the term: a
// thread loads only one column, and so works out once what depends on it.
template <class T, class Left, class Right, class Put>
INLINE void multiply(i64 rows, i64 columns, i64 inner, Left left, Right right, Put put) {
  constexpr int side = 64, depth = 16, own = 4, threads = side / own;
  static_assert(threads * threads == block_threads);
  __shared__ T a[side][depth + 1], b[depth][side];
  const i64 across = (columns + side - 1) / side, top = blockIdx.x / across * side, first = blockIdx.x % across * side;
  const int y = threadIdx.x / threads, x = threadIdx.x % threads;
  const bool loads_column = first + threadIdx.x % side < columns;
  const auto from_column = right(loads_column ? first + threadIdx.x % side : 0);
  T sums[own][own] = {};
  for (i64 start = 0; start < inner; start += depth) {
#pragma unroll 1
    for (int i = threadIdx.x; i < side * depth; i += block_threads) {
      i64 row = top + i / depth;
      a[i / depth][i % depth] = row < rows && start + i % depth < inner ? left(row, start + i % depth) : 0;
      b[i / side][i % side] = loads_column && start + i / side < inner ? from_column(start + i / side) : 0;
    }
    __syncthreads();
#pragma unroll 1
    for (int k = 0; k < depth && top + y < rows && first + x < columns; k++) {
#pragma unroll
      for (int i = 0; i < own * own; i++)
        sums[i / own][i % own] += a[y + i / own * threads][k] * b[k][x + i % own * threads];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < own * own; i++) {
    i64 row = top + y + i / own * threads, column = first + x + i % own * threads;
    if (row < rows && column < columns) put(row, column, sums[i / own][i % own]);
  }
}
