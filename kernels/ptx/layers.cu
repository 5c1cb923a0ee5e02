// The activations, pools and upsampling of package nn, on row-major arrays.
#include "activate.cuh"
#include "window.cuh"

// A Geometry is a window that moves over planes, as in internal/cpu/window.
struct Geometry {
  i64 planes;
  Lengths in, out, stride;
  Triple size, pad;

  // corner is where the window of an output position starts in the input.
  INLINE Triple corner(Triple position) const { return position * stride - pad; }
};

#define GEOMETRY i64 planes, LENGTHS(in), LENGTHS(out), LENGTHS(stride), TRIPLE(size), TRIPLE(pad)
#define GEOMETRY_OF \
  Geometry { planes, LENGTHS_OF(in), LENGTHS_OF(out), LENGTHS_OF(stride), TRIPLE_OF(size), TRIPLE_OF(pad) }

template <class T>
INLINE void activate(i64 count, Divisor channels, Divisor pixels, T slope, T* y, const T* x, const T* bias) {
  for_each_index(count, [&](i64 i) {
    i64 plane = bias ? pixels.quotient(i) : 0;
    y[i] = activated(x[i], bias, channels.take(plane), slope);
  });
}

// gated is an activation's gradient. As in PyTorch, a NaN counts as positive in a ReLU, and as
// negative in a leaky one.
template <class T>
INLINE T gated(T x, T d_y, T slope) {
  return (slope == 0 ? !(x <= 0) : x > 0) ? d_y : times(slope, d_y);
}

template <class T>
INLINE void activate_grad(i64 count, T slope, T* d_x, const T* x, const T* d_y) {
  for_each_index(count, [&](i64 i) { d_x[i] = gated(x[i], d_y[i], slope); });
}

// for_each_element visits planes of the given lengths.
template <class F>
INLINE void for_each_element(const Geometry& g, const Lengths& lengths, F visit) {
  for_each_index(g.planes * lengths.count(), [&](i64 i) {
    i64 plane = i;
    const Triple p = lengths.split(plane);
    visit(i, plane, p);
  });
}

// for_each_in visits the positions from start up to end that lie within the lengths.
template <class F>
INLINE void for_each_in(Triple lengths, Triple start, Triple end, F visit) {
#pragma unroll 1
  for (int z = max(start.z, 0); z < min(end.z, lengths.z); z++)
#pragma unroll 1
    for (int y = max(start.y, 0); y < min(end.y, lengths.y); y++)
#pragma unroll 1
      for (int x = max(start.x, 0); x < min(end.x, lengths.x); x++) visit(Triple{z, y, x});
}

// winner finds a window's first greatest element, or its last NaN.
template <class T>
INLINE int winner(const Geometry& g, const T* plane, Triple position) {
  int best = -1;
  T top = 0;
  for_each_in(g.in, g.corner(position), g.corner(position) + g.size, [&](Triple p) {
    const T v = plane[g.in.index(p)];
    if (best < 0 || v > top || v != v) best = g.in.index(p), top = v;
  });
  return best;
}

template <class T>
INLINE void max_pool(const Geometry g, T* y, const T* x, T slope) {
  for_each_element(g, g.out, [&](i64 i, i64 plane, Triple position) {
    const T* source = x + plane * g.in.count();
    y[i] = activated<T>(source[winner(g, source, position)], nullptr, 0, slope);
  });
}

template <class T>
INLINE void pool_winners(const Geometry g, int* winners, const T* x) {
  for_each_element(
      g, g.out, [&](i64 i, i64 plane, Triple position) { winners[i] = winner(g, x + plane * g.in.count(), position); });
}

// Each element asks the windows that hold it whether it won, so no sum needs atomics.
template <class T>
INLINE void max_pool_grad(const Geometry g, T* d_x, const T* x, const T* d_y, const int* winners, T slope) {
  for_each_element(g, g.in, [&](i64 i, i64 plane, Triple pixel) {
    const Triple reach = pixel + g.pad + g.stride, past = reach - g.size;
    const Triple first = Triple{max(past.z, 0), max(past.y, 0), max(past.x, 0)} / g.stride;
    T sum = 0;
    for_each_in(g.out, first, reach / g.stride, [&](Triple position) {
      const i64 window = plane * g.out.count() + g.out.index(position);
      if (winners[window] == g.in.index(pixel)) sum += d_y[window];
    });
    d_x[i] = gated(x[i], sum, slope);
  });
}

// The large array is the geometry's input.
template <class T>
INLINE void upsample(const Geometry g, T* y, const T* x) {
  for_each_element(g, g.in,
                   [&](i64 i, i64 plane, Triple p) { y[i] = x[plane * g.out.count() + g.out.index(p / g.stride)]; });
}

template <class T>
INLINE void upsample_grad(const Geometry g, T* d_x, const T* d_y) {
  for_each_element(g, g.out, [&](i64 i, i64 plane, Triple position) {
    T sum = 0;
    for_each_in(g.in, g.corner(position), g.corner(position) + g.size,
                [&](Triple p) { sum += d_y[plane * g.in.count() + g.in.index(p)]; });
    d_x[i] = sum;
  });
}

#define LAYERS(T, F)                                                                                                   \
  KERNEL(activate_##F, i64 count, DIVISOR(channels), DIVISOR(pixels), double slope, T* y, const T* x, const T* bias) { \
    activate(count, DIVISOR_OF(channels), DIVISOR_OF(pixels), T(slope), y, x, bias);                                   \
  }                                                                                                                    \
  KERNEL(activate_grad_##F, i64 count, double slope, T* d_x, const T* x, const T* d_y) {                               \
    activate_grad(count, T(slope), d_x, x, d_y);                                                                       \
  }                                                                                                                    \
  KERNEL(max_pool_##F, GEOMETRY, T* y, const T* x, double slope) { max_pool(GEOMETRY_OF, y, x, T(slope)); }            \
  KERNEL(pool_winners_##F, GEOMETRY, int* winners, const T* x) { pool_winners(GEOMETRY_OF, winners, x); }              \
  KERNEL(max_pool_grad_##F, GEOMETRY, T* d_x, const T* x, const T* d_y, const int* winners, double slope) {            \
    max_pool_grad(GEOMETRY_OF, d_x, x, d_y, winners, T(slope));                                                        \
  }                                                                                                                    \
  KERNEL(upsample_##F, GEOMETRY, T* y, const T* x) { upsample(GEOMETRY_OF, y, x); }                                    \
  KERNEL(upsample_grad_##F, GEOMETRY, T* d_x, const T* d_y) { upsample_grad(GEOMETRY_OF, d_x, d_y); }
LAYERS(float, f32)
LAYERS(double, f64)
