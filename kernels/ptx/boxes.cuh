// Boxes of each shape, with the very roundings of kernels/ref/iou.go. A shape can read box i
// of an image from (B,N,numbers), and gives its IoU with another.
#pragma once

#include "rotated.cuh"

// The values are those of package kernels.
enum class BoxFormat { xyxy, xywh, cxcywh, cxcywha, xyzxyz };

INLINE int numbers_of(BoxFormat format) {
  return format == BoxFormat::xyzxyz ? 6 : format == BoxFormat::cxcywha ? 5 : 4;
}

// An Upright box is a rectangle or a cuboid.
template <class T, int Axes>
struct alignas(Axes == 2 ? 16 : 8) Upright {
  T low[Axes], high[Axes];

  // load says whether the corners are finite.
  INLINE bool load(const Array& boxes, i64 image, i64 i, BoxFormat format) {
    bool finite = true;
#pragma unroll
    for (int axis = 0; axis < Axes; axis++) {
      T from = boxes.at<T>(image, i, axis), to = boxes.at<T>(image, i, Axes + axis);
      if (format == BoxFormat::xywh) {
        to = plus(from, to);
      } else if (format == BoxFormat::cxcywh) {
        T half = product(to, T(0.5));
        to = plus(from, half), from = plus(from, -half);
      }
      low[axis] = fmin(from, to), high[axis] = fmax(from, to);
      finite = finite && isfinite(from) && isfinite(to);
    }
    return finite;
  }

  static INLINE Upright read(const Array& boxes, i64 image, i64 i, BoxFormat format) {
    Upright box;
    return box.load(boxes, image, i, format) ? box : Upright{};
  }

  INLINE T area() const {
    T all = plus(high[0], -low[0]);
#pragma unroll
    for (int axis = 1; axis < Axes; axis++) all = product(all, plus(high[axis], -low[axis]));
    return all;
  }

  INLINE T iou(const Upright& o) const {
    Upright shared;
    bool apart = false;
#pragma unroll
    for (int axis = 0; axis < Axes; axis++) {
      shared.low[axis] = fmax(low[axis], o.low[axis]), shared.high[axis] = fmin(high[axis], o.high[axis]);
      apart |= shared.high[axis] <= shared.low[axis];
    }
    if (apart) return 0;
    const T inter = shared.area();
    return fmax(inter / plus(plus(area(), o.area()), -inter), T(0));  // which is 0 for NaN
  }
};

template <class T>
using Rectangle = Upright<T, 2>;
template <class T>
using Cuboid = Upright<T, 3>;

template <class T>
struct RotatedBox {
  unfused::Rotated box;

  static INLINE RotatedBox read(const Array& boxes, i64 image, i64 i, BoxFormat) {
    auto number = [&](int x) { return double(boxes.at<T>(image, i, x)); };
    return {unfused::Rotated::of(number(0), number(1), number(2), number(3), number(4))};
  }

  INLINE T iou(const RotatedBox& o) const { return T(box.iou(o.box)); }
};

// EACH_SHAPE gives a macro each shape and type, with the end of its kernels' names.
#define SHAPES_OF(M, T, F) M(Rectangle<T>, T, F) M(RotatedBox<T>, T, rotated_##F) M(Cuboid<T>, T, volume_##F)
#define EACH_SHAPE(M) SHAPES_OF(M, float, f32) SHAPES_OF(M, double, f64)

// is_finite_box says whether a box of any format may be a candidate.
template <class T>
INLINE bool is_finite_box(const Array& boxes, i64 image, i64 i, BoxFormat format) {
  if (numbers_of(format) == 4) return Rectangle<T>().load(boxes, image, i, format);
  bool finite = true;
  for (int x = 0; x < numbers_of(format); x++) finite = finite && isfinite(boxes.at<T>(image, i, x));
  return finite;
}
