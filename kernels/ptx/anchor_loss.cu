// The loss of a detector head and its gradient. They follow package internal/graph/op/anchors,
// in double, so that both assign the same anchors. Each launch serves one anchor of one level.
#include "boxes.cuh"

constexpr double like_anchor = 2.5, near_object = 0.5, size_weight = 4;
enum Field { shift_field = 0, size_field = 2, object_field = 4, first_class_field = 5 };

struct Object {
  double centre[2], size[2];
  i64 label;  // -1 for an unused row, or a box without area

  // unlike is the greatest ratio between a side and the anchor's.
  INLINE double unlike(const double (&anchor)[2]) const {
    double w = size[0] / anchor[0], h = size[1] / anchor[1];
    return fmax(fmax(w, 1 / w), fmax(h, 1 / h));
  }

  INLINE Rectangle<double> corners() const {
    return {{centre[0] - size[0] / 2, centre[1] - size[1] / 2}, {centre[0] + size[0] / 2, centre[1] + size[1] / 2}};
  }
};

// The Truth is (B,M) objects, and for each the most unlike that its anchors may be.
template <class T>
struct Truth {
  i64 batch, count, classes;
  const T* boxes;
  const i64* labels;
  double* limits;

  INLINE Object object(i64 i) const {
    Object o;
    for (int a = 0; a < 2; a++) {
      double low = boxes[4 * i + a], high = boxes[4 * i + a + 2];
      o.centre[a] = low / 2 + high / 2, o.size[a] = fabs(high - low);
    }
    o.label = o.size[0] * o.size[1] == 0 ? -1 : labels[i];
    return o;
  }

  INLINE void limit(const double (&anchor)[2], bool first) const {
    for_each_index(batch * count, [&](i64 i) {
      limits[i] = fmin(first ? INFINITY : limits[i], fmax(object(i).unlike(anchor), like_anchor));
    });
  }
};

INLINE double sigmoid(double x) { return 1 / (1 + exp(-x)); }

// A Level is the predictions (B, fields, cells) of one anchor.
struct Level {
  Array raw;
  i64 length[2];
  double stride, anchor[2];

  // terms reports the loss of each field that has one, and its derivative. It returns
  // whether the anchor is assigned. An object that the host would refuse gives NaN.
  template <class T, class Report>
  INLINE bool terms(const Truth<T>& truth, i64 n, i64 cell, Report report) const {
    const i64 place[2] = {cell % length[0], cell / length[0]};
    auto field = [&](i64 f) { return double(raw.at<T>(n, f, cell)); };
    auto cross_entropy = [&](i64 f, double want) {
      double x = field(f);
      report(f, fmax(x, 0.0) - x * want + log1p(exp(-fabs(x))), (x < -40 ? 0 : sigmoid(x)) - want);
    };
    Object box, own{{}, {}, -1};
    for (int a = 0; a < 2; a++) {
      box.centre[a] = (place[a] + sigmoid(field(shift_field + a))) * stride;
      box.size[a] = anchor[a] * exp(field(size_field + a));
    }
    i64 near = -1;
    double most = near_object;
#pragma unroll 1
    for (i64 i = n * truth.count; i < (n + 1) * truth.count; i++) {
      const Object o = truth.object(i);
      if (o.label == -1) continue;
      if (o.label < 0 || o.label >= truth.classes || !isfinite(o.size[0] * o.size[1])) {
        report(object_field, NAN, NAN);
        return false;
      }
      if (double iou = o.corners().iou(box.corners()); iou > most) near = o.label, most = iou;
      auto inside = [&](int a) { return i64(fmin(fmax(o.centre[a] / stride, 0.0), length[a] - 1.0)) == place[a]; };
      if (!inside(0) || !inside(1)) continue;
      double unlike = o.unlike(anchor);
      if (unlike <= truth.limits[i] && (own.label < 0 || unlike < own.unlike(anchor))) own = o;
    }
    const bool assigned = own.label >= 0;
    if (assigned || near < 0) cross_entropy(object_field, assigned);
#pragma unroll
    for (int a = 0; a < 2; a++) {
      if (!assigned) break;
      cross_entropy(shift_field + a, fmin(fmax(own.centre[a] / stride - place[a], 0.0), 1.0));
      double miss = field(size_field + a) - log(own.size[a] / anchor[a]);
      report(size_field + a, size_weight * miss * miss, 2 * size_weight * miss);
    }
    const i64 label = assigned ? own.label : near;
#pragma unroll 1
    for (i64 c = 0; label >= 0 && c < truth.classes; c++) cross_entropy(first_class_field + c, c == label);
    return assigned;
  }

  template <class F>
  INLINE void for_each_prediction(i64 batch, F visit) const {
    const i64 cells = length[0] * length[1];
    for_each_index(batch * cells, [&](i64 i) { visit(i, i / cells, i % cells); });
  }

  // Each prediction gets its loss, and 1 or 0 for whether it is assigned.
  template <class T>
  INLINE void losses(const Truth<T>& truth, double* loss, double* assigned) const {
    for_each_prediction(truth.batch, [&](i64 i, i64 n, i64 cell) {
      double sum = 0;
      assigned[i] = terms(truth, n, cell, [&](i64, double term, double) { sum += term; });
      loss[i] = sum;
    });
  }

  template <class T>
  INLINE void slopes(const Truth<T>& truth, const Array& d_raw, double scale) const {
    for_each_prediction(truth.batch, [&](i64, i64 n, i64 cell) {
#pragma unroll 1
      for (i64 f = 0; f < first_class_field + truth.classes; f++) d_raw.at<T>(n, f, cell) = 0;
      terms(truth, n, cell, [&](i64 f, double, double slope) { d_raw.at<T>(n, f, cell) = scale * slope; });
    });
  }
};

#define TRUTH(T) i64 batch, i64 count, i64 classes, const T *boxes, const i64 *labels, double *limits
#define TRUTH_OF(T) (Truth<T>{batch, count, classes, boxes, labels, limits})
#define LEVEL ARRAY(raw), i64 width, i64 height, double stride, double anchor_width, double anchor_height
#define LEVEL_OF (Level{ARRAY_OF(raw), {width, height}, stride, {anchor_width, anchor_height}})

// totals holds the sum of the losses, and the number of assigned anchors.
#define LOSS(T, F)                                                                                     \
  KERNEL(anchor_limits_##F, TRUTH(T), LEVEL, i64 first) { TRUTH_OF(T).limit(LEVEL_OF.anchor, first); } \
  KERNEL(anchor_losses_##F, TRUTH(T), LEVEL, double* loss, double* assigned) {                         \
    LEVEL_OF.losses(TRUTH_OF(T), loss, assigned);                                                      \
  }                                                                                                    \
  KERNEL(anchor_mean_##F, T* loss, const double* totals) {                                             \
    if (threadIdx.x == 0) *loss = totals[0] / fmax(totals[1], 1.0);                                    \
  }                                                                                                    \
  KERNEL(anchor_slopes_##F, TRUTH(T), LEVEL, ARRAY(d_raw), const double* totals, const T* d_loss) {    \
    LEVEL_OF.slopes(TRUTH_OF(T), ARRAY_OF(d_raw), *d_loss / fmax(totals[1], 1.0));                     \
  }
LOSS(float, f32)
LOSS(double, f64)
