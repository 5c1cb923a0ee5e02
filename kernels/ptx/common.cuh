// What all kernels share: parameters, strided arrays, and sums over a block.
//
// cu copies exactly 8 bytes for each parameter, so a kernel takes only pointers,
// i64 and double. Macros such as ARRAY spell a struct out as parameters, and
// their partners such as ARRAY_OF put it together again. Package
// internal/device lists the arguments in the same order.
#pragma once

#define KERNEL(name, ...) extern "C" __global__ void name(__VA_ARGS__)

#define INLINE __device__ __forceinline__

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;

// Every kernel of ours runs in blocks of this many threads.
constexpr int block_threads = 256, warp_threads = 32;
constexpr u32 whole_warp = 0xffffffff;

INLINE int thread_id() { return threadIdx.y * blockDim.x + threadIdx.x; }
INLINE int lane_id() { return thread_id() % warp_threads; }

// The values are those of Elem in package internal/device, which describes them.
enum class Element : i64 {
  none,
  uint8,
  float32,
  float64,
  int64,
  measured32,
  measured64,
  added32,
  added64,
  uint16,
  int16,
  float16,
  float16_bits,
};

// An Array is device memory with strides, in elements, for the batch, the
// channel and x, y, z. A grid's coordinate counts as its channel, and a matrix
// has its columns along x. An axis that repeats or is missing has stride 0.
struct Array {
  void* data;  // null for a result that is not wanted
  Element type;
  i64 n, c, step[3];

  template <int Rank, class Index>
  INLINE i64 element(i64 item, i64 channel, const Index (&pixel)[Rank]) const {
    i64 offset = 0;
#pragma unroll
    for (int axis = 0; axis < Rank; axis++) offset += pixel[axis] * step[axis];
    return item * n + channel * c + offset;
  }

  template <class E>
  INLINE E& at(i64 offset) const {
    return static_cast<E*>(data)[offset];
  }

  template <class E>
  INLINE E& at(i64 item, i64 y, i64 x) const {
    return at<E>(item * n + y * step[1] + x * step[0]);
  }
};

#define ARRAY(a) void *a, i64 a##_type, i64 a##_n, i64 a##_c, i64 a##_x, i64 a##_y, i64 a##_z
#define ARRAY_OF(a)                                             \
  Array {                                                       \
    a, Element(a##_type), a##_n, a##_c, { a##_x, a##_y, a##_z } \
  }

// An Extent is the lengths of the array that a launch covers.
struct Extent {
  i64 batch, channels, length[3];
};

#define EXTENT i64 batch, i64 channels, i64 width, i64 height, i64 depth
#define EXTENT_OF                             \
  Extent {                                    \
    batch, channels, { width, height, depth } \
  }

// for_each_item gives the block its items of the batch, one at a time.
template <class F>
INLINE void for_each_item(const Extent& extent, F visit) {
  for (i64 n = blockIdx.z; n < extent.batch; n += gridDim.z) visit(n);
}

// for_each_pixel gives the thread its pixels of one item, with neighbouring
// lanes along x. All threads of a block get as many, so that they can exchange
// values; live is false for a pixel past the edge.
template <int Rank, class Index, class F>
INLINE void for_each_pixel(const Extent& extent, F visit) {
  i64 x = i64(blockIdx.x) * blockDim.x + threadIdx.x, rows = extent.length[1] * extent.length[2];
  for (i64 first = blockIdx.y * blockDim.y; first < rows; first += gridDim.y * blockDim.y) {
    i64 row = first + threadIdx.y;
    Index pixel[Rank] = {Index(x), Index(row)};
    if constexpr (Rank == 3) {
      pixel[2] = Index(row) / Index(extent.length[1]);
      pixel[1] -= pixel[2] * Index(extent.length[1]);
    }
    visit(pixel, x < extent.length[0] && row < rows);
  }
}

// for_each_index gives the thread its share of count elements, in a row of blocks.
template <class F>
INLINE void for_each_index(i64 count, F visit) {
#pragma unroll 1
  for (i64 i = i64(blockIdx.x) * block_threads + threadIdx.x; i < count; i += i64(gridDim.x) * block_threads) visit(i);
}

// for_each_cell visits the elements (n, y, x) of a batch of matrices.
template <class F>
INLINE void for_each_cell(const Extent& extent, F visit) {
  for_each_item(extent, [&](i64 n) {
    for_each_pixel<2, i64>(extent, [&](const i64(&cell)[2], bool live) {
      if (live) visit(n, cell[1], cell[0]);
    });
  });
}

// block_sums leaves in thread 0 the sum over the block of each of values.
template <class T, int Count>
INLINE void block_sums(T (&values)[Count]) {
  constexpr int warps = block_threads / warp_threads;
  __shared__ T partial[warps][Count];
#pragma unroll
  for (int i = 0; i < Count; i++) {
#pragma unroll
    for (int gap = warp_threads / 2; gap > 0; gap /= 2) values[i] += __shfl_down_sync(whole_warp, values[i], gap);
    if (lane_id() == 0) partial[thread_id() / warp_threads][i] = values[i];
  }
  __syncthreads();
  if (thread_id() == 0) {
#pragma unroll 1
    for (int warp = 1; warp < warps; warp++) {
#pragma unroll
      for (int i = 0; i < Count; i++) values[i] += partial[warp][i];
    }
  }
  __syncthreads();
}
