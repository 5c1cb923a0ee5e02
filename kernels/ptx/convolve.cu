// The detector's convolution and its gradients, each as one matrix product whose
// factors are read from where they lie.
#include "multiply.cuh"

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
