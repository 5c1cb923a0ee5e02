// Boxes and scores, with the very roundings of kernels/ref/nms.go.
#pragma once

#include "common.cuh"

// Neither nvcc nor ptxas fuses these into a multiply-add.
INLINE float plus(float a, float b) { return __fadd_rn(a, b); }
INLINE double plus(double a, double b) { return __dadd_rn(a, b); }
INLINE float product(float a, float b) { return __fmul_rn(a, b); }
INLINE double product(double a, double b) { return __dmul_rn(a, b); }

// The values are those of package kernels.
enum class BoxFormat { xyxy, xywh, cxcywh };

template <class T>
struct alignas(16) Rectangle {
  T left, top, right, bottom;

  INLINE T area() const { return product(plus(right, -left), plus(bottom, -top)); }

  INLINE bool overlaps(const Rectangle& o, T threshold) const {
    T width = plus(fmin(right, o.right), -fmax(left, o.left));
    T height = plus(fmin(bottom, o.bottom), -fmax(top, o.top));
    if (width <= 0 || height <= 0) return false;
    T inter = product(width, height);
    return inter / plus(plus(area(), o.area()), -inter) > threshold;
  }
};

// read_box takes box i of an image from (B,N,4), and says whether it is finite.
template <class T>
INLINE bool read_box(Rectangle<T>& r, const Array& boxes, i64 image, i64 i, BoxFormat format) {
  T x1 = boxes.at<T>(image, i, 0), y1 = boxes.at<T>(image, i, 1);
  T x2 = boxes.at<T>(image, i, 2), y2 = boxes.at<T>(image, i, 3);
  if (format == BoxFormat::xywh) {
    x2 = plus(x1, x2), y2 = plus(y1, y2);
  } else if (format == BoxFormat::cxcywh) {
    T dx = product(x2, T(0.5)), dy = product(y2, T(0.5));
    x2 = plus(x1, dx), y2 = plus(y1, dy), x1 = plus(x1, -dx), y1 = plus(y1, -dy);
  }
  r = {fmin(x1, x2), fmin(y1, y2), fmax(x1, x2), fmax(y1, y2)};
  return isfinite(x1) && isfinite(y1) && isfinite(x2) && isfinite(y2);
}

// An Entry is a candidate to be sorted. Its id, box * classes + class, settles
// equal scores, so the order is that of a stable sort however entries arrive.
template <class T>
struct alignas(2 * sizeof(T)) Entry {
  T score;
  u32 id;

  INLINE bool before(const Entry& o) const { return score > o.score || (score == o.score && id < o.id); }
};
