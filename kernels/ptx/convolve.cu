// The detector's convolution and its gradients, each as one matrix product whose
// factors are read from where they lie.
#include "common.cuh"

// multiply gives the block a square of the product, and each thread 4 by 4
// elements of that. internal/conv has the square's side too.
template <class T, class Left, class Right, class Put>
INLINE void multiply(i64 rows, i64 columns, i64 inner, Left left, Right right, Put put) {
  constexpr int side = 64, depth = 16, own = 4, threads = side / own;
  static_assert(threads * threads == block_threads);
  __shared__ T a[side][depth + 1], b[depth][side];
  const i64 across = (columns + side - 1) / side, top = blockIdx.x / across * side, first = blockIdx.x % across * side;
  const int y = threadIdx.x / threads, x = threadIdx.x % threads;
  T sums[own][own] = {};
  for (i64 start = 0; start < inner; start += depth) {
#pragma unroll 1
    for (int i = threadIdx.x; i < side * depth; i += block_threads) {
      i64 row = top + i / depth, column = first + i % side;
      a[i / depth][i % depth] = row < rows && start + i % depth < inner ? left(row, start + i % depth) : 0;
      b[i / side][i % side] = column < columns && start + i / side < inner ? right(start + i / side, column) : 0;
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

// A Convolution takes (items, inputs, height, width) to as many outputs, by a
// weight (outputs, inputs, side, side). A place is item * pixels + pixel, and a
// tap is channel * area + its place in the window.
struct Convolution {
  int items, inputs, outputs, height, width, side;

  INLINE int pixels() const { return height * width; }
  INLINE int area() const { return side * side; }
  INLINE i64 offset(int channels, int channel, int place) const {
    return (i64(place / pixels()) * channels + channel) * pixels() + place % pixels();
  }

  // window reads a tap round a place, or with a direction of -1 its mirror image.
  template <class T>
  INLINE T window(const T* image, int channels, int tap, int place, int direction) const {
    int dy = direction * (tap % area() / side - side / 2), dx = direction * (tap % side - side / 2);
    int y = place % pixels() / width + dy, x = place % width + dx;
    return y >= 0 && y < height && x >= 0 && x < width ? image[offset(channels, tap / area(), place) + dy * width + dx]
                                                       : 0;
  }
};

template <class T>
INLINE void convolve(Convolution c, T* y, const T* x, const T* weight) {
  const int taps = c.inputs * c.area();
  multiply<T>(
      c.outputs, c.items * c.pixels(), taps, [&](i64 output, int tap) { return weight[output * taps + tap]; },
      [&](int tap, int place) { return c.window(x, c.inputs, tap, place, 1); },
      [&](int output, int place, T sum) { y[c.offset(c.outputs, output, place)] = sum; });
}

template <class T>
INLINE void convolve_input_grad(Convolution c, T* d_x, const T* d_y, const T* weight) {
  multiply<T>(
      c.inputs, c.items * c.pixels(), c.outputs * c.area(),
      [&](i64 input, int tap) { return weight[(i64(tap / c.area()) * c.inputs + input) * c.area() + tap % c.area()]; },
      [&](int tap, int place) { return c.window(d_y, c.outputs, tap, place, -1); },
      [&](int input, int place, T sum) { d_x[c.offset(c.inputs, input, place)] = sum; });
}

template <class T>
INLINE void convolve_weight_grad(Convolution c, T* d_weight, const T* d_y, const T* x) {
  const int taps = c.inputs * c.area();
  multiply<T>(
      c.outputs, taps, c.items * c.pixels(),
      [&](int output, int place) { return d_y[c.offset(c.outputs, output, place)]; },
      [&](int place, int tap) { return c.window(x, c.inputs, tap, place, 1); },
      [&](i64 output, int tap, T sum) { d_weight[output * taps + tap] = sum; });
}

#define PRODUCT(name, T, F)                                                                                   \
  KERNEL(name##_##F, i64 items, i64 inputs, i64 outputs, i64 height, i64 width, i64 side, T* out, const T* a, \
         const T* b) {                                                                                        \
    name({int(items), int(inputs), int(outputs), int(height), int(width), int(side)}, out, a, b);             \
  }
#define PRODUCTS(T, F) PRODUCT(convolve, T, F) PRODUCT(convolve_input_grad, T, F) PRODUCT(convolve_weight_grad, T, F)
PRODUCTS(float, f32)
PRODUCTS(double, f64)
