// The cross-entropy of package nn and the decoding of internal/graph/op/anchors, on row-major
// arrays. Each follows the Go code of the same name.
#include "elements.cuh"

// A Softmax is one row of logits, whose logarithm of a sum is kept as two terms.
template <class T>
struct Softmax {
  const T* logits;
  T top, log_sum;

  INLINE Softmax(const T* logits, i64 classes) : logits(logits), top(logits[0]) {
    T sum = 0;
#pragma unroll 1
    for (i64 c = 1; c < classes; c++) top = fmax(top, logits[c]);
#pragma unroll 1
    for (i64 c = 0; c < classes; c++) sum += exp(logits[c] - top);
    log_sum = log(sum);
  }

  INLINE T log_probability(i64 c) const { return logits[c] - top - log_sum; }
};

// One block takes the batch. A label that is no class gives NaN.
template <class T>
INLINE void cross_entropy(i64 rows, i64 classes, T* loss, const T* logits, const i64* labels) {
  T total[1] = {};
  for (i64 i = threadIdx.x; i < rows; i += block_threads) {
    total[0] -= labels[i] >= 0 && labels[i] < classes
                    ? Softmax<T>(logits + i * classes, classes).log_probability(labels[i])
                    : T(NAN);
  }
  block_sums(total);
  if (threadIdx.x == 0) *loss = total[0] / rows;
}

template <class T>
INLINE void cross_entropy_grad(i64 rows, i64 classes, T* d_logits, const T* logits, const i64* labels, T d_loss) {
  i64 i = i64(blockIdx.x) * block_threads + threadIdx.x;
  if (i >= rows) return;
  const Softmax<T> row(logits + i * classes, classes);
#pragma unroll 1
  for (i64 c = 0; c < classes; c++) {
    T log_p = row.log_probability(c), p = log_p < -40 ? 0 : exp(log_p);
    d_logits[i * classes + c] = (p - (c == labels[i])) * d_loss / rows;
  }
}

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
  KERNEL(cross_entropy_##F, i64 rows, i64 classes, T* loss, const T* logits, const i64* labels) {                      \
    cross_entropy(rows, classes, loss, logits, labels);                                                                \
  }                                                                                                                    \
  KERNEL(cross_entropy_grad_##F, i64 rows, i64 classes, T* out, const T* logits, const i64* labels, const T* d) {      \
    cross_entropy_grad(rows, classes, out, logits, labels, *d);                                                        \
  }                                                                                                                    \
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
