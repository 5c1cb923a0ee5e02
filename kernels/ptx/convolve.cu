// The convolution and its gradients, each as one matrix product whose factors are read
// from where they lie. A place is item * pixels + pixel, and a tap is channel * area +
// its place in the window.
#include "activate.cuh"
#include "multiply.cuh"
#include "window.cuh"

// offset finds a channel's value at a place, among planes of so many pixels.
INLINE i64 offset(int channels, int pixels, int channel, int place) {
  return (i64(place / pixels) * channels + channel) * pixels + place % pixels;
}

// padded reads 0 outside a plane.
template <class T>
INLINE T padded(const T* planes, Triple lengths, i64 plane, Triple p) {
  return lengths.holds(p) ? planes[plane * lengths.count() + lengths.index(p)] : 0;
}

template <class T>
INLINE void convolve(const Geometry g, T* y, const T* x, const T* weight, const T* bias, T slope) {
  const int taps = g.inputs * g.size.count();
  multiply<T>(
      g.outputs, g.items * g.out.count(), taps, [=](i64 output, int tap) { return weight[output * taps + tap]; },
      [=](int item) {
        const Triple corner = g.corner(g.out.split(item));
        return [=](int channel) {
          const Triple p = corner + g.size.split(channel);
          return padded(x, g.in, i64(item) * g.inputs + channel, p);
        };
      },
      [=](int output, int place, T sum) {
        y[offset(g.outputs, g.out.count(), output, place)] = activated(sum, bias, output, slope);
      });
}

template <class T>
INLINE void convolve_input_grad(const Geometry g, T* d_x, const T* weight, const T* d_y) {
  const int area = g.size.count();
  const bool strided = g.stride.z > 1 || g.stride.y > 1 || g.stride.x > 1;
  multiply<T>(
      g.inputs, g.items * g.in.count(), g.outputs * area,
      [=](i64 input, int tap) { return weight[(i64(tap / area) * g.inputs + input) * area + tap % area]; },
      [=](int item) {
        const Triple pixel = g.in.split(item) + g.pad;
        return [=](int channel) {
          Triple p = pixel - g.size.split(channel);
          if (strided) {
            const Triple position = p / g.stride, rest = p - position * g.stride;
            if (rest.z || rest.y || rest.x) return T(0);
            p = position;
          }
          return padded(d_y, g.out, i64(item) * g.outputs + channel, p);
        };
      },
      [=](int input, int place, T sum) { d_x[offset(g.inputs, g.in.count(), input, place)] = sum; });
}

// The places are shared out along the grid's y, and each share has its own sums.
template <class T>
INLINE void convolve_weight_grad(const Geometry g, T* sums, const T* x, const T* d_y) {
  const int taps = g.inputs * g.size.count();
  const i64 places = g.items * g.out.count();
  const int first = places * blockIdx.y / gridDim.y, end = places * (blockIdx.y + 1) / gridDim.y;
  sums += i64(blockIdx.y) * g.outputs * taps;
  multiply<T>(
      g.outputs, taps, end - first,
      [=](int output, int place) { return d_y[offset(g.outputs, g.out.count(), output, first + place)]; },
      [=](int channel) {
        const Triple tap = g.size.split(channel);
        return [=](int place) {
          int item = first + place;
          const Triple p = g.corner(g.out.split(item)) + tap;
          return padded(x, g.in, i64(item) * g.inputs + channel, p);
        };
      },
      [=](i64 output, int tap, T sum) { sums[output * taps + tap] = sum; });
}

template <class T>
INLINE void add_parts(i64 count, i64 parts, T* total, const T* sums) {
  for_each_index(count, [&](i64 i) {
    T sum = 0;
#pragma unroll 4
    for (i64 part = 0; part < parts; part++) sum += sums[part * count + i];
    total[i] = sum;
  });
}

#define CONVOLUTION(T, F)                                                                          \
  KERNEL(convolve_##F, GEOMETRY, T* y, const T* x, const T* weight, const T* bias, double slope) { \
    convolve(GEOMETRY_OF, y, x, weight, bias, T(slope));                                           \
  }                                                                                                \
  KERNEL(convolve_input_grad_##F, GEOMETRY, T* d_x, const T* weight, const T* d_y) {               \
    convolve_input_grad(GEOMETRY_OF, d_x, weight, d_y);                                            \
  }                                                                                                \
  KERNEL(convolve_weight_grad_##F, GEOMETRY, T* sums, const T* x, const T* d_y) {                  \
    convolve_weight_grad(GEOMETRY_OF, sums, x, d_y);                                               \
  }                                                                                                \
  KERNEL(add_parts_##F, i64 count, i64 parts, T* total, const T* sums) { add_parts(count, parts, total, sums); }
CONVOLUTION(float, f32)
CONVOLUTION(double, f64)
