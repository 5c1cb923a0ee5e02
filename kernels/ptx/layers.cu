// The activations, pools and upsampling of package nn, on row-major arrays.
#include "activate.cuh"
#include "window.cuh"

INLINE Triple at_least_0(Triple p) { return {max(p.z, 0), max(p.y, 0), max(p.x, 0)}; }

// A Geometry is a window that moves over planes, as in internal/cpu/window.
struct Geometry {
  i64 planes;
  Lengths in, out, stride, dilation;
  Triple size, pad;

  // corner is where the window of an output position starts in the input.
  INLINE Triple corner(Triple position) const { return position * stride - pad; }

  // taps_before counts those of a window that lie before a position.
  INLINE Triple taps_before(Triple corner, Triple p) const {
    const Triple taps = at_least_0(p - corner + dilation - Triple{1, 1, 1}) / dilation;
    return {min(taps.z, size.z), min(taps.y, size.y), min(taps.x, size.x)};
  }
};

#define GEOMETRY i64 planes, LENGTHS(in), LENGTHS(out), LENGTHS(stride), LENGTHS(dilation), TRIPLE(size), TRIPLE(pad)
#define GEOMETRY_OF                                                                                                    \
  Geometry {                                                                                                           \
    planes, LENGTHS_OF(in), LENGTHS_OF(out), LENGTHS_OF(stride), LENGTHS_OF(dilation), TRIPLE_OF(size), TRIPLE_OF(pad) \
  }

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

// for_each_tap visits the elements of a plane that the window of an output position reads.
template <class F>
INLINE void for_each_tap(const Geometry& g, Triple position, F visit) {
  const Triple corner = g.corner(position);
  for_each_in(g.size, g.taps_before(corner, {}), g.taps_before(corner, g.in),
              [&](Triple tap) { visit(g.in.index(corner + tap * g.dilation)); });
}

// for_each_reader visits the output positions whose windows read a pixel.
template <class F>
INLINE void for_each_reader(const Geometry& g, Triple pixel, F visit) {
  const Triple one{1, 1, 1}, reach = pixel + g.pad + g.stride, span = (g.size - one) * g.dilation + one;
  for_each_in(g.out, at_least_0(reach - span) / g.stride, reach / g.stride, [&](Triple position) {
    const Triple distance = pixel - g.corner(position);
    if (one.holds(distance - distance / g.dilation * g.dilation)) visit(position);
  });
}

// winner finds a window's first greatest element, or its last NaN.
template <class T>
INLINE int winner(const Geometry& g, const T* plane, Triple position) {
  int best = -1;
  T top = 0;
  for_each_tap(g, position, [&](int at) {
    const T v = plane[at];
    if (best < 0 || v > top || v != v) best = at, top = v;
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
    T sum = 0;
    for_each_reader(g, pixel, [&](Triple position) {
      const i64 window = plane * g.out.count() + g.out.index(position);
      if (winners[window] == g.in.index(pixel)) sum += d_y[window];
    });
    d_x[i] = gated(x[i], sum, slope);
  });
}

// counted_taps are those in the input, or in so much padding before and after it.
INLINE int counted_taps(const Geometry& g, Triple position, Triple before, Triple after) {
  return (g.taps_before(g.corner(position), g.in + after) - g.taps_before(g.corner(position) + before, {})).count();
}

template <class T>
INLINE void avg_pool(const Geometry g, T* y, const T* x, Triple before, Triple after) {
  for_each_element(g, g.out, [&](i64 i, i64 plane, Triple position) {
    T sum = 0;
    for_each_tap(g, position, [&](int at) { sum += x[plane * g.in.count() + at]; });
    y[i] = sum / counted_taps(g, position, before, after);
  });
}

template <class T>
INLINE void avg_pool_grad(const Geometry g, T* d_x, const T* d_y, Triple before, Triple after) {
  for_each_element(g, g.in, [&](i64 i, i64 plane, Triple pixel) {
    T sum = 0;
    for_each_reader(g, pixel, [&](Triple position) {
      sum += d_y[plane * g.out.count() + g.out.index(position)] / counted_taps(g, position, before, after);
    });
    d_x[i] = sum;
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
    for_each_tap(g, position, [&](int at) { sum += d_y[plane * g.in.count() + at]; });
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
  KERNEL(avg_pool_##F, GEOMETRY, T* y, const T* x, TRIPLE(before), TRIPLE(after)) {                                    \
    avg_pool(GEOMETRY_OF, y, x, TRIPLE_OF(before), TRIPLE_OF(after));                                                  \
  }                                                                                                                    \
  KERNEL(avg_pool_grad_##F, GEOMETRY, T* d_x, const T* d_y, TRIPLE(before), TRIPLE(after)) {                           \
    avg_pool_grad(GEOMETRY_OF, d_x, d_y, TRIPLE_OF(before), TRIPLE_OF(after));                                         \
  }                                                                                                                    \
  KERNEL(upsample_##F, GEOMETRY, T* y, const T* x) { upsample(GEOMETRY_OF, y, x); }                                    \
  KERNEL(upsample_grad_##F, GEOMETRY, T* d_x, const T* d_y) { upsample_grad(GEOMETRY_OF, d_x, d_y); }
LAYERS(float, f32)
LAYERS(double, f64)
