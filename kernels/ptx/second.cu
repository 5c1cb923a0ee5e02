// What second derivatives need beyond the first ones' kernels.
//
// Those of GridSample and Displace are the gradients of the sum of d_dst times the sampled value's
// slope along a direction, as kernels/ref/second.go defines them. So each weight is a Dual: it
// comes with its change along that direction.
#include "guides.cuh"

template <class T>
struct Dual {
  T value, change;

  INLINE Dual operator*(Dual b) const { return {value * b.value, value * b.change + change * b.value}; }
};

// An AxisTaps is a position's taps along one axis. A slope is with respect to the coordinate.
template <class T, class Index, int Width>
struct AxisTaps {
  Index index[Width];
  Dual<T> weight[Width], slope[Width];

  // locate reports whether the coordinate is a position.
  INLINE bool locate(T coordinate, T direction, const Sampling& s, int a) {
    const Units<T> units = source_units<T>(s, a);
    const auto spot =
        find_spot<Width>(coordinate, units, Axis<T, Index>{Index(s.source[a]), s.padding, s.align_corners}, s.mode);
    const T t = spot.x - floor(spot.x), gain = spot.slope * units.scale;
    T weights[Width] = {1 - t, t}, slopes[Width] = {-1, 1}, curvatures[Width] = {};
    if constexpr (Width == 4) {
      constexpr T keys = -0.75;
      cubic(t, weights, slopes);
      curvatures[0] = keys * (6 * t - 4), curvatures[1] = 6 * (keys + 2) * t - 2 * (keys + 3);
      curvatures[3] = keys * (2 - 6 * t), curvatures[2] = -curvatures[0] - curvatures[1] - curvatures[3];
    }
#pragma unroll
    for (int k = 0; k < Width; k++) {
      index[k] = spot.index[k];
      weight[k] = {weights[k], slopes[k] * gain * direction};
      slope[k] = {slopes[k] * gain, curvatures[k] * gain * gain * direction};
    }
    return !isnan(spot.x);
  }
};

struct Arrays {
  Array d_src, d_guide, dd_dst, direction, d_dst, src;
};

// second_channel adds one channel's terms to the gradients of the source and the coordinates, and
// returns its slope along the direction.
template <class F, int Rank, int Width, class T, class Index>
INLINE T second_channel(T (&gradient)[Rank], const Arrays& arrays, const AxisTaps<T, Index, Width> (&axes)[Rank],
                        const Sampling& s, i64 n, int c, T incoming) {
  constexpr int rows = Rank == 2 ? Width : Width * Width;
  T along = 0;
#pragma unroll(rows == 2 ? 2 : 1)
  for (int row = 0; row < rows; row++) {
    Index pixel[Rank] = {0, axes[1].index[row % Width]};
    Dual<T> across[Rank] = {axes[1].weight[row % Width], axes[1].slope[row % Width]};  // for each coordinate
    if constexpr (Rank == 3) {
      const Dual<T> weight = axes[2].weight[row / Width];
      pixel[2] = axes[2].index[row / Width];
      across[2] = across[0] * axes[2].slope[row / Width];
      across[0] = across[0] * weight, across[1] = across[1] * weight;
    }
#pragma unroll
    for (int k = 0; k < Width; k++) {
      pixel[0] = axes[0].index[k];
      const bool inside = pixel[0] >= 0 && pixel[1] >= 0 && pixel[Rank - 1] >= 0;
      const T value = inside ? F::load_pixel(arrays.src, arrays.src.element(n, c, pixel)) : s.fill_term(T(1), c);
      const T change = (axes[0].weight[k] * across[0]).change;
      along += times(change, value);
      if (arrays.d_src.data && inside && change != 0)
        F::add(arrays.d_src, arrays.d_src.element(n, c, pixel), change * incoming);
#pragma unroll
      for (int a = 0; a < Rank; a++)
        gradient[a] += times(((a == 0 ? axes[0].slope[k] : axes[0].weight[k]) * across[a]).change, incoming * value);
    }
  }
  return along;
}

template <class F, int Rank, int Width>
INLINE void second(const Arrays& arrays, const Frame& frame) {
  using T = typename F::Real;
  using Index = typename F::Index;
  for_each_item(frame.out, [&](i64 n) {
    ByGrid<F, Rank> guide(frame, n);
    for_each_pixel<Rank, Index>(frame.out, [&](const Index(&pixel)[Rank], bool live) {
      if (!live) return;
      const auto point = guide.sample(pixel, 0);
      AxisTaps<T, Index, Width> axes[Rank];
      bool is_position = true;
#pragma unroll
      for (int a = 0; a < Rank; a++) {
        const T direction = F::load(arrays.direction, arrays.direction.element(n, a, pixel));
        is_position &= axes[a].locate(point.to[a], direction, frame.s, a);
      }
      T gradient[Rank];
#pragma unroll
      for (int a = 0; a < Rank; a++) gradient[a] = is_position ? 0 : T(NAN);
#pragma unroll 1
      for (int c = 0; c < frame.out.channels; c++) {
        const T incoming = F::load(arrays.d_dst, arrays.d_dst.element(n, c, pixel));
        const T along = is_position ? second_channel<F>(gradient, arrays, axes, frame.s, n, c, incoming) : T(NAN);
        if (arrays.dd_dst.data) F::store(arrays.dd_dst, arrays.dd_dst.element(n, c, pixel), along);
      }
      if (arrays.d_guide.data) guide.backward(arrays.d_guide, pixel, point, gradient);
    });
  });
}

#define SECOND(variant, F, Rank, Width)                                                                               \
  KERNEL(second_##variant##_##F, EXTENT, ARRAY(d_src), ARRAY(d_guide), ARRAY(dd_dst), ARRAY(direction), ARRAY(d_dst), \
         ARRAY(src), ARRAY(guide), SAMPLING) {                                                                        \
    second<F, Rank, Width>(                                                                                           \
        {ARRAY_OF(d_src), ARRAY_OF(d_guide), ARRAY_OF(dd_dst), ARRAY_OF(direction), ARRAY_OF(d_dst), ARRAY_OF(src)},  \
        {ARRAY_OF(guide), EXTENT_OF, SAMPLING_OF});                                                                   \
  }

// at_winners reads values where each window of a pool has its winner, which counts from the start of its plane.
#define SECONDS(T, F)                                                                                     \
  SECOND(linear2, F, 2, 2)                                                                                \
  SECOND(linear3, F, 3, 2)                                                                                \
  SECOND(cubic2, F, 2, 4)                                                                                 \
  SECOND(cubic3, F, 3, 4)                                                                                 \
  KERNEL(at_winners_##F, i64 count, i64 windows, i64 pixels, T* y, const T* values, const int* winners) { \
    for_each_index(count, [&](i64 i) { y[i] = values[i / windows * pixels + winners[i]]; });              \
  }
SECONDS(float, f32)
SECONDS(double, f64)
