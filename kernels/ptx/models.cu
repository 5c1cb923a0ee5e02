// The decoding of internal/graph/op/anchors, on row-major arrays. It follows the Go code of the same name.
#include "elements.cuh"

// An Anchor is the predictions of one anchor in every cell of a level.
template <class T>
struct Anchor {
  enum Field { shift = 0, size = 2, object = 4, first_class = 5 };
  Array raw, result;  // (B, fields, cells) and (B, cells, columns)
  i64 width;          // of the level
  T stride, half_width, half_height;

  INLINE T sigmoid(i64 n, i64 field, i64 cell) const { return 1 / (1 + exp(-raw.at<T>(n, field, cell))); }
  INLINE T half_size(i64 n, int axis, i64 cell) const {
    return (axis ? half_height : half_width) * exp(raw.at<T>(n, size + axis, cell));
  }

  INLINE T decode(i64 n, i64 cell, i64 column, bool scores) const {
    if (scores) return sigmoid(n, object, cell) * sigmoid(n, first_class + column, cell);
    int axis = column % 2;
    T centre = ((axis ? cell / width : cell % width) + sigmoid(n, shift + axis, cell)) * stride;
    return centre + (column < 2 ? -1 : 1) * half_size(n, axis, cell);
  }

  // result holds gradients here. One of 0 hides a box that has overflowed.
  INLINE T gradient(i64 n, i64 field, i64 cell, i64 classes, bool scores) const {
    auto d = [&](i64 column) { return result.at<T>(n, cell, column); };
    if (scores != (field >= object)) return 0;
    const T own = sigmoid(n, field, cell), slope = own * (1 - own);
    const int axis = field % 2;
    if (field < size) return times(d(axis) + d(axis + 2), stride * slope);
    if (field < object) return times(d(axis + 2) - d(axis), half_size(n, axis, cell));
    if (field > object) return times(d(field - first_class), sigmoid(n, object, cell) * slope);
    T sum = 0;
#pragma unroll 1
    for (i64 c = 0; c < classes; c++) sum += times(d(c), sigmoid(n, first_class + c, cell) * slope);
    return sum;
  }
};

#define ANCHOR \
  ARRAY(raw), ARRAY(result), i64 level_width, double stride, double anchor_width, double anchor_height, i64 scores
#define ANCHOR_OF(T) \
  Anchor<T> { ARRAY_OF(raw), ARRAY_OF(result), level_width, T(stride), T(anchor_width / 2), T(anchor_height / 2) }

#define HEADS(T, F)                                                                                                    \
  KERNEL(decode_##F, EXTENT, ANCHOR) {                                                                                 \
    const auto a = ANCHOR_OF(T);                                                                                       \
    for_each_cell(EXTENT_OF, [&](i64 n, i64 y, i64 x) { a.result.at<T>(n, y, x) = a.decode(n, y, x, scores); });       \
  }                                                                                                                    \
  KERNEL(decode_grad_##F, EXTENT, ANCHOR, ARRAY(d_raw), i64 classes) {                                                 \
    const auto a = ANCHOR_OF(T);                                                                                       \
    const Array out = ARRAY_OF(d_raw);                                                                                 \
    for_each_cell(EXTENT_OF, [&](i64 n, i64 y, i64 x) { out.at<T>(n, y, x) = a.gradient(n, y, x, classes, scores); }); \
  }
HEADS(float, f32)
HEADS(double, f64)
